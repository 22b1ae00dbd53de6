"""Leaps against exact descent from the same starts, at widths around each dataset's transition.

Two step sizes of exact descent show how much a run differs from itself for no fault of a method.
The leaps are at an η so small that they take all but the first 16 steps.
"""

import math
from typing import NamedTuple

import numpy as np

from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.verdict import Verdict
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from tests.benchmarks.peer import one_core
from tests.benchmarks.real_data import real_data
from tests.benchmarks.rows import Row
from tests.core.paper import reference_data, sphere

#: The method, and η as a share of the stability limit. The first is the reference.
WAYS = [("exact", 0.1), ("exact", 0.4), ("leap", 1e-6), ("leap", 0.4)]


class Case(NamedTuple):
    name: str
    x: np.ndarray
    y: np.ndarray
    widths: tuple[int, ...]
    setting: Setting = Setting()


def cases():
    near_x, near_y = sphere(8, 8, 1)
    near_x[1] = np.cos(0.3) * near_x[0] + np.sin(0.3) * near_x[1]
    sign_x, sign_y = sphere(20, 10, 2)
    long_x, long_y = sphere(12, 8, 3)
    return [
        Case("reference data", *reference_data(), (32, 64)),
        Case("wine, 48 rows", *real_data("wine", 48), (64, 128)),
        Case("breast cancer, 48 rows", *real_data("breast_cancer", 48), (96, 192)),
        Case("nearly parallel", near_x, near_y, (160, 320)),
        Case("dim 3", *sphere(6, 3, 4), (24, 64)),
        Case("±1 labels", sign_x, np.sign(sign_y), (32, 64)),
        Case("no biases", *sphere(16, 8, 5), (24, 48), Setting(biases=False)),
        Case("unequal norms", long_x * np.geomspace(0.5, 2, 12)[:, None], long_y, (20, 40)),
    ]


def one_run(problem, start, method, share):
    """The verdict and the tail rate. A run that sustains under a third of the rate has none."""
    eta = share * problem.stability_limit
    max_steps = math.ceil(3 * math.log(1e20) / (eta * problem.decay))
    options = RunOptions(max_steps=max_steps, stop_early=False, method=method)
    decision = decide(Descent(problem, start, eta, method), options)
    return decision.verdict, decision.tail_rate


def paired_runs(case, seeds):
    """Verdicts and tail rates, each of shape (ways, runs)."""
    problem = make_problem(case.x, case.y, case.setting)
    starts = [draw_start(problem, width, seed) for width in case.widths for seed in range(seeds)]
    return np.array([[one_run(problem, start, *way) for way in WAYS] for start in starts]).T


def compare(name, verdicts, rates, way):
    failing, holding = verdicts == Verdict.FAILS, verdicts == Verdict.HOLDS
    opposite = failing[0] & holding[way] | holding[0] & failing[way]
    both = np.isfinite(rates[0] + rates[way])
    name = f"{name}, {WAYS[way][0]} at {WAYS[way][1]:g} of the limit"
    bias = rates[way, both].mean() / rates[0, both].mean() - 1
    is_leap = WAYS[way][0] == "leap"
    return [
        Row(f"{name}: mean tail rate", 100 * bias, "% off", "within 1" * is_leap),
        Row(
            f"{name}: failures",
            100 * (failing[way].mean() - failing[0].mean()),
            "points off",
            "within 2" * is_leap,
        ),
        Row(f"{name}: undecided", 100 * np.mean(~(failing | holding)[way]), "%", "< 2" * is_leap),
        Row(f"{name}: opposite verdicts", 100 * opposite.mean(), "%"),
    ]


def measure(tiny=False):
    rows, results = [], []
    with one_core(), np.errstate(all="ignore"):
        for case in cases()[: 1 if tiny else None]:
            results.append(paired_runs(case, 2 if tiny else 200))
            verdicts = results[-1][0]
            rows.append(
                Row(
                    f"{case.name}: exact runs that fail",
                    100 * np.mean(verdicts[0] == Verdict.FAILS),
                    "%",
                )
            )
            rows += compare(case.name, *results[-1], way=2)
    together = np.concatenate(results, axis=2)
    for way in range(1, len(WAYS)):
        rows += compare(f"All {together.shape[2]:,} runs", *together, way)
    return rows
