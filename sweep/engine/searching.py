"""Find the smallest width with the runs that `sweep.analysis.adaptive` asks for."""

import itertools
import logging
import math
import time
from dataclasses import replace

import numpy as np
import xarray as xr
from distributed import Client

from sweep.analysis.adaptive import Goal, SearchPolicy, SearchState
from sweep.analysis.inference import seeds_to_certify
from sweep.analysis.over_draws import confidence_of_a_draw
from sweep.core.arrays import Booleans, Integers
from sweep.core.deciding.verdict import Verdict, classify
from sweep.cube import Store, Writer
from sweep.engine.clusters import Address, ClusterChoice
from sweep.engine.dispatch import Dispatcher
from sweep.engine.display import listening
from sweep.engine.events import Bracket, Brackets, Listener, Progress
from sweep.engine.grid_runs import GridRuns
from sweep.engine.loading import LoadedSpec, SpecLike, load_with_data
from sweep.engine.running import drive, writing
from sweep.errors import InputError
from sweep.spec import Spec

logger = logging.getLogger("sweep")

#: Idle workers run ahead of the policy, up to this many times the seeds it wants of a cell.
MOST_AHEAD = 8


def search(
    spec: SpecLike,
    store: Store | None = None,
    client: Client | None = None,
    *,
    workers: int | None = None,
    scheduler: Address | None = None,
    progress: bool | Listener = True,
    factor: float = 1.5,
    budget: int | None = None,
    rate: float | None = None,
    confidence: float = 0.95,
) -> xr.Dataset:
    """Run only the seeds that narrow the brackets of the smallest width, and return the cube.

    The search ends when every bracket is narrow enough, or when the seeds or the budget are used
    up. From then on the store is marked as searched.

    Parameters
    ----------
    spec
        The study, as for `run`. Its widths are the candidates, and its seeds the most that a cell
        may use.
    store, client, workers, scheduler, progress
        As for `run`.
    factor
        A bracket is narrow enough when `upper` ≤ `factor` · `lower`.
    budget
        The most runs to use. By default only the spec's seeds limit them.
    rate
        The rate that a run must keep, as a multiple of Theorem 4.3's. It must be among the spec's
        `rates`. By default it is 1 if they have it, and otherwise their first.
    confidence
        The confidence level of the brackets.

    Returns
    -------
    xarray.Dataset
        The store's cube, in which the runs that were not needed are pending.
    """
    goal = Goal(factor, confidence, budget)
    study = load_with_data(spec)
    rate, goal = search_rate(study.spec, rate), _for_families(goal, study)
    cluster = ClusterChoice(client, workers, scheduler, study.spec.cluster)
    with writing(study, store, adaptive=True) as (writer, signals), listening(progress) as listener:
        work = _SearchRuns(study, writer, goal, rate)
        if len(runs := work.ask_policy()):
            with cluster.connect(math.prod(work.shape), study.task_bytes()) as pool:
                dispatcher = Dispatcher(pool, work)
                drive(dispatcher, runs, _Steering(dispatcher, work, listener), listener, signals)
        listener(work.brackets())
    if still_open := np.count_nonzero(~work.step.closed):
        logger.info(
            f"{still_open:,} of {work.step.closed.size:,} brackets are wider than a factor of "
            f"{factor:g}. More seeds, closer widths{' or a larger budget' * bool(budget)} "
            "may narrow them."
        )
    return writer.cube()


def _for_families(goal: Goal, study: LoadedSpec) -> Goal:
    """Quantiles over draws need stricter tests of each draw, so aim at those if the seeds allow."""
    strict, grid = confidence_of_a_draw(goal.confidence), study.spec.grid
    if study.has_large_family and len(grid.seeds) >= seeds_to_certify(grid.epsilon[0], strict):
        return replace(goal, confidence=strict)
    return goal


def search_rate(spec: Spec, rate: float | None) -> float:
    """The rate that a search of this spec aims at, given its `rate` argument."""
    rates = spec.options.rates
    if rate is None:
        return 1.0 if 1 in rates else rates[0]
    if rate not in rates:
        raise InputError(f"To aim at rate {rate!r}, list it among `rates` in the [train] table.")
    return rate


