"""Tail verdicts and their rate intervals, against descent followed to 1e-280."""

from collections import Counter

import numpy as np

from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.tail import stages
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start
from sweep.core.options import FLOOR, RunOptions
from tests.benchmarks.peer import one_core
from tests.benchmarks.rows import Row
from tests.core.paper import sphere

RUNS_PER_DATASET = 25
BY_TAIL = (StopReason.FAST_TAIL, StopReason.CONVERGED)


def small_runs(number):
    """Runs on 2 to 8 samples with normal, ±1 or 0/1 labels, at 0.6 to 1.3 of the limit."""
    rng = np.random.default_rng([2, number])
    x, y = sphere(rng.integers(2, 9), rng.integers(3, 11), rng)
    y = [y, np.sign(y), 1.0 * (y > 0)][number % 3]
    problem = make_problem(x, y, Setting(bool(number % 2), str(rng.choice(["normal", "sign"]))))
    for seed in range(RUNS_PER_DATASET):
        start = draw_start(problem, round(8 ** rng.uniform(1, 2)), seed)
        yield problem, start, rng.uniform(0.6, 1.3) * problem.stability_limit


def transition_runs(number):
    """Runs on 6 to 32 samples at widths where some fail, at 0.1 to 0.9 of the limit."""
    rng = np.random.default_rng([3, number])
    samples = rng.integers(6, 33)
    x, y = sphere(samples, rng.integers(samples // 3 + 3, samples + 3), rng)
    y = [y, np.sign(y), 1.0 * (y > 0)][number % 3]
    problem = make_problem(x, y, Setting(number % 4 > 0, str(rng.choice(["normal", "sign"]))))
    for seed in range(RUNS_PER_DATASET):
        start = draw_start(problem, round(samples * 6 ** rng.uniform(0, 1)), seed)
        yield problem, start, rng.uniform(0.1, 0.9) * problem.stability_limit


FAMILIES = [
    ("near the stability limit", small_runs, 200_000),
    ("near the smallest width", transition_runs, 10_000),
]


def largest_rate(descent):
    """Follow a descent to the last depth. Give the largest rate that it keeps, and its slope."""
    history = descent.history
    descent.fall(FLOOR * history.initial, until=RunOptions.max_steps)
    if history.loss == 0 or history.diverged:
        return history.rate_high, np.inf
    if len(history.milestones) < 2:
        history.milestones = ((0, history.initial), *history.milestones)
    for _ in stages(descent):
        pass
    return history.rate_high, history.recent_rates()[-1] if history.loss else np.inf


def contradictions(decision, kept, slope):
    """Whether the verdict is contradicted, and whether the interval is."""
    low, high = decision.rate_low, decision.rate_high
    verdict = {Verdict.HOLDS: kept < 1, Verdict.FAILS: min(kept, slope) >= 1}
    interval = kept < low * (1 - 1e-9) or min(kept, slope) > high * (1 + 1e-9)
    return verdict.get(decision.verdict, False), interval


def count(runs):
    counts = Counter()
    for run in runs:
        descent = Descent(*run)
        decision = decide(descent, RunOptions())
        counts.update(["runs", decision.stop_reason])
        counts["undecided"] += decision.verdict == Verdict.UNDECIDED
        if decision.stop_reason not in (StopReason.PROVED, *BY_TAIL):
            continue  # the violation was seen
        descents = {"same": descent}
        if decision.stop_reason in BY_TAIL:
            descents["other"] = Descent(*run)  # it pauses elsewhere, so rounds differently
        for rounding, followed in descents.items():
            verdict, interval = contradictions(decision, *largest_rate(followed))
            counts[rounding, "verdicts"] += verdict
            counts[rounding, "intervals"] += interval
    return counts


def measure(tiny=False):
    rows = []
    for name, runs_of, total in FAMILIES:
        numbers = range(1 if tiny else total // RUNS_PER_DATASET)
        with one_core(), np.errstate(all="ignore"):
            counts = count(run for number in numbers for run in runs_of(number))
        rows += [
            Row(f"Runs {name}", counts["runs"], ""),
            Row("  Ended by a fast tail before the floor", counts[StopReason.FAST_TAIL], ""),
            Row("  Left to their tail at the floor", counts[StopReason.CONVERGED], ""),
            Row("  Undecided", 100 * counts["undecided"] / counts["runs"], "%", "< 1"),
            Row("  Verdicts that later losses contradict", counts["same", "verdicts"], "", "0"),
            Row("  Intervals that they contradict", counts["same", "intervals"], "", "0"),
            Row("  Tail verdicts that differ by rounding", counts["other", "verdicts"], ""),
            Row("  Tail intervals that differ by rounding", counts["other", "intervals"], ""),
        ]
    return rows
