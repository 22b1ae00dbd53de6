"""A search against the smallest uniform grid that brackets the width as narrowly."""

import os
import tempfile
from pathlib import Path

import numpy as np

import sweep
from tests.benchmarks.rows import Row

DATA = Path(__file__).parents[1] / "reference" / "sphere-16x8.csv"
FACTOR = 1.5


def reference(seeds: int, tiny: bool) -> dict:
    return {
        "grid": {
            "width": {"start": 16, "stop": 1024, "count": 4 if tiny else 25},
            "eta": [0.3],
            "epsilon": [0.5] if tiny else [0.1, 0.02],
            "seeds": seeds,
        },
        "datasets": {"sphere": {"path": DATA}},
    }


def cpu_seconds() -> float:
    """Of this process and its finished workers."""
    return sum(os.times()[:4])


def spread(cube) -> np.ndarray:
    answer = sweep.smallest_width(cube)
    return (answer.upper / answer.lower).values


def measure(tiny: bool = False) -> list[Row]:
    sweep.run(reference(1, tiny), workers=1, progress=False)  # This may have to compile.
    began = cpu_seconds()
    searched = sweep.search(reference(20 if tiny else 20_000, tiny), progress=False, factor=FACTOR)
    search_seconds = cpu_seconds() - began
    goal = np.fmax(spread(searched), FACTOR) if tiny else spread(searched)

    # The grid grows until it is as narrow. It is then charged only for the fewest seeds that are,
    # and credited with fixed-n tests, though nobody could have known that number beforehand.
    seeds, seconds, fewest = 0, 0.0, None
    with tempfile.TemporaryDirectory() as folder:
        while fewest is None:
            tried, seeds = seeds, seeds + (20 if tiny else 500)
            began = cpu_seconds()
            cube = sweep.run(reference(seeds, tiny), Path(folder, "grid"), progress=False)
            seconds += cpu_seconds() - began
            cube = cube[["verdict", "rate_low", "rate_high"]].load()
            counts = range(tried + 10, seeds + 1, 10)
            fewest = next(
                (n for n in counts if (spread(cube.isel(seed=slice(n))) <= goal).all()), None
            )
    grid_seconds = seconds * fewest / seeds
    return [
        Row("Search: runs", int((searched.verdict > 0).sum()), "runs"),
        Row("Smallest uniform grid as narrow: runs", fewest * cube.sizes["width"], "runs"),
        Row("Search's CPU time against that grid's", search_seconds / grid_seconds, "×", "≤ 0.25"),
    ]
