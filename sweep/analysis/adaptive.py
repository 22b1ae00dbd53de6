"""Where a search should spend its next runs, given the verdicts so far.

The search goes in rounds, and a round depends only on the runs that earlier rounds asked for.
So the runs chosen do not depend on the order in which results arrive, and a search that resumes
replays its rounds from the store and goes on as if it had never stopped.
"""

from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sweep.analysis.allocation import closing_positions, more_runs
from sweep.analysis.counting import unbroken
from sweep.analysis.inference import Inference
from sweep.analysis.threshold import Counts, bracket
from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.deciding.verdict import Verdict
from sweep.errors import InputError


@dataclass(frozen=True)
class Goal:
    """Narrow each bracket to `upper` ≤ `factor` · `lower`, with at most `budget` runs."""

    factor: float = 1.5
    confidence: float = 0.95
    budget: int | None = None

    def __post_init__(self) -> None:
        if not (isinstance(self.factor, Real) and 1 <= self.factor < np.inf):
            raise InputError(f"factor must be a number from 1 up, not {self.factor!r}.")
        if not (self.budget is None or (isinstance(self.budget, Integral) and self.budget > 0)):
            raise InputError(f"budget must be a positive number of runs, not {self.budget!r}.")
        Inference.at(self.confidence)


@dataclass(frozen=True, eq=False)
class SearchState:
    """The runs to have next, and the brackets so far."""

    wanted: Integers  #: (dataset, width, eta): how many leading seeds each cell should have
    lower: Floats  #: (dataset, eta, epsilon)
    upper: Floats
    closed: Booleans  #: the bracket is narrow enough, or lies beyond the widest candidate


class SearchPolicy:
    """A search over verdicts (dataset, width, eta, seed), whose seeds are the cap for each cell.

    Each (dataset, eta) is a curve that advances by itself, unless a budget makes the curves
    share their rounds.
    """

    def __init__(
        self, verdict: NDArray[np.int8], widths: ArrayLike, epsilon: ArrayLike, goal: Goal
    ) -> None:
        self._widths, self._goal = np.asarray(widths), goal
        self._epsilon = np.asarray(epsilon, dtype=float)[:, None]
        self._inference = Inference.at(goal.confidence)
        self._closing = closing_positions(self._widths, goal.factor)
        # The seeds of each (dataset, eta, width) that the store began with, and that are wanted.
        self._stored = _done(verdict.swapaxes(1, 2))
        self._wanted = np.zeros_like(self._stored)
        # The curves whose last round asked for nothing more.
        self._over = np.zeros(self._stored.shape[:-1], dtype=bool)

    def next_runs(self, verdict: NDArray[np.int8]) -> SearchState:
        """Go on from each round whose runs have all finished, as far as the verdicts allow.

        The search is over when none of the wanted runs is pending.
        """
        curves = verdict.swapaxes(1, 2)
        done = _done(curves)
        while (ready := self._ready(done)).any():
            self._next_round(curves, ready)
        lower, upper = bracket(_counts(curves, done), self._epsilon, self._inference)
        values = np.append(self._widths, np.inf)
        wanted = self._wanted.swapaxes(1, 2).copy()
        return SearchState(wanted, values[lower], values[upper], upper <= self._closing[lower])

    def _ready(self, done: Integers) -> Booleans:
        """The curves that can start their next round."""
        arrived = (self._wanted <= done).all(axis=-1)
        return ~self._over & (arrived if self._goal.budget is None else arrived.all())

    def _next_round(self, curves: NDArray[np.int8], ready: Booleans) -> None:
        wanted, cap = self._wanted[ready], curves.shape[-1]
        counts = _counts(curves[ready], wanted)
        more = more_runs(counts, self._widths, self._epsilon, self._closing, cap, self._inference)
        # Runs that were there already, and that no round asked for, count in the answer too.
        idle = ~more.any(axis=-1)
        more[idle] = (self._stored[ready] - wanted).clip(min=0)[idle]
        if self._goal.budget is not None:
            more = _cut(more, self._goal.budget - self._wanted.sum())
        self._wanted[ready] += more
        self._over[ready] = ~more.any(axis=-1)


def _cut(more: Integers, most: int) -> Integers:
    """Shrink a round evenly to at most `most` runs."""
    total = more.sum()
    if total <= most:
        return more
    return np.diff(more.cumsum() * most // total, prepend=0).reshape(more.shape)


def _done(curves: NDArray[np.int8]) -> Integers:
    """How many seeds of each cell have finished before its first pending one."""
    return np.count_nonzero(unbroken(curves != Verdict.PENDING.value), axis=-1)


def _counts(curves: NDArray[np.int8], runs: Integers) -> Counts:
    """The counts among each cell's first `runs` seeds, with an axis for ε before the widths."""
    runs, most = runs[..., None, :], runs.max(initial=0)
    curves, leading = curves[..., None, :, :most], np.arange(most) < runs[..., None]
    failures = np.count_nonzero(leading & (curves == Verdict.FAILS.value), axis=-1)
    holding = np.count_nonzero(leading & (curves == Verdict.HOLDS.value), axis=-1)
    return Counts(runs, failures, runs - failures - holding)
