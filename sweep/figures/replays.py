"""The runs that a figure of all of training draws, and the words that say which they are."""

import math
from dataclasses import dataclass, replace
from numbers import Integral

import xarray as xr

from sweep.analysis.counting import counted_runs, tally, verdicts_at
from sweep.analysis.inference import Interval
from sweep.core.deciding.verdict import StopReason
from sweep.cube.draws import large_families
from sweep.cube.selection import with_axes, with_constants
from sweep.engine.full_runs import FullRuns, NoReplay, full_runs
from sweep.engine.replay_cost import affordable_seeds, cycles_spent
from sweep.errors import InputError
from sweep.figures.drawing import Unsupported
from sweep.figures.setup_words import span
from sweep.figures.view import View, dataset_view
from sweep.wording.numbers import listing


@dataclass(frozen=True, eq=False)
class Training:
    """One dataset, whose runs are replayed only once a figure asks for them."""

    study: View  #: at all η
    view: View  #: at the η that is drawn
    replays: int | None

    @classmethod
    def of(
        cls, cube: xr.Dataset, confidence: float, interval: Interval, replays: int | None
    ) -> "Training":
        check_replays(replays)
        study = dataset_view(cube, 1.0, confidence, interval)
        return cls(study, study.one_eta(), replays)

    def full_runs(self, widths: list[int] | None = None, most: int | None = None) -> FullRuns:
        """Runs of these widths that did not stop for their verdicts, or `Unsupported`."""
        try:
            [eta] = self.view.labels("eta")
            return full_runs(self.study.cube, eta, self.replays, widths, most)
        except NoReplay as reason:
            raise Unsupported(str(reason)) from None

    def stable_runs(self, widths: list[int] | None = None) -> tuple[FullRuns, str]:
        """`full_runs` without the widths at which half of them diverge, and the words for them.

        A run that diverges ends at a step of its own, so it cannot be compared with the others.
        """
        runs = self.full_runs(widths)
        counted = counted_runs(verdicts_at(runs.cube, 1))
        diverged = counted & (runs.cube.stop_reason == StopReason.DIVERGED)
        counts, totals = (each.sum(set(each.dims) - {"width"}) for each in (diverged, counted))
        stable = (2 * counts < totals).values
        if not stable.any():
            raise Unsupported("Half of the runs or more diverge at every width.")
        sentences = [which_runs(runs)]
        if left_out := totals.width[~stable & (totals > 0)].values.tolist():
            sentences += [f"Half of them diverge at width {listing(left_out)}, which is left out."]
        if others := int(counts[stable].sum()):
            sentences += [f"Those that diverge ({others} drawn) are measured where they do."]
        return replace(runs, cube=runs.cube.isel(width=stable)), " ".join(sentences)


def check_replays(replays: int | None) -> None:
    if not (replays is None or (isinstance(replays, Integral) and int(replays) >= 0)):
        raise InputError(f"replays must be a whole number of at least 0, not {replays!r}.")


def spare_cycles(cube: xr.Dataset) -> float:
    """For each dataset that is drawn singly, its part of the cost of those that are not."""
    hidden = [name for draws in large_families(cube).values() for name in draws]
    singles = cube.sizes["dataset"] - len(hidden)
    if not (hidden and singles and "steps" in cube):
        return 0
    return cycles_spent(with_axes(with_constants(cube)).sel(dataset=hidden)) / singles


def seeds_with(spare: float, dataset: xr.Dataset) -> int | None:
    """The replays that a dataset can afford with its `spare_cycles`, or None if there are none."""
    try:
        training = Training.of(dataset, 0.95, "anytime", None)
    except Unsupported:
        return None
    [eta] = training.view.labels("eta")
    return affordable_seeds(with_axes(training.study.cube), eta, spare) or None


def most_seeds(runs: xr.Dataset) -> int:
    return int(tally(verdicts_at(runs, 1)).runs.max())


def first_seeds(runs: xr.Dataset) -> str:
    """Which runs these are, if they are the first of each cell."""
    counts = tally(verdicts_at(runs, 1)).runs.values
    seeds = "seed" if counts.max() == 1 else f"{span(counts[counts > 0].tolist())} seeds"
    return f"the first {seeds} of each width, whatever the verdict"


def which_runs(runs: FullRuns) -> str:
    if not runs.replayed:
        return "The runs are all those of the study, which did not stop them early."
    return f"The runs are {first_seeds(runs.cube)}, replayed without stopping early."


def last_step_words(runs: FullRuns) -> str:
    if math.isnan(runs.last_step):
        return "the step at which the envelope of its own data reaches 1e-20"
    return f"step {runs.last_step:,.0f}"


def same_moment(runs: FullRuns) -> str:
    """When the networks are measured."""
    return (
        f"At every width, a run is measured after {last_step_words(runs)}; one that converges "
        "sooner has stopped moving by then."
    )
