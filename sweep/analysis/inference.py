"""Exact tests and intervals for a probability, from `count` events in `runs` runs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv, betaln, xlog1py, xlogy

from sweep.core.arrays import Booleans, Floats
from sweep.errors import InputError

MOST_RUNS = 1e12

#: "anytime" is a confidence sequence, which stays valid if seeds are added after a look at the
#: results. "fixed" is narrower, and valid only for a number of seeds that was chosen beforehand.
Interval = Literal["anytime", "fixed"]


@dataclass(frozen=True)
class Inference:
    """One-sided tests, each wrong with probability at most `error`, and the bounds they give.

    The fixed tests are binomial, and their bounds are Clopper–Pearson's. The sequential tests
    stay valid however the number of runs was chosen. All arguments broadcast.
    """

    error: Any  #: a float, or an array that broadcasts with the arguments
    sequential: bool

    @classmethod
    def at(cls, confidence: float, interval: Interval = "anytime") -> "Inference":
        """Split the error level between the two ends of an interval."""
        if not (isinstance(confidence, Real) and 0 < confidence < 1):
            raise InputError(
                f"confidence must lie strictly between 0 and 1, such as 0.95, not {confidence!r}."
            )
        if not (isinstance(interval, str) and interval in get_args(Interval)):
            raise InputError(f"interval must be 'anytime' or 'fixed', not {interval!r}.")
        return cls((1 - confidence) / 2, sequential=interval == "anytime")

    @property
    def attrs(self) -> dict[str, float | str]:
        """How a result's intervals were made."""
        interval = "confidence sequence" if self.sequential else "Clopper–Pearson"
        return {"confidence": round(1 - 2 * self.error, 15), "interval": interval}

    def shared(self, tests: ArrayLike) -> "Inference":
        """The level at which `tests` tests all hold together (Bonferroni)."""
        return replace(self, error=self.error / np.maximum(tests, 1))

    def shows_below(self, count: ArrayLike, runs: ArrayLike, level: ArrayLike) -> Booleans:
        """Whether the runs refute that the probability is `level` or more."""
        count, rest, level = np.asarray(count), np.subtract(runs, count), np.asarray(level)
        if self.sequential:
            return _evidence_below(count, rest, level) >= -np.log(self.error)
        return (rest > 0) & (betainc(rest, count + 1, 1 - level) <= self.error)

    def shows_above(self, count: ArrayLike, runs: ArrayLike, level: ArrayLike) -> Booleans:
        """Whether the runs refute that the probability is `level` or less."""
        count, rest, level = np.asarray(count), np.subtract(runs, count), np.asarray(level)
        if self.sequential:
            return (count > 1) & (_evidence_above(count, rest, level) >= -np.log(self.error))
        return (count > 0) & (betainc(count, rest + 1, level) <= self.error)

    def resolves(self, runs: ArrayLike, level: ArrayLike) -> Booleans:
        """Whether so many runs would show a probability below `level` if none had the event."""
        return self.shows_below(0, runs, level)

    def lower(self, count: ArrayLike, runs: ArrayLike) -> Floats:
        """The lower confidence bound."""
        count, runs, restore = _distinct(count, runs)
        if self.sequential:
            bound, _ = _bisect(lambda level: ~self.shows_above(count, runs, level))
        else:
            bound = betaincinv(count, runs - count + 1, self.error)
        return np.where(count > 0, bound, 0.0)[restore]

    def upper(self, count: ArrayLike, runs: ArrayLike) -> Floats:
        """The upper confidence bound."""
        count, runs, restore = _distinct(count, runs)
        if self.sequential:
            _, bound = _bisect(lambda level: self.shows_below(count, runs, level))
        else:
            bound = betaincinv(count + 1, runs - count, 1 - self.error)
        return np.where(count < runs, bound, 1.0)[restore]

    def ranks(self, runs: ArrayLike, quantile: ArrayLike) -> tuple[Floats, Floats]:
        """Which of the sorted values, counted from 1, enclose a quantile.

        They are 0 and `runs` + 1 where there are too few runs to bound it.
        """
        runs, quantile, restore = _distinct(runs, quantile)

        def rank(share: Floats) -> Floats:
            return np.floor(share * (runs + 1))

        _, low = _bisect(lambda share: ~self.shows_below(rank(share), runs, quantile))
        _, high = _bisect(lambda share: self.shows_above(rank(share), runs, quantile))
        return rank(low)[restore], rank(high)[restore]


