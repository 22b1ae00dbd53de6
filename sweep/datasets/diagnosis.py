"""What makes a dataset hard, found by trying remedies on its predicted width."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp

from sweep.core.arrays import Floats, Integers
from sweep.core.model.carriers import carriers
from sweep.core.model.problem import Problem
from sweep.core.threads import one_blas_thread
from sweep.datasets import prepare
from sweep.datasets.difficulty import (
    Difficulty,
    difficulty_of,
    kernel_spectrum,
    pair_of,
    unit_start_covariance,
)
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError
from sweep.wording.causes import Diagnosis, RawInputs

#: Each remedy that is tried factors m × m matrices, so larger data get no diagnosis.
MOST_SAMPLES = 600
#: Preprocessing is advised if it divides the predicted width by this, and so is dropping rows.
LEAST_SAVING = 2.0
#: At most this many rows are dropped, and each must divide the width by this on average.
MOST_PAIRS, SAVING_PER_ROW = 3, 1.4
#: Two inputs are a close pair from this cosine, if they hold this share of the hardest mode.
CLOSE_COSINE, PAIR_SHARE = 0.7, 0.5


@dataclass(frozen=True, eq=False)
class _Trial:
    """The data after some remedies. Their `rows` are positions in the original."""

    data: TrainingData
    problem: Problem
    difficulty: Difficulty

    @property
    def width(self) -> float:
        return self.difficulty.predicted_width

    def with_data(self, data: TrainingData) -> "_Trial":
        """The trial of other data, or this one again if they cannot be trained on."""
        try:
            problem = data.problem(self.problem.setting)
        except InputError:
            return self
        return _Trial(data, problem, difficulty_of(problem))


@one_blas_thread()
def diagnose(problem: Problem) -> Diagnosis:
    """Try preprocessing the inputs, standardizing the labels, and dropping rows of close pairs."""
    data = TrainingData("", problem.x, problem.y, np.arange(problem.samples))
    best = first = _Trial(data, problem, difficulty_of(problem))

    raw_inputs = label_size = None
    cosine, norms = _mean_cosine(problem), (problem.norm_min, problem.norm_max)
    # Inputs that are spread out already would only get other close pairs, by luck better ones.
    if cosine > 0.5 or norms[0] < 0.5 or norms[1] > 2:
        tried = best.with_data(prepare.unit(prepare.standardize(data)))
        if best.width >= LEAST_SAVING * tried.width:
            best, raw_inputs = tried, RawInputs(cosine, *norms)
    if problem.y.std() > prepare.CONSTANT * np.abs(problem.y).max():
        tried = best.with_data(prepare.standardize_labels(best.data))
        if best.width >= LEAST_SAVING * tried.width:
            best, label_size = tried, math.sqrt(np.mean(problem.y**2))

    remedied, dropped = _drop_rows(best)
    pairs = (pair_of(problem, *positions) for positions in dropped)
    return Diagnosis(first.width, remedied, raw_inputs, label_size, tuple(pairs))


def _mean_cosine(problem: Problem) -> float:
    """Over all pairs of different inputs."""
    total = np.sum(problem.x / np.linalg.norm(problem.x, axis=1, keepdims=True), axis=0)
    return float(total @ total / problem.samples - 1) / max(problem.samples - 1, 1)


def _drop_rows(trial: _Trial) -> tuple[float, list[tuple[int, int]]]:
    """The width without one row of each close pair that is worth it, and those (kept, dropped).

    Where two pairs are about as hard, dropping a row of the first saves little by itself.
    """
    widths = [trial.width]
    pairs: list[tuple[int, int]] = []
    while len(pairs) < MOST_PAIRS and trial.problem.samples > 2:
        mode, rows = trial.difficulty.mode, trial.data.rows.tolist()
        kept, dropped = np.argsort(np.abs(mode))[-2:].tolist()
        is_close = pair_of(trial.problem, kept, dropped).cosine >= CLOSE_COSINE
        if not is_close or mode[kept] ** 2 + mode[dropped] ** 2 < PAIR_SHARE:
            break
        trial = trial.with_data(trial.data.take(np.delete(np.arange(len(mode)), dropped), ""))
        widths.append(trial.width)
        pairs.append((rows[kept], rows[dropped]))
    count = int(np.argmin(widths * SAVING_PER_ROW ** np.arange(len(widths))))
    if widths[0] < LEAST_SAVING * widths[count]:
        count = 0
    return widths[count], pairs[:count]


class WideFit:
    """How an infinitely wide network fits a dataset, on average over its start."""

    @one_blas_thread()
    def __init__(self, problem: Problem) -> None:
        self._problem, setting = problem, problem.setting
        self._eigenvalues, self._modes = kernel_spectrum(problem)
        of_start = np.sum((unit_start_covariance(problem) @ self._modes) * self._modes, axis=0)
        scale = setting.hidden_scale * setting.output_scale
        #: The squared residual along each mode at the start.
        self._squares = (problem.y @ self._modes) ** 2 + scale**2 * np.abs(of_start)

    def steps(self, eta: float, tolerance: float) -> float:
        """The steps until the loss is under tolerance·mean(y²). Infinite if η is unstable."""
        log_target = math.log(tolerance * np.sum(self._problem.y**2))

        def excess(log_steps: float) -> float:
            return logsumexp(self._log_squares(eta, math.exp(log_steps))) - log_target

        if eta >= self._problem.stability_limit or excess(600) > 0:
            return math.inf
        return math.exp(brentq(excess, 0, 600)) if excess(0) > 0 else 1.0

    def carriers(self, eta: float, steps: int) -> Integers:
        """The samples that carry the mode with the most loss left after so many steps."""
        return carriers(self._modes[:, self._log_squares(eta, steps).argmax()])

    def _log_squares(self, eta: float, steps: float) -> Floats:
        gains = 2 * eta / self._problem.samples * self._eigenvalues
        with np.errstate(divide="ignore"):  # A mode may be empty, or go in one step.
            return np.log(self._squares) + steps * np.log1p(-np.minimum(gains * (2 - gains), 1))
