"""Many draws of the data beside as many runs on one of them, and datasets of mixed sizes."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import NamedTuple

import sweep
from tests.benchmarks.rows import Row

STUDY = Path(__file__).parents[2] / "pipelines" / "draws.toml"
DRIVER = """
import json, resource, sys
import sweep
from sweep.tables.answer import answer

answer(sweep.run(json.loads(sys.argv[1]), sys.argv[2], workers=1, progress=False))
with open("/proc/self/status") as status:
    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
print(peak / 1000, sum(resource.getrusage(resource.RUSAGE_SELF)[:2]))
"""


class Cost(NamedTuple):
    seconds: float  #: of the processor, in the driver and its worker
    driver_seconds: float
    driver_megabytes: float


def cost_of(spec, store):
    """Run a study and word its answer, from a fresh interpreter."""
    before = os.times()
    command = [sys.executable, "-c", DRIVER, json.dumps(spec), store]
    megabytes, seconds = map(float, subprocess.check_output(command).split())
    after = os.times()
    return Cost(sum(after[2:4]) - sum(before[2:4]), seconds, megabytes)


def many_draws(folder, tiny=False):
    spec = tomllib.loads(STUDY.read_text("utf-8"))
    [(name, table)] = spec["datasets"].items()
    if tiny:
        spec["grid"] |= {"width": [64], "seeds": 2}
        table["seed"]["count"] = 2
    draws, seeds = table["seed"]["count"], spec["grid"]["seeds"]
    sweep.train([[1, 0], [1, 1]], [1, -1], width=256)  # Compiles.
    family = cost_of(spec, Path(folder, "draws.zarr"))

    # The dataset of like difficulty is the draw whose runs took nearest to the mean of the steps.
    steps = sweep.open_cube(Path(folder, "draws.zarr")).steps.mean(["width", "eta", "seed"])
    typical = abs(steps - steps.mean()).idxmin().item()
    table["seed"] = int(typical.removeprefix(f"{name}-seed"))
    spec["grid"]["seeds"] = draws * seeds
    single = cost_of(spec, Path(folder, "single.zarr"))
    single_steps = sweep.open_cube(Path(folder, "single.zarr")).steps.mean().item()
    return [
        Row(
            f"{draws} draws × {len(spec['grid']['width'])} widths × {seeds} seeds",
            family.seconds,
            "CPU s",
        ),
        Row("of which in the driver", family.driver_seconds, "CPU s"),
        Row(f"÷ as many runs on {typical}", family.seconds / single.seconds, "×", "≤ 1.5"),
        Row("steps of the draws ÷ those on that one", steps.mean().item() / single_steps, "×"),
        Row("the driver's peak memory", family.driver_megabytes, "MB", "≤ 1,000"),
    ]


def mixed_sizes(folder, tiny=False):
    sphere = {"kind": "sphere", "samples": 4}
    spec = {
        "grid": {"width": [8], "eta": [0.1], "seeds": 1},
        "train": {"max_steps": 10},
        "datasets": {
            "tall": sphere | {"samples": 30 if tiny else 300, "dim": 10},
            "wide": sphere | {"dim": 20_000},
            "tiny": sphere | {"dim": 3, "seed": {"start": 0, "count": 2 if tiny else 200}},
        },
    }
    cost = cost_of(spec, store := Path(folder, "mixed.zarr"))
    stored = sum(path.stat().st_size for path in store.rglob("*") if path.is_file())
    return [
        Row("300 × 10, 4 × 20,000 and 200 tiny sets: the driver", cost.driver_megabytes, "MB"),
        Row("their store", stored / 1e6, "MB"),
        Row("their store by `sweep plan`", sweep.plan(spec, store).store_bytes / 1e6, "MB"),
    ]


def measure(tiny=False):
    with tempfile.TemporaryDirectory() as folder:
        return [*many_draws(folder, tiny), *mixed_sizes(folder, tiny)]
