"""How often splitting's intervals cover a known probability, with its stopping rule in force."""

import itertools

import numpy as np

from sweep.splitting.status import Status
from tests.benchmarks.rows import Row
from tests.splitting import known

TARGETS = {
    "A sum over neurons": known.sum_over_neurons,
    "A maximum over neurons": known.maximum_over_neurons,
    "Two ways to fail, under one score": known.two_ways_one_score,
}


def measure(tiny: bool = False) -> list[Row]:
    trials, rows = 2 if tiny else 500, []
    cases = itertools.product(TARGETS, [1e-3] if tiny else [1e-3, 1e-6, 1e-9])
    for case, (name, truth) in enumerate(cases):
        seeds = range(case * trials, (case + 1) * trials)
        found = [known.estimate(TARGETS[name](truth), seed)[0] for seed in seeds]
        covered = np.mean([each.lower <= truth <= each.upper for each in found])
        settled = np.mean([each.status == Status.SETTLED for each in found])
        rows += [
            Row(f"{name}, {truth:g}: intervals that cover", 100 * covered, "%", "≥ 93"),
            Row("  intervals within a factor of 4", 100 * settled, "%"),
            Row("  mean estimate ÷ truth", np.mean([each.estimate for each in found]) / truth, "×"),
        ]
    return rows
