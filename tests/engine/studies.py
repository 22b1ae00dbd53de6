"""Small studies, and ways to disturb them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import xarray as xr

from sweep.core.deciding.verdict import Verdict

ROOT = Path(__file__).parents[2]


def study(**grid):
    return {
        "grid": {"width": [4, 32], "eta": [0.2, 0.5], "epsilon": [0.1], "seeds": 12} | grid,
        "train": {"max_steps": 6000},
        "datasets": {"ball": {"kind": "sphere", "samples": 4, "dim": 3}},
    }


def assert_same_runs(found, expected):
    """Every variable, bit for bit."""
    xr.testing.assert_equal(found.load(), expected.load())


def count(cube, verdict=Verdict.PENDING):
    return int(np.count_nonzero(cube.verdict.values == verdict))


def faulty(**faults):
    """The environment in which workers act out `tests.engine.faults`."""
    return {
        "DASK_DISTRIBUTED__WORKER__PRELOAD": "['tests.engine.faults']",
        "SWEEP_TEST_FAULTS": repr(faults),
    }


def _heed_signals():
    """Tests that run in the background or under nohup would pass on that they ignore these."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def python(*arguments, env=None, **options):
    return subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": str(ROOT)} | (env or {}),
        text=True,
        preexec_fn=_heed_signals,
        **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options,
    )
