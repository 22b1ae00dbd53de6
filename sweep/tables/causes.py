"""The likely cause of a smallest width that is open or unusually high, with its remedy."""

import math
from collections.abc import Iterator

import pandas as pd
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.counting import rate_multiple
from sweep.core.model.problem import Problem
from sweep.core.options import RunOptions
from sweep.cube import read_manifest, read_problem
from sweep.cube.draws import has_redrawn
from sweep.datasets.diagnosis import CLOSE_COSINE, MOST_SAMPLES, WideFit, diagnose
from sweep.datasets.difficulty import WIDTH_LAW, pair_of
from sweep.wording.causes import LARGE_LABELS, about_pair, about_prediction, causes_in_words
from sweep.wording.numbers import number, rounded
from sweep.wording.rows import RowNames

#: A smallest width is unusually high at this multiple of the one predicted after the remedies,
#: if they are also predicted to divide it by the second number.
UNUSUAL_EXCESS, UNUSUAL_SAVING = 4, 3
#: Nearer than this to the stability limit, η is a likelier cause than the data.
MOST_SHARE_OF_LIMIT = 0.95
NEEDED = ("x", "y", "eta_absolute", "stability_limit", "rate_infinite_width")


def with_causes(rows: pd.DataFrame, data: xr.Dataset, rate: Rate) -> tuple[pd.DataFrame, list[str]]:
    """One dataset's rows of a `threshold_table`, with any advice corrected, and notes on causes."""
    if "study" not in data.attrs or has_redrawn(data) or any(name not in data for name in NEEDED):
        return rows, []
    manifest, name = read_manifest(data), data.dataset.item()
    if name not in manifest.datasets:  # The cube was built or renamed by hand.
        return rows, []
    entry, options = manifest.datasets[name], manifest.options
    at_eta = data[list(NEEDED[2:])].sel(eta=rows.eta.to_numpy())
    suspect = at_eta.eta_absolute < MOST_SHARE_OF_LIMIT * at_eta.stability_limit
    if not options.is_fit:
        suspect &= at_eta.rate_infinite_width >= rate_multiple(data, rate)
    is_open = rows.estimate == math.inf
    is_high = (rows.estimate >= UNUSUAL_EXCESS * WIDTH_LAW.floor) & (not options.is_fit)
    hard = rows.assign(step=at_eta.eta_absolute.values)[suspect.values & (is_open | is_high)]
    # A bracket that is open for want of runs, or through undecided ones, says nothing of the data.
    hard = hard[hard.above > 0]
    if (
        hard.empty
        or int(data.y.count()) != entry.samples
        or data.x.count() < entry.samples * entry.dim
    ):
        return rows, []
    if entry.samples > MOST_SAMPLES:
        return rows, [*_from_stored_measures(data)] * (math.inf in hard.estimate.values)

    problem = read_problem(data[["x", "y"]].expand_dims("dataset"), name)
    names = RowNames(None if entry.rows is None else entry.rows.tolist())
    if options.is_fit:
        return _of_fit(rows, hard, problem, options, names)
    return rows, [*_of_envelope(hard, problem, names)]


def _of_envelope(hard: pd.DataFrame, problem: Problem, names: RowNames) -> Iterator[str]:
    found = diagnose(problem)
    is_unusual = found.saving >= UNUSUAL_SAVING and any(
        (hard.estimate >= UNUSUAL_EXCESS * found.remedied) & (hard.above >= found.remedied)
    )
    if is_unusual or (found.saving > 1 and math.inf in hard.estimate.values):
        yield from causes_in_words(found, names)
    elif math.inf in hard.estimate.values:
        yield (
            "No close pair of inputs and no scale of the data stands out. They predict "
            f"{about_prediction(found.predicted)}."
        )


def _of_fit(
    rows: pd.DataFrame, hard: pd.DataFrame, problem: Problem, options: RunOptions, names: RowNames
) -> tuple[pd.DataFrame, list[str]]:
    """Where even an infinitely wide network is too slow, the advice is more steps, not width."""
    wide, rows, notes = WideFit(problem), rows.copy(), []
    for _, alike in hard.groupby("step"):
        step = float(alike.step.iloc[0])
        if (needed := wide.steps(step, options.fit_tolerance or 0)) <= options.max_steps:
            continue
        rows.loc[alike.index, "advice"] = (
            "needs more `steps` or a larger `tolerance`: an infinitely wide network takes about "
            f"{rounded(needed, 2)} steps"
        )
        # The last is the largest η, and what is slow there is slow at every η.
        slow = wide.carriers(step, options.max_steps).tolist()
        note = f"The loss that is left lies mostly on {names.of(slow)}."
        if len(slow) == 2 and (pair := pair_of(problem, *slow)).cosine >= CLOSE_COSINE:
            note = f"Likely cause: {about_pair(pair, names)}. Remove one of them."
        notes = [f"{note} {names.caveat}".strip()]
    weights = int(hard.above.max()) * problem.inputs.shape[1] + problem.setting.biases
    if weights < problem.samples:
        notes.append(
            f"Likely cause: at width {hard.above.max():.0f} the network trains only {weights:,} "
            f"weights, for {problem.samples:,} samples."
        )
    return rows, notes


def _from_stored_measures(data: xr.Dataset) -> Iterator[str]:
    """For large data, on which no remedy is tried: what the cube has recorded."""
    names = ("closest_first_row", "closest_second_row", "closest_cosine", "closest_label_gap")
    first, second, cosine, gap = (float(data.get(name, math.nan)) for name in names)
    if (size := math.sqrt((data.y**2).mean())) > 3:
        yield f"Possible cause: {LARGE_LABELS.format(size=rounded(size, 3))}"
    if cosine >= CLOSE_COSINE and not math.isnan(first):
        yield (
            f"Possible cause: the closest inputs, rows {first:.0f} and {second:.0f}, have a cosine "
            f"of {number(cosine)} and labels {rounded(gap, 3)} apart. Try without one of them. "
            "`sweep replay` shows the rows that a failed run is slow on."
        )
