"""`sweep plan` against the CPU time of every run, on studies that it was not tuned on."""

import time

import numpy as np

import sweep
from sweep.core.threads import one_blas_thread
from sweep.engine.grid_batch import GridBatch
from sweep.engine.loading import load_with_data
from tests.benchmarks.real_data import real_table
from tests.benchmarks.rows import Row


def sphere(samples, dim):
    return {"kind": "sphere", "samples": samples, "dim": dim, "seed": 11}


def study(table, width, eta, seeds, **train):
    grid = {"width": width, "eta": eta, "seeds": seeds}
    return {"grid": grid, "train": {"eta_unit": "stability", **train}, "datasets": {"d": table}}


FIT = {"success": {"kind": "fit", "tolerance": 1e-5, "steps": 15_000}}
STUDIES = {
    "16 rows": study(sphere(16, 8), [8, 32, 128, 1024, 8192], [0.1, 0.5, 1.2], 100),
    "32 rows, a small η": study(sphere(32, 10), [32, 256, 2048], [0.003], 15),
    "48 rows, to the end": study(sphere(48, 16), [24, 200, 3000], [0.3, 0.9], 12, stop_early=False),
    "64 rows, very wide": study(real_table("wine", 64), [20_000, 150_000], [0.4], 3),
    "100 rows, a fit": study(real_table("breast_cancer", 100), [30, 300, 3000], [0.4], 15) | FIT,
    "178 rows": study(real_table("wine"), [64, 512, 4096], [0.6], 3),
    "300 rows, wide": study(real_table("breast_cancer", 300), [20_000], [0.7], 1),
    "569 rows, narrow": study(real_table("breast_cancer"), [32, 128], [0.6], 1),
    "20 rows, leaps": study(sphere(20, 7), [16, 128, 4096], [1e-4, 0.3], 50, method="leap"),
    "178 rows, leaps": study(
        real_table("wine"), [100, 1000, 10_000], [0.01, 0.4], 4, method="leap"
    ),
    "350 rows, leaps": study(sphere(350, 24), [200, 2000, 16_000], [0.3], 2, method="leap"),
    "569 rows, leaps": study(
        real_table("breast_cancer"), [300, 3000, 12_000], [0.4], 2, method="leap"
    ),
}


def true_seconds(spec):
    """The CPU time of the study's runs, computed as a worker does."""
    loaded = load_with_data(spec)
    grid, problem = loaded.spec.grid, loaded.problems["d"]
    axes = np.meshgrid(grid.width, grid.seeds, loaded.etas(problem), indexing="ij")
    widths, seeds, etas = (axis.ravel() for axis in axes)
    batch = GridBatch(
        widths=widths,
        etas=etas,
        seeds=seeds,
        trains=np.ones(len(etas), bool),
        with_events=etas == etas[0],
        epsilon=np.array(grid.epsilon),
        options=loaded.spec.options,
    )
    with one_blas_thread():
        began = time.process_time()
        for run in batch.runs(problem):
            run(lambda progress: None)
        return time.process_time() - began


def measure(tiny: bool = False) -> list[Row]:
    small = study(sphere(12, 6), [64], [0.3], 2)
    for method in ("exact", "leap"):  # These may have to compile.
        true_seconds(study(sphere(12, 6), [64, 1000], [0.003], 2, method=method))
    rows = []
    for name, spec in ({"12 rows": small} if tiny else STUDIES).items():
        began = time.process_time()
        forecast = sweep.plan(spec)
        seconds, truth = time.process_time() - began, true_seconds(spec)
        rows += [
            Row(f"{name}: all runs", truth, "s"),
            Row("  the plan's estimate ÷ that", forecast.cpu_seconds / truth, "×", "0.5 to 2"),
            Row("  the plan's own CPU time", seconds, "s", "< 20"),
        ]
    return rows