class _SearchRuns(GridRuns):
    """The runs of a grid that the search's policy asks for.

    Idle workers may compute runs before the policy asks for them. Those results are held back until
    it does, so the store does not depend on the size or the timing of the cluster.
    """

    step: SearchState

    def __init__(self, study: LoadedSpec, writer: Writer, goal: Goal, rate: float) -> None:
        super().__init__(study, writer)
        self._rate, self._budget = rate, goal.budget
        self._verdict = classify(writer.read("rate_low"), writer.read("rate_high"), rate)
        self._verdict[writer.missing.runs] = Verdict.PENDING
        grid = study.spec.grid
        self._policy = SearchPolicy(self._verdict, grid.width, grid.epsilon, goal)
        self._ahead = np.zeros(self._verdict.shape[:-1], np.int64)
        self._wanted = self._leading(self._ahead)
        self._held_runs: list[tuple[Integers, dict[str, np.ndarray]]] = []
        self._held_errors: list[tuple[Integers, str]] = []

    def ask_policy(self) -> Integers:
        """The runs that are newly wanted. Held results that are now wanted go to the store."""
        while True:
            self.step = self._policy.next_runs(self._verdict)
            self._wanted = self._leading(self.step.wanted)
            known = np.count_nonzero(self._verdict)
            runs, self._held_runs = self._held_runs, []
            errors, self._held_errors = self._held_errors, []
            for run, outcomes in runs:
                self._write_runs(run, outcomes)
            for run, message in errors:
                self._write_error(run, message)
            if known == np.count_nonzero(self._verdict):
                return self.claim(self._wanted)

    def run_ahead(self, count: int) -> Integers:
        """About `count` runs that later rounds are likely to want. A budget allows none."""
        waiting = (self._wanted & (self._verdict == Verdict.PENDING)).any(axis=(1, 3))
        likely = (self.step.wanted > 0) & waiting[:, None] & (self._budget is None)
        seeds_each = count // max(likely.sum(), 1) + 1
        further = np.maximum(self._ahead, self.step.wanted) + seeds_each
        self._ahead[likely] = np.minimum(further, MOST_AHEAD * self.step.wanted)[likely]
        return self.claim(self._leading(self._ahead), events=False)

    def brackets(self) -> Brackets:
        grid, step = self.study.spec.grid, self.step
        labels = itertools.product(self.study.problems, grid.eta, grid.epsilon)
        columns = (array.ravel().tolist() for array in (step.lower, step.upper, step.closed))
        rows = zip(labels, *columns, strict=True)
        return Brackets([Bracket(*label, *state) for label, *state in rows])

    def _leading(self, seeds: Integers) -> Booleans:
        """The runs that are among the first `seeds` of their cell."""
        return np.arange(self.shape[-1]) < seeds[..., None]

    def _write_runs(self, runs: Integers, outcomes: dict[str, np.ndarray]) -> None:
        places = np.unravel_index(runs, self.shape)
        wanted = self._wanted[places]
        if not wanted.all():
            self._held_runs.append((runs[~wanted], _rows(outcomes, ~wanted)))
        if wanted.any():
            super()._write_runs(runs[wanted], _rows(outcomes, wanted))
            verdict = classify(outcomes["rate_low"], outcomes["rate_high"], self._rate)
            self._verdict[places] = np.where(wanted, verdict, Verdict.PENDING)

    def _write_error(self, run: Integers, message: str) -> None:
        if self._trains(run).all():
            place = np.unravel_index(run, self.shape)
            if not self._wanted[place].all():
                self._held_errors.append((run, message))
                return
            self._verdict[place] = Verdict.ERROR
        super()._write_error(run, message)


def _rows(outcomes: dict[str, np.ndarray], chosen: Booleans) -> dict[str, np.ndarray]:
    return {name: values[chosen] for name, values in outcomes.items()}


class _Steering:
    """Feeds the dispatcher from the policy, and says whether any work is left."""

    def __init__(self, dispatcher: Dispatcher, work: _SearchRuns, listener: Listener) -> None:
        self._dispatcher, self._work, self._listener = dispatcher, work, listener
        self._due = 0.0

    def __call__(self, progress: Progress) -> bool:
        open_runs = progress.total - progress.done
        began = time.monotonic()
        if open_runs and began < self._due:
            return True
        runs = self._work.ask_policy()
        self._dispatcher.add(runs)
        open_runs += len(runs)
        if 0 < open_runs < progress.workers / 2:
            self._dispatcher.add(self._work.run_ahead(2 * progress.workers))
        self._listener(self._work.brackets())
        # While there is work, the policy gets at most a twentieth of the driver's time.
        self._due = began + 20 * (time.monotonic() - began)
        return open_runs > 0
