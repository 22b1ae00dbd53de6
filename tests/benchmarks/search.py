"""A search against the smallest uniform grid that answers as well."""

import os
import tempfile
from pathlib import Path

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


def the_same(found, goal) -> bool:
    """Whether each bracket lies within the goal's."""
    return bool(((found.lower >= goal.lower) & (found.upper <= goal.upper)).all())


def as_narrow(found, goal) -> bool:
    """Whether each bracket is as narrow as the goal's, wherever it lies."""
    return bool((found.upper / found.lower <= goal.upper / goal.lower).all())


def fewest_seeds(cube, matches, goal, interval) -> int | None:
    """The fewest of a grid's seeds, in tens, whose brackets match the goal."""
    cube = cube[["verdict", "epsilon"]].load()
    for seeds in range(10, cube.sizes["seed"] + 1, 10):
        if matches(sweep.smallest_width(cube.isel(seed=slice(seeds)), interval=interval), goal):
            return seeds
    return None


def measure(tiny: bool = False) -> list[Row]:
    sweep.run(reference(1, tiny), workers=1, progress=False)  # This may have to compile.
    began = cpu_seconds()
    sweep.run(reference(1, tiny), progress=False)
    start_up = cpu_seconds() - began

    began = cpu_seconds()
    searched = sweep.search(reference(20 if tiny else 20_000, tiny), progress=False, factor=FACTOR)
    search_seconds = cpu_seconds() - began
    goal = sweep.smallest_width(searched)

    # The grid grows until it matches, and is charged only for the fewest seeds that do.
    seeds, seconds, same = 0, 0.0, None
    with tempfile.TemporaryDirectory() as folder:
        while same is None:
            seeds += 20 if tiny else 400
            began = cpu_seconds()
            cube = sweep.run(reference(seeds, tiny), Path(folder, "grid"), progress=False)
            seconds += cpu_seconds() - began - start_up
            same = fewest_seeds(cube, the_same, goal, "anytime")
        # Fixed-n tests are sharper, but only for someone who knew their number of seeds beforehand.
        grids = {
            "the same brackets, by the same tests": same,
            "the same brackets, by fixed-n tests": fewest_seeds(cube, the_same, goal, "fixed"),
            "any brackets as narrow, by fixed-n tests": fewest_seeds(
                cube, as_narrow, goal, "fixed"
            ),
        }
    rows = [Row("Search: runs", int((searched.verdict > 0).sum()), "runs")]
    for name, needed in grids.items():
        ratio = search_seconds / (start_up + seconds * needed / seeds)
        rows += [
            Row(f"Smallest uniform grid with {name}", needed * cube.sizes["width"], "runs"),
            Row("  the search's CPU time against that grid's", ratio, "×", "≤ 0.25"),
        ]
    return rows
