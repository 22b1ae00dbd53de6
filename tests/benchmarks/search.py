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


def fewest_seeds(cube, goal: np.ndarray, adaptive: bool) -> int | None:
    """The fewest of a grid's seeds, in tens, whose brackets are as narrow as the goal."""
    cube = (
        cube[["verdict", "rate_low", "rate_high", "epsilon"]]
        .load()
        .assign_coords(adaptive=adaptive)
    )
    counts = range(10, cube.sizes["seed"] + 1, 10)
    return next((n for n in counts if (spread(cube.isel(seed=slice(n))) <= goal).all()), None)


def measure(tiny: bool = False) -> list[Row]:
    sweep.run(reference(1, tiny), workers=1, progress=False)  # This may have to compile.
    began = cpu_seconds()
    sweep.run(reference(1, tiny), progress=False)
    start_up = cpu_seconds() - began

    began = cpu_seconds()
    searched = sweep.search(reference(20 if tiny else 20_000, tiny), progress=False, factor=FACTOR)
    search_seconds = cpu_seconds() - began
    goal = spread(searched)

    # The grid grows until it is as narrow, and is charged only for the fewest seeds that are.
    seeds, seconds, same_tests = 0, 0.0, None
    with tempfile.TemporaryDirectory() as folder:
        while same_tests is None:
            seeds += 20 if tiny else 200
            began = cpu_seconds()
            cube = sweep.run(reference(seeds, tiny), Path(folder, "grid"), progress=False)
            seconds += cpu_seconds() - began - start_up
            same_tests = fewest_seeds(cube, goal, adaptive=True)
        # Fixed-n tests are sharper, but only for someone who knew their number of seeds beforehand.
        fixed_n = fewest_seeds(cube, goal, adaptive=False) or same_tests
    ratios = [search_seconds / (start_up + seconds * n / seeds) for n in (fixed_n, same_tests)]
    return [
        Row("Search: runs", int((searched.verdict > 0).sum()), "runs"),
        Row("Smallest uniform grid as narrow: runs", fixed_n * cube.sizes["width"], "runs"),
        Row("Search's CPU time against that grid's", ratios[0], "×", "≤ 0.25"),
        Row("  against a grid with the search's own tests", ratios[1], "×", "≤ 0.25"),
    ]
