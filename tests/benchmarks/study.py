"""A whole `sweep run` beside JAX with perfect early stopping, and the share of runs proved."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import sweep
from sweep.core.deciding.descent import Descent
from sweep.core.model.start import draw_start
from sweep.core.options import FLOOR
from sweep.cube import read_problem
from tests.benchmarks.peer import jax_step_seconds, numpy_step_seconds, one_core
from tests.benchmarks.rows import Row

SPEC = """
[grid]
width = {widths}
eta = [0.3]
epsilon = [0.1]
seeds = {seeds}

[datasets.sphere]
kind = "sphere"
samples = {samples}
dim = {dim}
"""
#: The samples and the dimension.
SHAPES = [(32, 16), (28, 14), (48, 20)]
#: Of the runs that sweep ends before the floor, so many of each width are followed on to it.
FOLLOWED = 100


def command_seconds(folder, name, **grid):
    """The processor time of `sweep run` and all its workers, and the cube that it made."""
    spec, store = Path(folder, f"{name}.toml"), Path(folder, f"{name}.zarr")
    spec.write_text(SPEC.format(**grid))
    before = os.times()
    command = [sys.executable, "-m", "sweep", "run", spec, "--store", store]
    subprocess.run(command, check=True, capture_output=True)
    after = os.times()
    seconds = after.children_user + after.children_system
    seconds -= before.children_user + before.children_system
    return seconds, sweep.open_cube(store).squeeze(["dataset", "eta"], drop=False)


def steps_to_the_floor(problem, runs):
    """The steps that the runs of one width take to a violation or the floor."""
    early = np.isin(runs.stop_reason, [sweep.StopReason.PROVED, sweep.StopReason.FAST_TAIL])
    followed = []
    for seed in np.flatnonzero(early)[:FOLLOWED]:
        descent = Descent(problem, draw_start(problem, int(runs.width), seed), 0.3)
        descent.fall(FLOOR * descent.history.initial, until=10**7)
        followed.append(descent.history.steps)
    return runs.steps.values[~early].sum() + early.sum() * np.mean(followed or [0])


def measure_shape(samples, dim, widths, seeds):
    with tempfile.TemporaryDirectory() as folder:
        command_seconds(folder, "compiled", widths=[256], seeds=1, samples=samples, dim=dim)
        ours, cube = command_seconds(
            folder, "study", widths=widths, seeds=seeds, samples=samples, dim=dim
        )
        problem = read_problem(sweep.open_cube(Path(folder, "study.zarr")), "sphere")
        runs = cube[["steps", "stop_reason", "verdict"]].load()

    jax = plain = 0
    shares = []
    with one_core():
        for width in widths:
            cell = runs.sel(width=width)
            steps = steps_to_the_floor(problem, cell)
            jax += steps * jax_step_seconds(samples, dim, width)
            plain += steps * numpy_step_seconds(problem.x, problem.y, width)
            holding = int((cell.verdict == sweep.Verdict.HOLDS).sum())
            proved = int((cell.stop_reason == sweep.StopReason.PROVED).sum())
            name = f"  proved, of {holding} holding runs at width {width}"
            shares.append(Row(name, 100 * proved / max(holding, 1), "%"))
    return [
        Row(f"sweep run on {samples} × {dim} data", ours, "CPU s"),
        Row("  JAX ÷ sweep", jax / ours, "×", "≥ 50"),
        Row("  NumPy loop ÷ sweep", plain / ours, "×"),
        *shares,
    ]


def measure(tiny=False):
    if tiny:
        return measure_shape(*SHAPES[0], widths=[256], seeds=2)
    widths = [2**power for power in range(4, 13)]
    return [row for shape in SHAPES for row in measure_shape(*shape, widths, seeds=1000)]
