"""The cost of the leap method beside exact descent, in whole runs with their diagnostics."""

import subprocess
import sys
from functools import partial

from sweep.core.descend import descend
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import DEFAULT_MAX_STEPS, RunOptions
from tests.benchmarks.peer import cpu_seconds, one_core
from tests.benchmarks.real_data import real_data
from tests.benchmarks.rows import Row
from tests.core.paper import reference_data, sphere

#: A process of its own, so that its peak memory is that of one run.
DIGITS = """
import resource, sys, time, sweep
from sklearn.datasets import load_digits
from tests.benchmarks.leaping import one_core, runs

samples, width = map(int, sys.argv[1:])
x, digits = load_digits(return_X_y=True)
table = {"x": x, "y": 2.0 * (digits % 2) - 1, "preprocess": ["standardize", "unit"]}
grid = {"width": 1, "eta": 1, "seeds": 1}
spec = sweep.load_spec({"grid": grid, "datasets": {"digits": table | {"samples": samples}}})
with one_core():
    problem = spec.load_datasets()[0].problem(spec.setting)
    began = time.process_time()
    runs(problem, [width], 1, 0.3, "leap")
print(time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024e-9)
"""


def runs(problem, widths, seeds, eta, method):
    options = RunOptions(max_steps=DEFAULT_MAX_STEPS[method], method=method)
    for width in widths:
        for seed in range(seeds):
            descend(problem, draw_start(problem, width, seed), eta, options)


def seconds(data, widths, seeds, eta, method):
    """The mean CPU time of a run."""
    work = partial(runs, make_problem(*data), widths, seeds, eta, method)
    return cpu_seconds(work) / (len(widths) * seeds)


def beside_exact(name, data, widths, seeds, target):
    leaping, exact = (seconds(data, widths, seeds, 0.3, method) for method in ("leap", "exact"))
    return [
        Row(f"{name}: a run by leaps", leaping, "CPU s"),
        Row(f"{name}: exact ÷ leaps", exact / leaping, "×", target),
    ]


def digits(samples, width):
    command = [sys.executable, "-c", DIGITS, str(samples), str(width)]
    time, memory = map(float, subprocess.check_output(command, text=True).split())
    name = f"Digits, {samples:,} rows, width {width:,}"
    return [
        Row(f"{name}: a run", time, "CPU s", "< 120"),
        Row(f"{name}: peak", memory, "GB", "< 2"),
    ]


def measure(tiny=False):
    small = [16, 64] if tiny else [16, 32, 64, 128, 256, 512, 1024]
    seeds = 1 if tiny else 20
    with one_core():
        for eta, method in [(0.3, "exact"), (1e-6, "leap")]:  # compiles
            seconds(reference_data(), [16, 256], 2, eta, method)
        rows = beside_exact("16 × 8", reference_data(), small, seeds, "≥ 0.67")
        tiniest, usual = (
            seconds(reference_data(), small, seeds, eta, "leap") for eta in (1e-9, 1e-3)
        )
        rows.append(Row("16 × 8: a run by leaps at η = 1e-9", tiniest, "CPU s"))
        rows.append(Row("16 × 8: η = 1e-9 ÷ η = 1e-3", tiniest / usual, "×", "≤ 2"))
        if tiny:
            return rows
        rows += beside_exact("32 × 16", sphere(32, 16), small, seeds, "≥ 0.67")
        rows += beside_exact("Wine, 64 rows", real_data("wine", 64), small, 10, "≥ 0.67")
        rows += beside_exact("Wine, width 400", real_data("wine"), [400], seeds, "≥ 20")
        cancer = real_data("breast_cancer")
        rows += beside_exact("Breast cancer, width 4,096", cancer, [4096], 1, "≥ 100")
    return rows + digits(1797, 16384)
