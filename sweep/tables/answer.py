"""The study's question and its answer in plain words, for a terminal of 80 columns."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple, cast

import pandas as pd
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.counting import finished, rate_multiple, verdicts_at
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import ABSENT
from sweep.analysis.obstacles import undecided_by_cause
from sweep.analysis.rare import has_estimates
from sweep.core.deciding.verdict import Verdict
from sweep.cube import read_manifest
from sweep.cube.draws import families_of, has_redrawn, shown_singly
from sweep.cube.selection import is_searched, with_axes, with_constants
from sweep.tables.causes import with_causes
from sweep.tables.draws import quantile_table
from sweep.tables.estimates import BY_SPLITTING, widths_in_words
from sweep.tables.formats import paragraph, to_text
from sweep.tables.results import bracket_in_words, percent, success_in_words, threshold_table
from sweep.wording.advice import Cause, explain_undecided
from sweep.wording.numbers import counted, label, listing, power_of_ten
from sweep.wording.success import method_in_words


class Section(NamedTuple):
    """The answer for one dataset or family. The table's entries are words."""

    title: str
    table: pd.DataFrame
    notes: list[str]


class Answer(NamedTuple):
    question: str
    sections: list[Section]
    about_study: str


def answer(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, interval: Interval = "anytime"
) -> str:
    """The `answer_parts` as one text."""
    question, sections, about_study = answer_parts(cube, rate, confidence, interval)
    texts = [
        paragraph(title)
        + (to_text(table, right=table.columns) if len(table.columns) else "")
        + "".join(paragraph(f"* {note}", indent="  ") for note in notes)
        for title, table, notes in sections
    ]
    return "\n".join([paragraph(question), *texts, paragraph(about_study)])


def answer_parts(cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval) -> Answer:
    """The smallest width and its bracket for each dataset, η and ε, and what limits them.

    A family gets its quantiles over the draws, and a large one nothing else.
    """
    cube = with_axes(with_constants(cube))
    verdict = verdicts_at(cube, rate)
    question = (
        f"From which width does gradient descent {success_in_words(cube, rate)}, "
        "except with probability at most ε?"
    )
    parts = []
    for family, draws in families_of(cube).items():
        if len(draws) > 1:
            data, runs = cube.sel(dataset=draws), verdict.sel(dataset=draws)
            rows = quantile_table(data, rate=rate, confidence=confidence, interval=interval)
            notes = [*_about_runs(data, runs, rate), *_about_quantiles(rows, runs)]
            parts.append(_section(family, data, _table(rows, confidence), notes))
    table = threshold_table(cube.sel(dataset=shown_singly(cube)), rate, confidence, interval)
    for name, rows in table.groupby("dataset", sort=False):
        data = cube.sel(dataset=name)
        if data.samples.isnull():  # `where` has masked the whole dataset
            continue
        rows, causes = with_causes(rows, data, rate)
        notes = [*_about_runs(data, verdict.sel(dataset=name), rate)]
        notes += [*_about_brackets(rows, data), *causes]
        if has_redrawn(data):
            rows = rows.drop(columns="log10_theorem_width")
            notes.insert(0, "ε is a probability over the data and the start together.")
        parts.append(_section(str(name), data, _table(rows, confidence), notes))
        if has_estimates(data, rate):
            parts.append(Section(BY_SPLITTING, *widths_in_words(data, rate, rows)))
    return Answer(question, parts, " ".join(_about_study(cube, verdict, interval)))


def heading(dataset: str, samples: int, dim: int, draws: int = 1, redrawn: bool = False) -> str:
    """
    >>> heading("sphere", 16, 8, draws=500)
    'sphere: 500 draws of 16 samples in 8 dimensions'
    """
    size = f"{counted(samples, 'sample')} in {counted(dim, 'dimension')}"
    if redrawn:
        return f"{dataset}: {size}, redrawn for each seed"
    return f"{dataset}: {draws:,} draws of {size}" if draws > 1 else f"{dataset}: {size}"


def _section(name: str, data: xr.Dataset, table: pd.DataFrame, notes: list[str]) -> Section:
    sizes = int(data.samples.max()), int(data.dim.max()), data.dataset.size
    return Section(heading(name, *sizes, redrawn=has_redrawn(data)), table, notes)


