"""The predictors that are compared. All have one form: a floor plus a product of powers."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares

from pipelines.predictor.staircase import WIDEST
from sweep.core.arrays import Floats
from sweep.core.model.problem import Problem
from sweep.datasets.difficulty import closest_pair, difficulty_of


def _eigenvalues(problem: Problem) -> list[float]:
    return [problem.samples * problem.decay / problem.setting.output_scale**2]


def _complexity(problem: Problem) -> list[float]:
    return [*_eigenvalues(problem), difficulty_of(problem).label_complexity]


def _pair(problem: Problem) -> list[float]:
    pair = closest_pair(problem)
    assert pair is not None
    return [math.acos(pair.cosine), 1 + pair.label_gap]


def _sliding(problem: Problem) -> list[float]:
    difficulty = difficulty_of(problem)
    return [difficulty.sliding_pressure, difficulty.travel]


#: The measures that each predictor takes powers of. The last is the one that sweep uses.
PREDICTORS: dict[str, Callable[[Problem], list[float]]] = {
    "λ + μ": _eigenvalues,
    "λ + μ, yᵀΘ⁻¹y": _complexity,
    "closest angle, 1 + label gap": _pair,
    "sliding pressure, travel": _sliding,
}


class Sample(NamedTuple):
    """Datasets, with the logarithms of their measured smallest widths."""

    problems: Sequence[Problem]
    log_widths: Floats

    @property
    def reached(self) -> np.ndarray:
        """Which widths lie within those that were run. Of the others only that much is known."""
        return self.log_widths <= math.log(WIDEST)


class Fit(NamedTuple):
    """A predictor with its coefficients: the logarithms of the floor and factor, then powers."""

    measures: Callable[[Problem], list[float]]
    coefficients: Floats

    def errors(self, sample: Sample) -> Floats:
        """The logarithm of the predicted over the measured width."""
        logs = np.log([self.measures(problem) for problem in sample.problems])
        return _log_widths(self.coefficients, logs) - sample.log_widths

    def share_within(self, factor: float, sample: Sample) -> float:
        """A dataset whose width is beyond those that were run counts as a miss."""
        return float(np.mean(sample.reached & (np.abs(self.errors(sample)) <= math.log(factor))))


def fit(measures: Callable[[Problem], list[float]], sample: Sample) -> Fit:
    """Least squares in the logarithm of the width."""
    logs = np.log([measures(problem) for problem in sample.problems])[sample.reached]
    measured = sample.log_widths[sample.reached]
    line = np.linalg.lstsq(np.column_stack([np.ones(len(logs)), logs]), measured, rcond=None)[0]
    found = least_squares(lambda each: _log_widths(each, logs) - measured, [measured.min(), *line])
    return Fit(measures, found.x)


def _log_widths(coefficients: Floats, logs: Floats) -> Floats:
    return np.logaddexp(coefficients[0], coefficients[1] + logs @ coefficients[2:])
