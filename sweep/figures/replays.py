"""The runs that a figure of all of training draws, and the words that say which they are."""

import math
from dataclasses import dataclass
from numbers import Integral

import xarray as xr

from sweep.analysis.counting import tally, verdicts_at
from sweep.analysis.inference import Interval
from sweep.engine.full_runs import FullRuns, NoReplay, full_runs
from sweep.errors import InputError
from sweep.figures.captions import span
from sweep.figures.drawing import Unsupported
from sweep.figures.view import View, dataset_view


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

    def full_runs(self, widths: list[int] | None = None) -> FullRuns:
        """Runs of these widths that did not stop for their verdicts, or `Unsupported`."""
        try:
            return full_runs(self.study.cube, self.view.labels("eta")[0], self.replays, widths)
        except NoReplay as reason:
            raise Unsupported(str(reason)) from None


def check_replays(replays: int | None) -> None:
    if not (replays is None or (isinstance(replays, Integral) and int(replays) >= 0)):
        raise InputError(f"replays must be a whole number of at least 0, not {replays!r}.")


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
