"""The study's question and its answer in plain words, for a terminal of 80 columns."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
import xarray as xr

from sweep.analysis.counting import Rate, finished, rate_multiple, verdicts_at
from sweep.analysis.selection import NOT_ASKED
from sweep.core.verdict import Verdict
from sweep.cube.reader import read_study
from sweep.spec import canonical
from sweep.tables.formats import counted, label, listing, paragraph, power_of_ten, to_text
from sweep.tables.frames import with_axes
from sweep.tables.results import percent, rate_in_words, threshold_table


def answer(cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95) -> str:
    """The smallest width and its bracket for each dataset, η and ε, and what limits them."""
    cube = with_axes(cube)
    table = threshold_table(cube, rate, confidence)
    verdict = verdicts_at(cube, rate)
    question = (
        f"From which width does gradient descent keep {rate_in_words(rate)} at every step, "
        "except with probability at most ε?"
    )
    parts = [paragraph(question)]
    for name, rows in table.groupby("dataset", sort=False):
        data = cube.sel(dataset=name)
        notes = [*_about_runs(verdict.sel(dataset=name)), *_about_brackets(rows, data)]
        parts.append(
            paragraph(heading(str(name), int(data.samples), int(data.dim)))
            + _table(rows, data, confidence)
            + "".join(paragraph(f"* {note}", indent="  ") for note in notes)
        )
    parts.append(paragraph(" ".join(_about_study(cube, verdict, rate))))
    return "\n".join(parts)


def heading(dataset: str, samples: int, dim: int) -> str:
    return f"{dataset}: {counted(samples, 'sample')} in {counted(dim, 'dimension')}"


def _table(rows: pd.DataFrame, data: xr.Dataset, confidence: float) -> str:
    widest = int(data.width.max())
    cells = [
        {
            "η": label(row.eta),
            "ε": label(row.epsilon),
            "smallest width": f"{row.estimate:.0f}" if row.estimate < math.inf else "not found",
            f"{percent(confidence)} bracket": _bracket(row.lower, row.upper, widest),
            "theorem asks for": _demand(row.log10_theorem_width),
        }
        for row in rows.itertuples()
    ]
    return to_text(pd.DataFrame(cells), right=cells[0])


def _bracket(lower: float, upper: float, widest: int) -> str:
    if lower == math.inf:
        return f"over {widest}"
    return f"{lower:.0f} or more" if upper == math.inf else f"{lower:.0f} to {upper:.0f}"


def _demand(log10_width: float) -> str:
    return "does not apply" if math.isnan(log10_width) else power_of_ten(log10_width)


def _about_runs(verdict: xr.DataArray) -> Iterator[str]:
    remarks = {
        Verdict.UNDECIDED: "Undecided: {}; only the lower ends count them as holding.",
        Verdict.ERROR: "In error: {}, counted as undecided. `sweep status` shows why.",
    }
    # A search leaves most cells pending on purpose.
    if verdict.adaptive.any():
        runs = int(finished(verdict).sum())
    else:
        runs = int((verdict != NOT_ASKED).sum())
        remarks[Verdict.PENDING] = "Not yet computed: {}."
    for code, remark in remarks.items():
        if count := int((verdict == code).sum()):
            yield remark.format(f"{count:,} of {counted(runs, 'run')}")


def _about_brackets(rows: pd.DataFrame, data: xr.Dataset) -> Iterator[str]:
    for advice, alike in rows[rows.advice != ""].groupby("advice", sort=False):
        yield f"At {_where(alike, rows)} the bracket's upper end {advice}."
    if (rows.estimate == int(data.width.min())).any():
        yield f"{int(data.width.min())} is the narrowest width tried; a narrower one may do."
    if not math.isnan(allowed := rows.log10_theorem_eta.max()):
        # The step size that it allows grows with ε.
        where = f" at ε = {label(rows.epsilon.max())}" if rows.epsilon.nunique() > 1 else ""
        yield f"The theorem also asks for a step size of {power_of_ten(allowed)} or less{where}."


def _where(some: pd.DataFrame, rows: pd.DataFrame) -> str:
    """The (η, ε) of some rows, as briefly as they can be told."""
    if len(some) == len(rows) > 1:
        return "every η and ε"
    if len(some) == some.eta.nunique() * some.epsilon.nunique():
        return f"{_values('η', some.eta)} and {_values('ε', some.epsilon)}"
    pairs = [f"({label(row.eta)}, {label(row.epsilon)})" for row in some.itertuples()]
    return f"(η, ε) = {listing(pairs)}"


def _values(symbol: str, values: "pd.Series[Any]") -> str:
    return f"{symbol} = {listing(values.unique().tolist())}"


def _about_study(cube: xr.Dataset, verdict: xr.DataArray, rate: Rate) -> Iterator[str]:
    study = read_study(cube)
    seeds = counted(cube.sizes["seed"], "seed")
    yield f"Widths tried: {listing(cube.width.values.tolist())};"
    searched, uneven = cube.adaptive.any(), (verdict == NOT_ASKED).any()
    yield f"up to {seeds} each." if searched or uneven else f"{seeds} each."
    if searched:
        yield "A search chose how many, and the brackets allow for that."
    if uneven:
        yield "Some datasets or η were run on only a part of this grid."
    if study.eta_unit == "stability":
        yield "η is a fraction of each dataset's stability limit."
    multiples = set(map(canonical, rate_multiple(cube, rate).values.flat))
    unlisted = sorted(multiples - set(study.plan.rates))
    if unlisted and (verdict == Verdict.UNDECIDED).any():
        yield "The runs did not aim at this rate:"
        yield f"add {listing(unlisted)} to the spec's `rates` to decide more."
