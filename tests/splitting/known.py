"""Cheap targets whose failure probabilities are known, and the whole estimator on one core."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaincinv, ndtri

from sweep.core.deciding.verdict import Verdict
from sweep.splitting.estimate import LOOKS, Precision, assess
from sweep.splitting.pilot import run_pilot
from sweep.splitting.repeats import run_repeat
from sweep.splitting.status import Status
from sweep.splitting.target import Scored

NEURONS = 16


@dataclass
class Known:
    """It fails in a way where that way's function of the start is negative."""

    functions: tuple[Callable, ...]
    shape: tuple[int, int] = (NEURONS, 1)

    @property
    def ways(self):
        return tuple(range(len(self.functions)))

    def score(self, starts, way, level):
        scores = np.array([function(starts[..., 0]) for function in self.functions])
        verdict = np.where(scores.min(axis=0) < 0, int(Verdict.FAILS), int(Verdict.HOLDS))
        return Scored(scores[way], verdict, scores.argmin(axis=0))


def _sum(probability, neurons):
    """The sum of squares is too small, as the output weights of a slow network are."""
    limit = 2 * gammaincinv(neurons / 2, probability)
    return lambda x: np.log((x * x).sum(axis=1) / limit)


def _maximum(probability, neurons):
    """One neuron is too large."""
    limit = -ndtri(-np.expm1(np.log1p(-probability) / neurons))
    return lambda x: limit - x.max(axis=1)


def sum_over_neurons(probability):
    return Known((_sum(probability, NEURONS),))


def maximum_over_neurons(probability):
    return Known((_maximum(probability, NEURONS),))


def _two_ways(probability):
    """Two independent and equally likely ways, each on half of the neurons."""
    each, half = -np.expm1(np.log1p(-probability) / 2), NEURONS // 2
    limit, maximum = -ndtri(each), _maximum(each, half)
    return (
        lambda x: limit + x[:, :half].sum(axis=1) / np.sqrt(half),
        lambda x: maximum(x[:, half:]),
    )


def two_ways_one_score(probability):
    """The estimator is not told that there are two ways."""
    first, second = _two_ways(probability)
    return Known((lambda x: np.minimum(first(x), second(x)),))


def two_ways(probability):
    return Known(_two_ways(probability))


def estimate(target, seed, epsilon=1e-12, factor=4.0):
    """The estimate at the look where the work ends, with the plan and the repeats."""
    plan, repeats = run_pilot(target, seed, epsilon), []
    for look in LOOKS:
        numbers = range(len(repeats) + 1, look + 1)
        repeats += [run_repeat(target, plan.ladders, seed, number) for number in numbers]
        found = assess(plan.ladders, repeats, Precision(factor, epsilon))
        if found.status != Status.OPEN:
            break
    return found, plan, repeats
