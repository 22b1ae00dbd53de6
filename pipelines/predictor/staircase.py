"""One dataset's smallest width, from runs that are each placed where they tell the most.

`sweep.engine.staircase` says where the next run goes. No predictor has a part in this.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.verdict import Verdict
from sweep.core.model.problem import Problem
from sweep.core.model.start import draw_start
from sweep.core.options import MOST_STEPS, RunOptions
from sweep.engine.staircase import LOG_WIDTHS, Trial, posterior, telling_width

#: η, as a share of the stability limit.
STEP_SHARE = 0.3
OPTIONS = RunOptions(method="leap", max_steps=MOST_STEPS)
FIRST_WIDTH, WIDEST = 64, 16_384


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
        width = round(min(telling_width(posterior(trials)), 2 * width, WIDEST))
    return trials


def estimate(trials: Sequence[Trial]) -> Estimate:
    """The width at which a share ε of the runs fail."""
    weights = posterior(trials)
    mean = float(np.sum(weights * LOG_WIDTHS))
    return Estimate(mean, math.sqrt(np.sum(weights * (LOG_WIDTHS - mean) ** 2)))


def fails(problem: Problem, width: int, seed: int) -> bool:
    """Whether this run fails or is undecided."""
    start = draw_start(problem, width, seed)
    descent = Descent(problem, start, STEP_SHARE * problem.stability_limit, OPTIONS.method)
    with np.errstate(all="ignore"):
        return decide(descent, OPTIONS).verdict != Verdict.HOLDS
