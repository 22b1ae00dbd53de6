"""The estimates of `sweep rare`, as a table and in words."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
import xarray as xr

from sweep.analysis import rare_failure, rare_width, width_laws
from sweep.analysis.arguments import Rate
from sweep.cube.selection import options_of, with_axes
from sweep.tables.formats import paragraph, to_text
from sweep.tables.frames import tidy
from sweep.tables.results import bracket_in_words, success_in_words
from sweep.wording.estimates import NOT_CERTIFIED, WARNINGS, law_in_words, probability
from sweep.wording.numbers import counted, label
from sweep.wording.success import method_in_words

BY_SPLITTING = "Estimated by splitting, and not certified:"


def estimate_table(cube: xr.Dataset, rate: Rate = 1.0) -> pd.DataFrame:
    """One row for each dataset, width and η."""
    table = tidy(rare_failure(cube, rate))
    table.attrs["caption"] = (
        f"The estimated probability that a run fails to {success_in_words(cube, rate)}. Undecided "
        "runs count as failing in estimate and upper, and as holding in lower. "
        f"{NOT_CERTIFIED} {method_in_words(options_of(cube))}"
    ).rstrip()
    return table


def for_terminal(estimates: pd.DataFrame) -> str:
    """An `estimate_table` with no more digits than it has."""
    numbers = {name: estimates[name].map(probability) for name in ("estimate", "lower", "upper")}
    table = to_text(estimates.assign(**numbers), right=numbers)
    return paragraph(estimates.attrs["caption"]) + "\n" + table


def widths_in_words(
    data: xr.Dataset, rate: Rate, certified: pd.DataFrame
) -> tuple[pd.DataFrame, list[str]]:
    """One dataset's estimated widths that its `threshold_table` cannot certify, and notes."""
    data = with_axes(data)
    widths = tidy(rare_width(data, rate))
    open_rows = certified.loc[certified.upper == math.inf, ["eta", "epsilon"]]
    entries = [
        {
            "η": label(row.eta),
            "ε": label(row.epsilon),
            "estimated width": _width_in_words(row.estimate),
            "likely range": bracket_in_words(row.above, row.upper),
        }
        for row in widths.merge(open_rows).itertuples()
    ]
    return pd.DataFrame(entries), [*_about_laws(data, rate), *_about_cells(data, rate)]


def _width_in_words(width: float) -> str:
    if math.isnan(width):
        return "not estimated"
    return f"about {width:.0f}" if width < math.inf else "not found"


def _about_laws(data: xr.Dataset, rate: Rate) -> Iterator[str]:
    for eta, laws in tidy(width_laws(data, rate)).groupby("eta"):
        if laws.estimate.isnull().any():
            yield f"At η = {label(eta)}, too few widths have estimates to tell how the width grows."
        else:
            yield f"At η = {label(eta)}, {laws_in_words(laws)}"


def laws_in_words(laws: pd.DataFrame) -> str:
    """What the two rows of `width_laws` for one curve say."""
    rows: list[Any] = list(laws.sort_values("misfit").itertuples())
    better, worse = (law_in_words(row.law, row.offset, row.estimate) for row in rows)
    verdict = f"support the {rows[0].law}" if rows[0].supported else "do not tell the laws apart"
    return (
        f"the {rows[0].points} points {verdict}: width = {better} is off by "
        f"{rows[0].misfit:.0%}, and width = {worse} by {rows[1].misfit:.0%}."
    )


def _about_cells(data: xr.Dataset, rate: Rate) -> Iterator[str]:
    statuses = rare_failure(data, rate).status
    for status, meaning in WARNINGS.items():
        if count := int((statuses == status).sum()):
            yield f"In {counted(count, 'cell')}, {meaning}"
