"""Loaded into workers by Dask's `preload`: the start of a scripted (width, seed) misbehaves."""

import ast
import os
import signal
import time
from pathlib import Path


def dask_setup(worker):
    import numpy as np

    from sweep.engine import grid_batch, installation

    faults = ast.literal_eval(os.environ["SWEEP_TEST_FAULTS"])
    draw_start = grid_batch.draw_start

    def scripted(problem, width, seed):
        time.sleep(faults.get("delay", 0))
        if (width, seed) == faults.get("raises"):
            raise ArithmeticError("scripted")
        if (width, seed) == faults.get("kills"):
            os.kill(os.getpid(), signal.SIGKILL)
        if (width, seed) == faults.get("kills_once") and not Path(faults["mark"]).exists():
            Path(faults["mark"]).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        while (width, seed) == faults.get("hangs"):
            time.sleep(1)
        return draw_start(problem, width, seed)

    grid_batch.draw_start = scripted
    if "version" in faults:
        installation.code_version = lambda: faults["version"]
    if "other_stream" in faults:
        np.random.default_rng = lambda seed: np.random.Generator(np.random.PCG64DXSM(seed))
