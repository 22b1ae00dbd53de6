"""What the repeats of a cell show, and whether more of them are needed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from numbers import Real

import numpy as np

from sweep.core.arrays import Floats
from sweep.errors import InputError
from sweep.splitting.interval import agree, mean_interval
from sweep.splitting.ladder import Ladder
from sweep.splitting.repeats import Counts, Repeat
from sweep.splitting.status import Status

#: The numbers of repeats after which they are assessed, and the work on a cell may end.
LOOKS = (12, 16, 20, 26, 32, 40, 50, 64, 80, 100, 128, 160, 200, 256, 320, 400, 500, 640, 800, 1000)
#: Repeats that still disagree when there are this many are given up.
PATIENCE = 64
#: Chains have stalled at a level where they accept less than this share of their moves.
LEAST_ACCEPTANCE = 0.03
#: The ladders grow with log(1/ε), and their cost with its square.
LEAST_EPSILON = 1e-15


@dataclass(frozen=True)
class Precision:
    """An estimate suffices if upper ≤ `factor` · lower, or if upper is below `epsilon`."""

    factor: float
    epsilon: float

    def __post_init__(self) -> None:
        if not (isinstance(self.factor, Real) and 1 < self.factor < math.inf):
            raise InputError(f"factor must be a number above 1, such as 4, not {self.factor!r}.")
        if self.epsilon < LEAST_EPSILON:
            raise InputError(
                f"Estimates reach down to ε = {LEAST_EPSILON:g}, and the spec has "
                f"{self.epsilon:g}. Leave that out of `epsilon`."
            )

    def reached(self, lower: float, upper: float) -> Status | None:
        if upper <= self.factor * lower:
            return Status.SETTLED
        return Status.BELOW if upper < self.epsilon else None


@dataclass(frozen=True)
class Estimate:
    """A failure probability. Undecided runs count as failures, except in `lower`."""

    status: Status
    estimate: float = math.nan
    lower: float = 0.0
    upper: float = 1.0


def assess(ladders: Sequence[Ladder], repeats: Sequence[Repeat], precision: Precision) -> Estimate:
    """The estimate from two or more repeats. Its status is OPEN if more of them would help."""
    tallies = [
        _Tally(ladder, counts)
        for ladder, counts in zip(ladders, zip(*repeats, strict=True), strict=True)
    ]
    values = sum(tally.products[:, -1] for tally in tallies)
    assert isinstance(values, np.ndarray)
    mean = float(values.mean())
    stalled = any(tally.doubtful_stages for tally in tallies)
    if stalled or not agree(values):
        upper = _upper_from_levels(tallies)
        if upper < precision.epsilon:
            return Estimate(Status.BELOW, mean, 0.0, upper)
        waiting = Status.OPEN if len(repeats) < PATIENCE else Status.DISAGREE
        return Estimate(Status.STALLED if stalled else waiting, mean, 0.0, upper)

    least_variance = sum(tally.least_variance for tally in tallies) / mean**2
    with_undecided, upper = mean_interval(values, least_variance)
    sure = np.sum([tally.sure_failures for tally in tallies], axis=0)
    lower = min(mean_interval(sure, least_variance)[0], with_undecided) if agree(sure) else 0.0
    # More repeats narrow the sampling error, and leave the gap that undecided runs make.
    gap_is_wide = mean > math.sqrt(precision.factor) * sure.mean()
    hopeless = gap_is_wide and upper <= math.sqrt(precision.factor) * with_undecided
    status = precision.reached(lower, upper) or (Status.UNDECIDED if hopeless else Status.OPEN)
    return Estimate(status, mean, lower, upper)


@dataclass(frozen=True)
class _Tally:
    """The counts of all repeats on one ladder."""

    ladder: Ladder
    counts: Sequence[Counts]

    @cached_property
    def kept(self) -> Floats:
        """(repeats, stages)"""
        return np.array([each.kept for each in self.counts], float)

    @cached_property
    def products(self) -> Floats:
        """Each repeat's estimates for all starts, for each level, and last for the failures."""
        shares = np.insert(self.kept / self.ladder.population, 0, 1.0, axis=1)
        return shares.cumprod(axis=1)

    @property
    def sure_failures(self) -> Floats:
        """Each repeat's estimate if undecided runs hold."""
        sure = self.kept[:, -1] - [each.undecided for each in self.counts]
        return self.products[:, -2] * (sure / self.ladder.population)

    @property
    def least_variance(self) -> float:
        """The variance that a repeat would have if each stage were an independent sample."""
        population = self.ladder.population
        sampled = population * np.count_nonzero(self.products[:, :-1], axis=0)
        shares = (self.kept.sum(axis=0) + 2) / (sampled + 4)  # never quite 0 or 1
        return float(self.products[:, -1].mean() ** 2 * np.sum((1 - shares) / shares) / population)

    @cached_property
    def doubtful_stages(self) -> int:
        """How many of the last stages come after a stall."""
        made = self.ladder.moves_per_level * np.count_nonzero(self.kept[:, :-1], axis=0)
        accepted = np.sum([each.accepted for each in self.counts], axis=0)
        stuck = np.flatnonzero(accepted < LEAST_ACCEPTANCE * made)
        if len(stuck):
            return len(self.ladder.levels) - int(stuck[0])
        return int(self.ladder.end == "stalled" and not agree(self.products[:, -1]))


def _upper_from_levels(tallies: Sequence[_Tally]) -> float:
    """An upper bound from the deepest levels on which the repeats agree: they hold all failures."""
    upper = 0.0
    for tally in tallies:
        trusted = tally.products.T[: tally.products.shape[1] - tally.doubtful_stages]
        upper += next((mean_interval(each)[1] for each in trusted[::-1] if agree(each)), 1.0)
    return min(upper, 1.0)
