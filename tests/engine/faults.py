"""Loaded into workers by Dask's `preload`: scripted runs misbehave."""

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
    if "run_seconds" in faults:
        _slow_down(faults["run_seconds"], faults.get("dies_at"))
    if "kills_at_setup" in faults:
        grid_batch.GridBatch.runs = lambda *arguments: os.kill(os.getpid(), signal.SIGKILL)
    if "version" in faults:
        installation.code_version = lambda: faults["version"]
    if "other_stream" in faults:
        np.random.default_rng = lambda seed: np.random.Generator(np.random.PCG64DXSM(seed))


def _slow_down(seconds, dies_at):
    """Each run first sleeps through a hundred steps, and may kill its worker at one of them."""
    from sweep.core import descend as module
    from sweep.core.options import RunProgress

    descend = module.descend

    def slow(*arguments, on_progress):
        for step in range(1, 101):
            time.sleep(seconds / 100)
            on_progress(RunProgress(step, step / 100))
            if step == dies_at:
                os.kill(os.getpid(), signal.SIGKILL)
        return descend(*arguments, on_progress=lambda progress: None)

    module.descend = slow
