"""`sweep init --data` and `sweep search`, with no editing, on five datasets of scikit-learn."""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

import sweep
from tests.benchmarks.rows import Row
from tests.core.paper import sphere

NAMES = ("wine", "breast_cancer", "iris", "diabetes", "digits")


def timed(folder, *arguments):
    """A command's output, its wall seconds, and the CPU seconds of all its processes."""
    began, before = time.perf_counter(), os.times()
    command = [sys.executable, "-m", "sweep", *arguments]
    result = subprocess.run(command, cwd=folder, check=True, capture_output=True, encoding="utf-8")
    after = os.times()
    cpu = sum(after[2:4]) - sum(before[2:4])
    return result.stdout, time.perf_counter() - began, cpu


def two_commands(folder, name, frame, *options):
    """`options` go to the search."""
    frame.to_csv(folder / f"{name}.csv", index=False)
    data = ("--data", f"{name}.csv", "--target", "target")
    said, init_seconds, _ = timed(folder, "init", f"{name}.toml", *data)
    amount, unit = re.search(r"take about ([\d.]+) (\w+)", said).groups()
    forecast = float(amount) * {"seconds": 1, "minutes": 60}[unit]
    _, seconds, cpu = timed(folder, "search", f"{name}.toml", *options)
    cube = sweep.open_cube(folder / f"{name}.zarr")
    found = sweep.smallest_width(cube)
    name = f"{name}, {int(cube.samples.item())} of {len(frame)} rows"
    return [
        Row(f"{name}: `sweep init`", init_seconds, "s", "< 30"),
        Row(f"{name}: `sweep search`", seconds, "s", "< 900"),
        Row(f"{name}: its CPU time", cpu, "s"),
        Row(f"{name}: the CPU time that init forecast", forecast, "s"),
        Row(f"{name}: the smallest width is above", found.above.item(), "", "> 0"),
        Row(f"{name}: and at most", found.upper.item(), "", "finite"),
    ]


def measure(tiny=False):
    with tempfile.TemporaryDirectory() as scratch:
        if tiny:
            x, y = sphere(4, 6)
            frame = pd.DataFrame(x).add_prefix("x").assign(target=y)
            return two_commands(Path(scratch), "tiny", frame, "--workers", "1", "--budget", "8")
        from sklearn import datasets

        frames = {name: getattr(datasets, f"load_{name}")(as_frame=True).frame for name in NAMES}
        return [row for pair in frames.items() for row in two_commands(Path(scratch), *pair)]
