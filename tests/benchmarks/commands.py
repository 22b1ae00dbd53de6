"""Every command, from a fresh interpreter, on the built-in study and on a million runs."""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

from tests.benchmarks.analysis import write_store
from tests.benchmarks.rows import Row

CELL = "--width 64 --eta 0.3 --seed 0"
ON_A_STORE = ("status", "threshold", "failures", "failed-seeds", "export --out runs.parquet")


def spec(width: list[int], seeds: int) -> str:
    grid = f"[grid]\nwidth = {json.dumps(width)}\neta = [0.3]\nepsilon = [0.1]\nseeds = {seeds}\n"
    return grid + '[datasets.sphere]\nkind = "sphere"\nsamples = 16\ndim = 8\n'


def measure(tiny: bool = False) -> list[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def timed(command: str, target: str = "", note: str = "") -> Row:
            began = time.perf_counter()
            arguments = [sys.executable, "-m", "sweep", *command.split()]
            subprocess.run(arguments, cwd=folder, check=True, capture_output=True)
            return Row(f"`sweep {command}`{note}", time.perf_counter() - began, "s", target)

        (folder / "cell.toml").write_text(spec([64], 1))
        (folder / "search.toml").write_text(spec([32, 48, 64, 96, 128, 192], 1 if tiny else 1000))
        timed("run cell.toml --store warm.zarr")  # This may have to compile.
        rows = [
            min((timed("--help", "< 0.3") for _ in range(5)), key=lambda row: row.value),
            timed("init"),
            timed("run cell.toml", "< 4", ", one cell"),
        ]
        # The commands below have their own tests, and each costs an interpreter's start.
        if tiny:
            return [*rows, timed("status cell.zarr")]
        with patch.dict(os.environ, NUMBA_CACHE_DIR=str(folder / "empty")):
            rows.append(timed("run --store first.zarr", "< 60", ", with compilation"))
        rows += [
            timed("plan"),
            timed("bounds"),
            timed("run"),
            timed("run", note=", with nothing missing"),
            timed("search search.toml"),
            *(timed(f"{command} builtin.zarr") for command in ON_A_STORE),
            timed(f"replay builtin.zarr {CELL}"),
            timed("merge builtin.zarr cell.zarr --out merged.zarr"),
            timed("figures builtin.zarr", "< 15"),
        ]
        write_store(folder / "million.zarr", seeds=5000)
        (folder / "runs.parquet").unlink()
        commands = (*ON_A_STORE, "export --out runs.csv")
        return rows + [timed(f"{command} million.zarr") for command in commands]
