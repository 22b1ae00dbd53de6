"""The engine and the store under very many real runs, each as small as a run can be."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

import sweep
from sweep.engine import backlog
from tests.benchmarks.rows import Row

#: A fresh driver, so that its start-up and its peak memory are its own.
DRIVER = """
import json, resource, sys, sweep

def stop_at_first(progress):
    if progress.done and sys.argv[3] == "first":
        raise KeyboardInterrupt

try:
    cube = sweep.run(json.loads(sys.argv[1]), sys.argv[2], workers=2, progress=stop_at_first)
    assert cube.verdict.isin([1, 2, 3]).all()
except KeyboardInterrupt:
    pass
usage = resource.getrusage(resource.RUSAGE_SELF)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), usage.ru_utime + usage.ru_stime)
"""

#: Workers then descend once for each η and repeat that outcome, which leaves the engine's own cost.
STAND_IN = """
from sweep.core import descend as descent

def repeat(problem, start, eta, plan, descend=descent.descend, known={}, **callbacks):
    return known.get(eta) or known.setdefault(eta, descend(problem, start, eta, plan))

descent.descend = repeat
"""

#: A run on small data, at a width near the transition.
TYPICAL_RUN_SECONDS = 0.01


def trivial(seeds: int) -> dict:
    """A hundred cells of two samples and one step."""
    return {
        "grid": {
            "width": list(range(1, 11)),
            "eta": [n / 100 for n in range(1, 11)],
            "seeds": seeds,
        },
        "train": {"max_steps": 1},
        "datasets": {"pair": {"kind": "sphere", "samples": 2, "dim": 2}},
    }


def drive(spec: dict, store: Path, until: str = "end") -> tuple[float, float, float]:
    """The wall time of a whole process, and its driver's peak memory and CPU time."""
    began = time.perf_counter()
    printed = subprocess.check_output(
        [sys.executable, "-c", DRIVER, json.dumps(spec), store, until]
    )
    return time.perf_counter() - began, *map(float, printed.split())


def driver_seconds_per_batch(seeds: int) -> float:
    """The CPU time of the driver and its scheduler, when each batch holds one run."""
    clock = {}

    def note(progress):
        if progress.done:
            clock[progress.done] = time.process_time()

    with patch.object(backlog, "MOST_RUNS", 1):
        sweep.run(trivial(seeds), workers=2, progress=note)
    return (clock[max(clock)] - clock[min(clock)]) / (max(clock) - min(clock))


def measure(tiny: bool = False) -> list[Row]:
    seeds = 2 if tiny else 10_000
    runs = 100 * seeds
    per_batch = driver_seconds_per_batch(1 if tiny else 10)  # This also compiles.
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "million")
        seconds, memory, driver_seconds = drive(trivial(seeds), store)
        files = sum(path.is_file() for path in store.rglob("*"))
        again, *_ = drive(trivial(seeds), store)
        with patch.dict(os.environ, DASK_DISTRIBUTED__WORKER__PRELOAD=repr([STAND_IN])):
            bare, *_ = drive(trivial(seeds), Path(folder, "bare"))
        first, *_ = drive(trivial(10 * seeds), Path(folder, "large"), until="first")
    per_run = driver_seconds / runs
    fed = (1 - per_batch / backlog.SECONDS_PER_THREAD) * TYPICAL_RUN_SECONDS / per_run
    return [
        Row(f"{runs:,} one-step runs into the store", runs / seconds, "runs/s", "≥ 10,000"),
        Row("  the driver's peak memory", memory / 1e6, "MB", "< 1,000"),
        Row("  files in the store", files, "files", "< 20,000"),
        Row("  the finished study again", again, "s", "< 10"),
        Row("  with a stand-in for the descent", runs / bare, "runs/s", "≥ 10,000"),
        Row(f"First result of {10 * runs:,} cells, and exit", first, "s", "< 10"),
        Row("Driver's CPU time per batch", per_batch * 1e3, "ms"),
        Row("Driver's CPU time per run", per_run * 1e6, "µs"),
        Row("Workers that one driver feeds with 10 ms runs", fed, "workers", "≥ 1,000"),
    ]
