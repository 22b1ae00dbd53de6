"""Long runs on workers that are stopped at random, and how soon a stopped study lets go of them."""

import os
import random
import signal
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import psutil

import sweep
from sweep.engine.clusters import ClusterChoice
from tests.benchmarks.rows import Row

WORKERS = 4
SECONDS_BETWEEN_STOPS = 5

#: Each worker notes the times at which it enters and leaves a descent, in a file named by its id.
NOTE_TIMES = """
import os, time
from sweep.core import descend as module

def noted(*arguments, descend=module.descend, **options):
    with open(os.path.join({folder!r}, str(os.getpid())), "a", buffering=1) as file:
        print(time.time(), file=file)
        outcome = descend(*arguments, **options)
        print(time.time(), file=file)
    return outcome

def dask_setup(worker):
    module.descend = noted
"""


def long_runs(steps: int, seeds: int) -> dict:
    return {
        "grid": {"width": [64], "eta": [1e-12], "seeds": seeds},
        "train": {"max_steps": steps},
        "datasets": {"sphere": {"kind": "sphere", "samples": 16, "dim": 8}},
    }


def disturbed(spec: dict, workers: int) -> tuple[object, int, float]:
    """The cube, the number of workers stopped, and the share of workers' lives spent in runs."""
    rng, others = random.Random(0), set(psutil.Process().children())
    born, died = {}, {}
    due = time.time() + SECONDS_BETWEEN_STOPS

    def stop_one(progress):
        nonlocal due
        for child in set(psutil.Process().children()) - others:
            born.setdefault(child.pid, time.time())
        if time.time() > due and (alive := sorted(born.keys() - died.keys())):
            died[victim := rng.choice(alive)] = time.time()
            os.kill(victim, rng.choice([signal.SIGTERM, signal.SIGKILL]))
            due = time.time() + SECONDS_BETWEEN_STOPS * rng.uniform(0.5, 1.5)

    with tempfile.TemporaryDirectory() as folder:
        preload = repr([NOTE_TIMES.format(folder=folder)])
        with patch.dict(os.environ, DASK_DISTRIBUTED__WORKER__PRELOAD=preload):
            cube = sweep.run(spec, workers=workers, progress=stop_one)
        ends = dict.fromkeys(born, time.time()) | died
        busy = 0.0
        for file in Path(folder).iterdir():
            end = ends[int(file.name)]
            times = [min(float(line), end) for line in file.read_text().split()] + [end]
            busy += sum(
                left - entered for entered, left in zip(times[::2], times[1::2], strict=False)
            )
    return cube, len(died), busy / sum(ends[pid] - born[pid] for pid in born)


def seconds_to_free(workers: int) -> float:
    def stop_when_all_run(progress):
        if progress.long_runs and progress.long_runs.runs == workers:
            stopped.append(time.perf_counter())
            raise KeyboardInterrupt

    stopped = []
    with ClusterChoice(workers=workers).connect(workers, run_bytes=0) as pool:
        pool.client.wait_for_workers(workers)
        with suppress(KeyboardInterrupt):
            sweep.run(long_runs(10**12, 8), client=pool.client, progress=stop_when_all_run)
        while any(pool.client.run(lambda dask_worker: len(dask_worker.active_threads)).values()):
            time.sleep(0.01)
        return time.perf_counter() - stopped[0]


def measure(tiny: bool = False) -> list[Row]:
    spec, workers = (long_runs(10, 1), 1) if tiny else (long_runs(2 * 10**7, 64), WORKERS)
    expected = sweep.run(spec, workers=workers, progress=False)  # This may have to compile.
    cube, stops, busy = disturbed(spec, workers)
    assert cube.load().equals(expected.load())
    return [
        Row(f"Workers' lives spent in runs, with {stops} stopped", 100 * busy, "%", "≥ 80"),
        Row("From a study's stop until its workers are free", seconds_to_free(workers), "s", "< 5"),
    ]
