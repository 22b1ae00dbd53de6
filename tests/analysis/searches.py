"""Searches on simulated verdicts, and the uniform grids that they are compared with."""

import numpy as np

from sweep.analysis.adaptive import SearchPolicy
from sweep.analysis.inference import Inference
from sweep.analysis.threshold import Counts, bracket
from sweep.core.deciding.verdict import Verdict

WIDTHS = np.geomspace(16, 1024, 25).round().astype(int)
EPSILON = np.array([0.02, 0.1])

#: Failure probabilities at eight widths, for ε = 0.1.
CURVES = {
    "steep": np.array([1, 0.9, 0.6, 0.02, 0, 0, 0, 0]),
    "shallow": np.array([0.16, 0.14, 0.12, 0.105, 0.095, 0.08, 0.06, 0.04]),
    "non-monotone": np.array([0.8, 0.3, 0.01, 0.01, 0.01, 0.11, 0.01, 0]),
    "on epsilon": np.array([0.5, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1]),
    "just above epsilon": np.array([0.5, 0.3, 0.2, 0.1001, 0, 0, 0, 0]),
}


def true_width(curve, widths, epsilon):
    return np.append(widths, np.inf)[np.flatnonzero(curve > epsilon).max() + 1]


def reference_curve():
    """Failure on the reference data at η = 0.3, continued past width 128 at its last slope."""
    measured = np.log([0.79, 0.48, 0.125, 0.015, 0.015**2 / 0.125, 0.015**5 / 0.125**4])
    return np.exp(np.interp(np.log(WIDTHS), np.log([16, 32, 64, 128, 256, 2048]), measured))


def draw(curve, searches, seeds, rng):
    """Verdicts (search, width, 1, seed) whose cells fail with the probabilities in `curve`."""
    shape = (len(curve), 1, seeds)
    fails = [rng.random(shape, dtype=np.float32) < curve[:, None, None] for _ in range(searches)]
    return np.array(fails, dtype=np.int8) + np.int8(Verdict.HOLDS)


def simulate(truth, widths, epsilon, goal, verdict=None):
    """Search to the end, and return the last step and the number of runs in each round."""
    verdict = np.zeros_like(truth) if verdict is None else verdict
    search, rounds = SearchPolicy(verdict, widths, epsilon, goal), []
    while True:
        step = search.next_runs(verdict)
        missing = pending(step, verdict)
        if not missing.any():
            return step, rounds
        np.copyto(verdict, truth, where=missing)
        rounds.append(np.count_nonzero(missing))


def pending(step, verdict):
    return (np.arange(verdict.shape[-1]) < step.wanted[..., None]) & (verdict == 0)


def uniform_seeds(truth, widths, epsilon, lower, upper, interval):
    """The fewest seeds at every width of (width, seed) that give brackets inside these."""
    inference, values = Inference.at(0.95, interval), np.append(widths, np.inf)
    failures = np.cumsum(truth == Verdict.FAILS, axis=-1).T[:, None]
    not_holding = np.cumsum(truth != Verdict.HOLDS, axis=-1).T[:, None]
    for first in range(0, truth.shape[-1], 250):
        block = slice(first, first + 250)
        runs = np.arange(1, truth.shape[-1] + 1)[block, None, None] + 0 * widths
        counts = Counts(runs, failures[block], (not_holding - failures)[block])
        low, high = bracket(counts, epsilon[:, None], inference)
        inside = ((values[low] >= lower) & (values[high] <= upper)).all(axis=-1)
        if inside.any():
            return first + inside.argmax() + 1
    return truth.shape[-1]
