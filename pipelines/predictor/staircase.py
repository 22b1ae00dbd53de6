"""One dataset's smallest width, from runs that are each placed where they tell the most.

The chance of failure is taken to be a probit curve in the logarithm of the width. The posterior
over its place and its spread says where the next run goes. No predictor has a part in this.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from sweep.core.arrays import Floats
from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.verdict import Verdict
from sweep.core.model.problem import Problem
from sweep.core.model.start import draw_start
from sweep.core.options import MOST_STEPS, RunOptions

EPSILON = 0.1
#: η, as a share of the stability limit.
STEP_SHARE = 0.3
OPTIONS = RunOptions(method="leap", max_steps=MOST_STEPS)
FIRST_WIDTH, WIDEST = 64, 16_384
#: Runs go where this share fails: near ε, but where a failure is less rare.
AIM = 0.2

#: The posterior's grid: the logarithm of the smallest width, and the curve's spread.
LOG_WIDTHS = np.linspace(math.log(2), math.log(16 * WIDEST), 240)[:, None]
SPREADS = np.geomspace(0.2, 2, 15)
LOG_PRIOR = -0.5 * (np.log(SPREADS / 0.6) / 0.4) ** 2


class Trial(NamedTuple):
    """One run. An undecided run counts as failed."""

    width: int
    failed: bool


class Estimate(NamedTuple):
    """The posterior mean and standard deviation of the smallest width's logarithm."""

    log_width: float
    error: float


def climb(problem: Problem, runs: int) -> list[Trial]:
    """Up to this many runs, with the seeds 0, 1, 2, … Wide networks are dear, and get fewer."""
    trials: list[Trial] = []
    width = FIRST_WIDTH
    while len(trials) < runs * min(max(2**14 / (width * problem.samples), 0.4), 1):
        trials.append(Trial(width, fails(problem, width, seed=len(trials))))
        if sum(trial == (WIDEST, True) for trial in trials) == 3:
            break
        aim = np.sum(_posterior(trials) * (LOG_WIDTHS + SPREADS * (ndtri(EPSILON) - ndtri(AIM))))
        width = round(min(math.exp(aim), 2 * width, WIDEST))
    return trials


def estimate(trials: Sequence[Trial]) -> Estimate:
    """The width at which a share ε of the runs fail."""
    weights = _posterior(trials)
    mean = float(np.sum(weights * LOG_WIDTHS))
    return Estimate(mean, math.sqrt(np.sum(weights * (LOG_WIDTHS - mean) ** 2)))


def _posterior(trials: Sequence[Trial]) -> Floats:
    widths, failed = np.array(trials).T[:, :, None, None]
    score = ndtri(EPSILON) + (LOG_WIDTHS - np.log(widths)) / SPREADS
    # The floor keeps one freak run from ruling a width out.
    likelihoods = 0.002 + ndtr(np.where(failed, score, -score))
    log_weights = LOG_PRIOR + np.log(likelihoods).sum(axis=0)
    weights = np.exp(log_weights - log_weights.max())
    return np.asarray(weights / weights.sum())


def fails(problem: Problem, width: int, seed: int) -> bool:
    """Whether this run fails or is undecided."""
    start = draw_start(problem, width, seed)
    descent = Descent(problem, start, STEP_SHARE * problem.stability_limit, OPTIONS.method)
    with np.errstate(all="ignore"):
        return decide(descent, OPTIONS).verdict != Verdict.HOLDS
