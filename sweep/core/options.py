"""When a run stops, at which steps it is recorded, and what it reports on the way."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, NamedTuple, get_args

import numpy as np

from sweep.core.arrays import Integers
from sweep.errors import InputError

LOSS_PER_DECADE = 10
MOST_STEPS = 10**15
#: A run has converged at this multiple of its initial loss.
FLOOR = 1e-20

#: How a run advances: by every step, or by leaps over many.
Method = Literal["exact", "leap"]
#: A leap's cost does not depend on its length, so that method needs no limit on the steps.
DEFAULT_MAX_STEPS: dict[Method, int] = {"exact": 10_000_000, "leap": MOST_STEPS}
#: Below this, rounding could decide a fit.
LEAST_FIT_TOLERANCE = 1e-20
ZERO_LABELS = "A fit is measured against the mean of y², and all labels are zero."


@lru_cache
def log_steps(max_steps: int, per_decade: int) -> Integers:
    """Step 0 and a fixed log-spaced ladder, so that raising `max_steps` only appends.

    >>> log_steps(500, 2).tolist()
    [0, 1, 3, 10, 32, 100, 316]
    """
    rungs = range(math.ceil(per_decade * math.log10(max_steps + 1)) + 1)
    steps = {0} | {round(10 ** (rung / per_decade)) for rung in rungs}
    return np.array(sorted(step for step in steps if step <= max_steps))


@dataclass(frozen=True)
class RunOptions:
    """A run goes on until each of `rates` is decided, or to `max_steps`.

    Without `stop_early` it goes on to convergence, divergence or `max_steps`.

    With a `fit_tolerance`, success has another meaning and `rates` have none: the loss must get
    under that multiple of mean(y²) by step `max_steps`.
    """

    rates: tuple[float, ...] = (1.0,)
    max_steps: int = DEFAULT_MAX_STEPS["exact"]
    stop_early: bool = True
    probes_per_decade: int = 1
    method: Method = "exact"
    fit_tolerance: float | None = None

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            raise InputError(
                f"method is {' or '.join(map(repr, get_args(Method)))}, not {self.method!r}."
            )
        if self.fit_tolerance is not None and not LEAST_FIT_TOLERANCE <= self.fit_tolerance < 1e20:
            raise InputError(
                f"A fit's tolerance must lie between 1e-20 and 1e20, not {self.fit_tolerance!r}."
            )
        if not self.rates or not all(0 < rate < math.inf for rate in self.rates):
            raise InputError(f"rates must be one or more positive numbers, not {list(self.rates)}.")
        if not 0 <= self.max_steps <= MOST_STEPS:
            raise InputError(f"The steps must number 0 to {MOST_STEPS:.0e}, not {self.max_steps}.")

    @property
    def is_fit(self) -> bool:
        """Whether success is a fit, and not the theorem's envelope."""
        return self.fit_tolerance is not None

    @cached_property
    def loss_steps(self) -> Integers:
        """The steps whose loss is kept."""
        return log_steps(self.max_steps, LOSS_PER_DECADE)

    @cached_property
    def probe_steps(self) -> Integers:
        """The steps at which the Gram matrices and the weights are measured."""
        return log_steps(self.max_steps, self.probes_per_decade)


class RunProgress(NamedTuple):
    """How far a run has come."""

    steps: int
    share_done: float  #: an estimate from 0 to 1; a run that is decided early ends below 1
