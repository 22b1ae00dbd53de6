"""`sweep figures` on the built-in study and on its runs repeated to a million, and its replays."""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sweep
from sweep.cube.variables import EVENTS, MEASURED, VERDICT
from sweep.engine.full_runs import full_runs
from sweep.spec import builtin_spec
from tests.benchmarks.rows import Row
from tests.cube.studies import opened


def with_grid(**changes):
    spec = builtin_spec().model_dump(mode="json")
    return sweep.load_spec(spec | {"grid": spec["grid"] | changes})


def repeat(cube, store, runs):
    """Made-up values would compress, sort and draw unlike real ones."""
    cube = cube.load()
    seeds = np.arange(math.ceil(runs / cube.verdict.isel(seed=0).size))
    with opened(store, with_grid(seeds=len(seeds))) as writer:
        [name] = cube.dataset.values.tolist()
        for width in cube.width.values:
            part = cube.sel(dataset=name, width=width).isel(seed=seeds % cube.sizes["seed"])
            for eta in cube.eta.values:
                values = {
                    each.name: part[each.name].sel(eta=eta).values for each in (*MEASURED, VERDICT)
                }
                writer.write_runs(name, width, eta, seeds, values)
            events = np.stack([part[each.name] for each in EVENTS[:-1]], axis=-1)
            writer.write_events(name, width, seeds, events)


def seconds_to_draw(store):
    command = [sys.executable, "-m", "sweep", "figures", store, "--out", f"{store}-figures"]
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - began


def seconds_to_replay(cube):
    """The full runs at the middle η. The code is loaded first, by one run at another η."""
    first, middle, _ = cube.eta.values.tolist()
    full_runs(cube, first, seeds=1, widths=[cube.width.values[-1]])
    began = time.perf_counter()
    full_runs(cube, middle)
    return time.perf_counter() - began


def measure(tiny=False):
    with tempfile.TemporaryDirectory() as folder:
        small, large = Path(folder, "small"), Path(folder, "large")
        began = time.perf_counter()
        spec = with_grid(seeds=1) if tiny else builtin_spec()
        cube = sweep.run(spec, small, workers=1, progress=False)
        study = time.perf_counter() - began
        share = seconds_to_replay(cube) / study
        repeat(cube, large, 50 if tiny else 10**6)
        rows = [
            Row("Replays, over the built-in study on one worker", share, "×", "≤ 0.1"),
            Row("All figures of a million runs", seconds_to_draw(large), "s", "< 60"),
        ]
        if not tiny:
            rows += [Row("All figures of the built-in study", seconds_to_draw(small), "s", "< 15")]
    return rows
