"""What a run says about its success event, and why it stopped."""

import math
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray


class Verdict(IntEnum):
    """Whether the success event holds: by default, the loss stays under the envelope for all n."""

    PENDING = 0
    HOLDS = 1
    FAILS = 2
    UNDECIDED = 3
    ERROR = 4


class StopReason(IntEnum):
    """What ended a run."""

    PENDING = 0
    PROVED = 1  #: the certificate covers all later steps
    CONVERGED = 2  #: the loss reached the floor, and its tail rate decides
    VIOLATED = 3  #: the loss was seen above the envelope
    DIVERGED = 4  #: the loss blew up
    STEP_LIMIT = 5  #: `max_steps` came first; raise it to learn more
    ERROR = 6
    #: The certificate covers all steps after a state that leaps reached. That state is close to
    #: exact descent's only in distribution, so this is an estimate and no proof.
    EXTRAPOLATED = 7
    FITTED = 8  #: the loss got under the tolerance of a fit
    NOT_FITTED = 9  #: the last step of a fit came first
    DEGENERATE = 10  #: the run drew data that cannot be trained on, so it is undecided
    FAST_TAIL = 11  #: before the floor, the tail was clearly faster than every rate still open


_VERDICTS = np.array([Verdict.UNDECIDED, Verdict.HOLDS, Verdict.FAILS, Verdict.FAILS], np.int8)


def classify(rate_low: ArrayLike, rate_high: ArrayLike, rate: ArrayLike) -> NDArray[np.int8]:
    """The verdict at `rate` of runs whose largest holding rate lies in [rate_low, rate_high].

    >>> [Verdict(code).name for code in classify(0.9, 1.2, [0.9, 1.0, 1.3])]
    ['HOLDS', 'UNDECIDED', 'FAILS']
    """
    holds, fails = np.less_equal(rate, rate_low), np.greater(rate, rate_high)
    return np.asarray(_VERDICTS[np.asarray(holds + 2 * fails)])


def has_result(verdict: Any) -> Any:
    """Which runs ended without an error, so that their other variables mean something.

    It takes NumPy or xarray arrays of codes, and is false where they are masked with NaN.
    """
    return (verdict > Verdict.PENDING) & (verdict < Verdict.ERROR)


@dataclass(frozen=True)
class Decision:
    """Why a run ended. The largest rate at which it holds is between `rate_low` and `rate_high`."""

    stop_reason: StopReason
    rate_low: float
    rate_high: float
    rate_proved: float = math.nan
    tail_rate: float = math.nan

    @property
    def verdict(self) -> Verdict:
        """The verdict at the theorem's rate."""
        return Verdict(int(classify(self.rate_low, self.rate_high, 1.0)))