def _table(rows: pd.DataFrame, confidence: float) -> pd.DataFrame:
    columns = {"η": rows.eta.map(label), "ε": rows.epsilon.map(label)}
    if "quantile" in rows:
        columns["draws"] = rows["quantile"].map(percent)
    columns["smallest width"] = rows.estimate.map(estimate_in_words)
    columns[f"{percent(confidence)} bracket"] = rows.above.combine(rows.upper, bracket_in_words)
    if "log10_theorem_width" in rows:
        columns["theorem asks for"] = rows.log10_theorem_width.map(_demand)
    return pd.DataFrame(columns).reset_index(drop=True)


def estimate_in_words(width: float) -> str:
    if math.isnan(width):
        return "too few seeds"
    return f"{width:.0f}" if width < math.inf else "not found"


def _demand(log10_width: float) -> str:
    return "does not apply" if math.isnan(log10_width) else power_of_ten(log10_width)


def _about_runs(data: xr.Dataset, verdict: xr.DataArray, rate: Rate) -> Iterator[str]:
    """The runs of one dataset or family that neither hold nor fail, and why."""
    # A search leaves most runs pending on purpose.
    searched = is_searched(data)
    runs = counted(int((finished(verdict) if searched else verdict != ABSENT).sum()), "run")
    causes = {
        Cause(str(cause)): int(count)
        for cause, count in undecided_by_cause(data, verdict, rate).sum().items()
    }
    errors = causes.pop(Cause.ERROR)
    if undecided := int((verdict == Verdict.UNDECIDED).sum()):
        yield (
            f"Undecided: {undecided:,} of {runs}; only the lower ends count them as holding. "
            f"Of these, {explain_undecided(causes, rate_multiple(data, rate).max().item())}."
        )
    if errors:
        yield f"In error: {errors:,} of {runs}, counted as undecided. `sweep status` shows why."
    if not searched and (pending := int((verdict == Verdict.PENDING).sum())):
        yield f"Not yet computed: {pending:,} of {runs}."


def _about_brackets(rows: pd.DataFrame, data: xr.Dataset) -> Iterator[str]:
    for advice, alike in rows[rows.advice != ""].groupby("advice", sort=False):
        yield f"At {_where(alike, rows)} the bracket's upper end {advice}."
    if (rows.estimate == int(data.width.min())).any():
        yield f"{int(data.width.min())} is the narrowest width tried; a narrower one may do."
    if not math.isnan(allowed := rows.log10_theorem_eta.max()):
        # The step size that it allows grows with ε.
        where = f" at ε = {label(rows.epsilon.max())}" if rows.epsilon.nunique() > 1 else ""
        yield f"The theorem also asks for a step size of {power_of_ten(allowed)} or less{where}."


def _about_quantiles(rows: pd.DataFrame, verdict: xr.DataArray) -> Iterator[str]:
    yield (
        "Each width suffices for that share of the draws. Its bracket is for the whole "
        "distribution, and covers both the draws and the starts."
    )
    for quantile, part in rows.groupby("quantile"):
        for advice, alike in part[part.advice != ""].groupby("advice", sort=False):
            yield (
                f"For {percent(cast(float, quantile))} of the draws, at {_where(alike, part)} the "
                f"bracket's upper end {advice}."
            )
    if (worst := rows.loc[[rows.beyond.idxmax()]]).beyond.item():
        yield (
            f"At {_where(worst, rows)} no width tried is enough for {worst.beyond.item():,} of "
            f"{counted(worst.draws.item(), 'draw')}."
        )
    rest = [dim for dim in verdict.dims if dim != "dataset"]
    failures = (verdict == Verdict.FAILS).sum(rest) / finished(verdict).sum(rest).clip(min=1)
    if failures.any():
        yield (
            f"Runs fail most often on {failures.idxmax().item()}. `sweep threshold` shows that "
            "draw with --dataset, and lists all with --format csv."
        )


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


def _about_study(cube: xr.Dataset, verdict: xr.DataArray, interval: Interval) -> Iterator[str]:
    study = read_manifest(cube)
    seeds = counted(cube.sizes["seed"], "seed")
    yield f"Widths tried: {listing(cube.width.values.tolist())};"
    searched, uneven = is_searched(cube), (verdict == ABSENT).any()
    yield f"up to {seeds} each." if searched or uneven else f"{seeds} each."
    if searched:
        yield "A search chose how many, and the brackets allow for that."
    elif interval == "fixed":
        yield "The brackets are valid only if that number was chosen beforehand."
    else:
        yield "The brackets stay valid if you add seeds."
    if uneven:
        yield "Some datasets or η were run on only a part of this grid."
    if study.eta_unit == "stability":
        yield "η is a fraction of each dataset's stability limit."
    if sentence := method_in_words(study.options):
        yield f"{sentence} `sweep replay --method exact` checks one."
