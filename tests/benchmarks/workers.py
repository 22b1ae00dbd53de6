"""How a study's time follows its workers and its seeds, and what Dask adds to it."""

import json
import os
import subprocess
import sys
import time
from unittest.mock import patch

import sweep
from sweep.engine.grid_runs import GridRuns
from tests.benchmarks.rows import Row


def sphere(width: list[int], eta: list[float], seeds: int) -> dict:
    return {
        "grid": {"width": width, "eta": eta, "seeds": seeds},
        "datasets": {"sphere": {"kind": "sphere", "samples": 32, "dim": 16}},
    }


def timed(spec: dict, workers: int) -> tuple[float, float, float]:
    """A study's wall time, its CPU time in all processes, and the time inside its runs."""
    record, inside = GridRuns.record, []

    def counting(work, runs, results):
        inside.append(results.seconds.sum())
        record(work, runs, results)

    began, cpu = time.perf_counter(), sum(os.times()[:4])
    with patch.object(GridRuns, "record", counting):
        sweep.run(spec, workers=workers, progress=False)
    return time.perf_counter() - began, sum(os.times()[:4]) - cpu, sum(inside)


def one_cell_seconds() -> float:
    code = f"import sweep; sweep.run({json.dumps(sphere([64], [0.3], 1))})"
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", code], check=True)
    return time.perf_counter() - began


def measure(tiny: bool = False) -> list[Row]:
    widths, seeds = ([16], 1) if tiny else ([16, 64, 256, 1024, 4096], 60)
    timed(sphere([16, 4096], [0.3], 1), workers=1)  # This may have to compile.
    few, *_ = timed(sphere(widths, [0.3], seeds), workers=2)
    two, cpu, inside = timed(sphere(widths, [0.3], 10 * seeds), workers=2)
    one, *_ = timed(sphere(widths, [0.3], 10 * seeds), workers=1)
    uneven = sphere([16, 32, 64, 128 if tiny else 2**17], [0.3, 1e6], 1 if tiny else 12)
    wall, _, busy = timed(uneven, workers=2)
    return [
        Row("A one-cell study, from a fresh interpreter", one_cell_seconds(), "s", "< 4"),
        Row("Two workers against one", one / two, "×", "≥ 1.8"),
        Row("Ten times the seeds", two / few, "× the time", "≤ 10.5"),
        Row("CPU time outside the runs, start-up included", 100 * (1 - inside / cpu), "%"),
        Row("Workers' time in runs, when a few are long", 100 * busy / (2 * wall), "%"),
    ]
