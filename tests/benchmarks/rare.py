"""Splitting's CPU time against that of plain seeds, and its time for one in a billion."""

import time

import sweep
from sweep.analysis.inference import Inference
from tests.benchmarks.rows import Row
from tests.benchmarks.search import DATA, cpu_seconds

FACTOR = 4.0
SMALL = {"kind": "sphere", "samples": 4, "dim": 4}
REFERENCE = {"path": DATA}
#: For each probability, a cell that fails no more often: its data, width and η, then the target.
#: Plain seeds are charged only for that probability, and splitting for the cell as it is.
RATIOS = {3e-5: (SMALL, 160, 0.35, "≥ 10"), 1e-6: (SMALL, 228, 0.35, "≥ 100")}
BILLION = (REFERENCE, 350, 0.6)


def spec(data: dict, width: int, eta: float, seeds: int, epsilon: float = 1e-10) -> dict:
    grid = {"width": [width], "eta": [eta], "epsilon": [epsilon], "seeds": seeds}
    return {"grid": grid, "datasets": {"data": data}}


def timed(function, *arguments, **options):
    began = cpu_seconds()
    result = function(*arguments, progress=False, **options)
    return result, cpu_seconds() - began


def failures_needed() -> int:
    """For an interval within the factor, by the narrower, fixed-n method."""
    exact, runs = Inference.at(0.95, "fixed"), 10**6
    return next(k for k in range(1, 99) if exact.upper(k, runs) <= FACTOR * exact.lower(k, runs))


def against_seeds(probability: float, tiny: bool) -> list[Row]:
    """Splitting is charged for all of `sweep.rare`, and plain seeds for their runs alone."""
    data, width, eta, target = RATIOS[probability]
    width, seeds = (8, 20) if tiny else (width, 6000)
    _, few = timed(sweep.run, spec(data, width, eta, seeds // 6), workers=1)
    _, many = timed(sweep.run, spec(data, width, eta, seeds), workers=1)
    plain = (many - few) / (seeds - seeds // 6) * failures_needed() / probability
    found, seconds = timed(sweep.rare, spec(data, width, eta, seeds // 6), workers=1, factor=FACTOR)
    return [
        *described(f"A cell at or below {probability:g}", found, seconds),
        Row(
            f"  plain seeds' CPU time at {probability:g} ÷ splitting's",
            plain / seconds,
            "×",
            target,
        ),
    ]


def described(name: str, found, seconds: float) -> list[Row]:
    return [
        Row(f"{name}: estimate", found.estimate.item(), ""),
        Row("  upper ÷ lower", (found.upper / found.lower).item(), "×", f"≤ {FACTOR:g}"),
        Row("  runs", found.runs.item(), "runs"),
        Row("  CPU time", seconds, "s"),
    ]


def one_in_a_billion() -> list[Row]:
    began = time.perf_counter()
    found, seconds = timed(sweep.rare, spec(*BILLION, seeds=1000), workers=2, factor=FACTOR)
    wall = Row("  wall time on two workers", time.perf_counter() - began, "s", "≤ 600")
    return [*described("The reference data near 1e-9", found, seconds), wall]


def measure(tiny: bool = False) -> list[Row]:
    if tiny:
        return against_seeds(3e-5, tiny)
    sweep.run(spec(SMALL, 64, 0.35, 20), workers=1, progress=False)  # This may have to compile.
    return [*against_seeds(3e-5, tiny), *against_seeds(1e-6, tiny), *one_in_a_billion()]
