"""Numbers that are the table's bookkeeping and must not be trained on: IDs, and a row of totals."""

import logging
import re

import numpy as np

from sweep.core.arrays import Floats
from sweep.datasets.raw_table import Column
from sweep.errors import InputError

logger = logging.getLogger("sweep")

#: Fewer rows than this can count upwards, or add up, by chance.
PATTERN_ROWS = 4
#: Whole numbers of six digits or more are often codes.
LONG_NUMBER = 100_000
#: Matches the words of names such as patient_id and PassengerId.
ID_NAME = re.compile(r"(.* )?(id|uid|uuid)|id .*")
#: These names may also be counts, so they mean an ID only above numbers that all differ.
NUMBERING_NAME = re.compile(
    r"(patient|subject|participant|respondent|student|customer|user|sample|specimen|case|record"
    r"|serial|account|row|obs|observation) ?(id|idx|index|no|nr|num|number|code|code number)?"
    r"|no|nr|key"
)


def is_identifier(name: Column, values: Floats, *, first: bool) -> bool:
    """Whether a column of numbers labels its rows. `first` says that it is the table's first."""
    values = values[~np.isnan(values)]
    if np.any(values % 1) or (distinct := len(np.unique(values))) < 3:
        return False
    words = " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)))).lower()
    if ID_NAME.fullmatch(words):
        return True
    if distinct < max(PATTERN_ROWS, 0.9 * len(values)):
        return False
    if distinct == len(values) == np.ptp(values) + 1 or NUMBERING_NAME.fullmatch(words):
        return True
    # With no name to go by, an ID is a long number that is not rounded as a price would be.
    long = np.median(values) >= LONG_NUMBER and values.max() >= 10 * LONG_NUMBER
    return bool(first and str(name) in ("0", "1") and long and np.mean(values % 10 == 0) < 0.5)


def may_be_identifier(values: Floats, *, first: bool) -> bool:
    """Whether whole numbers all differ and come first, ascend or are long, as prices may too."""
    if np.any(values % 1) or not len(np.unique(values)) == len(values) >= PATTERN_ROWS:
        return False
    return bool(first or np.all(np.diff(values) > 0) or values.min() >= LONG_NUMBER)


def check_identifiers(x: Floats, names: list[Column], first: Column) -> None:
    """Refuse a feature that is an ID, and warn of one that may be. `first` is the first column."""
    for place, (name, values) in enumerate(zip(names, x.T, strict=True)):
        advice = f"set ignore = [{name!r}]; if it is a feature, list it in `features`."
        if is_identifier(name, values, first=name == first):
            raise InputError(f"Column {name!r} numbers the rows, like an ID. Remove it or {advice}")
        if may_be_identifier(values, first=place == 0):
            fact = f"Column {name!r} is trained on, and has a different whole number in each row."
            logger.warning("%s If it is an ID, %s", fact, advice)


def refuse_totals(x: Floats, last_row: int) -> None:
    """Refuse features whose last row is the sum of the others."""
    # Small integer designs, such as the corners of a cube, have rows that are sums of others.
    varied = len(x) >= PATTERN_ROWS and len(np.unique(x[:PATTERN_ROWS])) > PATTERN_ROWS
    if varied and np.allclose(np.nansum(x[:-1], axis=0), x[-1], rtol=1e-6, atol=0):
        raise InputError(
            f"Row {last_row} is the total of the rows above it. "
            "Remove it, or move it up if it is data."
        )