@np.errstate(divide="ignore", invalid="ignore")
def _evidence_below(count: Floats, rest: Floats, level: Floats) -> Floats:
    """The log likelihood ratio of q to `level`, averaged over q < `level` with weight q^(−2/3).

    Ville's inequality bounds the chance that such an average ever gets large. The weight favours
    0, as most widths that must pass hardly ever fail.
    """
    total = betaln(count + 1 / 3, rest + 1) + np.log(betainc(count + 1 / 3, rest + 1, level))
    return total - np.log(3 * np.cbrt(level)) - xlogy(count, level) - xlog1py(rest, -level)


@np.errstate(divide="ignore", invalid="ignore")
def _evidence_above(count: Floats, rest: Floats, level: Floats) -> Floats:
    """The same over q > `level`, from two events up. The weight q⁻² favours the close calls."""
    total = betaln(count - 1, rest + 1) + np.log(betainc(rest + 1, count - 1, 1 - level))
    return total - np.log(1 / level - 1) - xlogy(count, level) - xlog1py(rest, -level)


def runs_until(
    shows: Callable[[Floats, Floats, Floats], Booleans], share: ArrayLike, level: ArrayLike
) -> Floats:
    """The runs after which a test succeeds if events keep coming at `share`; inf for never."""
    share, level, restore = _distinct(share, level)

    def succeeds(exponent: Floats) -> Booleans:
        runs = np.floor(MOST_RUNS**exponent)
        return shows(share * runs, runs, level)

    _, exponent = _bisect(succeeds, halvings=26)
    return np.where(exponent < 1, np.floor(MOST_RUNS**exponent), np.inf)[restore]


def seeds_to_certify(
    epsilon: float,
    confidence: float = 0.95,
    sequential: bool | None = None,
    *,
    interval: Interval = "anytime",
) -> int:
    """The fewest seeds that can show a failure probability below `epsilon`.

    Parameters
    ----------
    epsilon
        The failure probability to certify, between 0 and 1.
    confidence
        The confidence level of the intervals, between 0 and 1.
    sequential
        If given, it overrides `interval`: True is "anytime" and False is "fixed".
    interval
        "anytime", or "fixed" for a number of seeds that is chosen beforehand.

    Examples
    --------
    >>> seeds_to_certify(0.05), seeds_to_certify(0.05, interval="fixed")
    (84, 72)
    """
    if not (isinstance(epsilon, Real) and 0 < epsilon < 1):
        raise InputError(f"epsilon must lie strictly between 0 and 1, not {epsilon!r}.")
    if sequential is not None:
        interval = "anytime" if sequential else "fixed"
    inference = Inference.at(confidence, interval)
    return int(min(float(runs_until(inference.shows_below, 0, epsilon)), MOST_RUNS))


def _bisect(reached: Callable[[Floats], Booleans], halvings: int = 50) -> tuple[Floats, Floats]:
    """Enclose, for each entry, the point of [0, 1] at which `reached` turns true."""
    low, high = np.zeros(1), np.ones(1)
    for _ in range(halvings):
        middle = (low + high) / 2
        beyond = reached(middle)
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return low, high


def _distinct(first: ArrayLike, second: ArrayLike) -> tuple[Floats, Floats, np.ndarray]:
    """The distinct pairs, and the index that restores them all. Large cubes repeat most pairs."""
    pairs = np.asarray(first) + 1j * np.asarray(second)
    distinct, restore = np.unique(pairs.ravel(), return_inverse=True)
    return distinct.real, distinct.imag, restore.reshape(pairs.shape)
