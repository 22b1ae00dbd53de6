"""Which columns of a table are the inputs and the label."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd

from sweep.core.arrays import Floats
from sweep.core.problem import listed
from sweep.datasets.numerals import Mark, text_of, to_numbers, two_classes
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError

#: A column's name, or its number from 1. Negative numbers count from the right.
Column = str | int

#: What pandas, R and spreadsheets call a column of row labels.
UNNAMED = re.compile(r"|unnamed: [0-9.]+|\.\.\.[0-9]+|__index_level_[0-9]+__")
INDEX_NAME = re.compile(r"index|idx|id|row|rownames|level_[0-9]+|#")
FRACTION = r"[+-]?[0-9]*[.,][0-9]*[1-9].*"
#: Fewer rows than this can count upwards, or add up, by chance.
PATTERN_ROWS = 4


@dataclass(frozen=True)
class Selection:
    """What to take from a table. Without `features`, that is every column not otherwise named."""

    target: Column = "y"
    features: Sequence[Column] | None = None
    ignore: Sequence[Column] = ()
    decimal: Mark | None = None
    header: bool | None = None  #: whether a file's first row holds names; None if the file shows it


def folded(name: object) -> str:
    """A name without the differences that a reader does not see, nor those of letter case."""
    return " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())


def find(names: Sequence[Column], wanted: Column, what: str = "column") -> int:
    """The position of `wanted`, in any letter case unless the case tells two names apart."""
    if isinstance(wanted, int):
        if not 1 <= abs(wanted) <= len(names):
            raise InputError(f"There is no {what} {wanted}: they count from 1 to {len(names)}.")
        return wanted - 1 if wanted > 0 else len(names) + wanted

    found = [place for place, name in enumerate(names) if name == wanted] or [
        place for place, name in enumerate(names) if folded(name) == folded(wanted)
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} {what}s are called {wanted!r}. Rename all but one.")
    if not found:
        by_folded = {folded(name): name for name in names}
        near = get_close_matches(folded(wanted), by_folded, n=1)
        hint = f"Did you mean {by_folded[near[0]]!r}?" if near else ""
        choices = f"Choose from {listed(repr(name)[:40] for name in names)}."
        raise InputError(f"There is no {what} {wanted!r}. {hint or choices}")
    return found[0]


def from_table(table: pd.DataFrame, selection: Selection, usual: Mark | None = ".") -> TrainingData:
    """The selected columns of a table whose index holds row numbers, as an unnamed dataset."""
    if table.empty:
        raise InputError("The table has no rows of data.")
    names = list(table.columns)
    target = find(names, selection.target)
    features, notes = _features(table, target, selection)

    if classes := two_classes(table.iloc[:, target]):
        x, y = to_numbers(table.iloc[:, features], selection.decimal, usual), classes[0]
        notes.append(classes[1])
    else:
        values = to_numbers(table.iloc[:, [*features, target]], selection.decimal, usual)
        x, y = values[:, :-1], values[:, -1]

    if len(x) >= PATTERN_ROWS:
        _refuse_totals(x, table.index[-1])
        if selection.features is None:
            _refuse_counters(x, [names[place] for place in features])
    return TrainingData(
        "", x.copy(order="C"), y.copy(), table.index.to_numpy(np.int64), tuple(notes)
    )


def _features(
    table: pd.DataFrame, target: int, selection: Selection
) -> tuple[list[int], list[str]]:
    names = list(table.columns)
    ignored = {find(names, column) for column in selection.ignore}
    notes = []
    if selection.features is None:
        rest = [place for place in range(len(names)) if place != target and place not in ignored]
        indexes = [place for place in rest if _is_index(table.iloc[:, place])]
        notes = [f"left out the index column {names[place] or place + 1!r}" for place in indexes]
        features = [place for place in rest if place not in indexes]
    else:
        chosen = dict.fromkeys(find(names, column) for column in selection.features)
        features = [place for place in chosen if place not in ignored]

    if target in features:
        raise InputError(f"Column {names[target]!r} is the target. Remove it from `features`.")
    if not features:
        raise InputError(f"No column is left as a feature beside the target {names[target]!r}.")
    return features, notes


def _is_index(column: pd.Series) -> bool:
    """Named like an index, but not a measurement such as a refractive index."""
    name = folded(column.name)
    if UNNAMED.fullmatch(name):
        return True
    return bool(INDEX_NAME.fullmatch(name)) and not text_of(column).str.fullmatch(FRACTION).any()


def _refuse_counters(x: Floats, names: list[Column]) -> None:
    steps = np.diff(np.sort(x, axis=0), axis=0)
    if (counts := np.all(steps == 1, axis=0) & (x[0] % 1 == 0)).any():
        name = names[counts.argmax()]
        raise InputError(
            f"Column {name!r} numbers the rows, like an index. Remove it or set "
            f"ignore = [{name!r}]; if it is a feature, list it in `features`."
        )


def _refuse_totals(x: Floats, row: int) -> None:
    # Small integer designs, such as the corners of a cube, have rows that are sums of others.
    varied = len(np.unique(x[:PATTERN_ROWS])) > PATTERN_ROWS
    if varied and np.allclose(x[:-1].sum(axis=0), x[-1], rtol=1e-6, atol=0):
        raise InputError(
            f"Row {row} is the total of the rows above it. Remove it, or move it up if it is data."
        )
