"""The analyses of a million-run store, and the search policy on simulated runs."""

import tempfile
import time
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np

import sweep
from sweep.analysis.accessor import ANALYSES
from sweep.analysis.adaptive import Goal
from tests.analysis import searches
from tests.benchmarks.rows import Row
from tests.cube.studies import SPHERE, made_up_events, made_up_runs, opened, study

MAIN = ("failure_probability", "smallest_width")


def write_store(store: Path, seeds: int) -> None:
    """Two datasets, 25 widths and four η, with curves up to the default `max_steps`."""
    datasets = {"small": SPHERE, "large": SPHERE | {"samples": 8}}
    grid = {"width": searches.WIDTHS.tolist(), "eta": [0.05, 0.1, 0.2, 0.4], "seeds": seeds}
    spec = study({"max_steps": 10**7}, datasets=datasets, epsilon=[0.02, 0.1], **grid)
    eta, seed = (axis.ravel() for axis in np.meshgrid(grid["eta"], np.arange(seeds)))
    with opened(store, spec) as writer:
        for name in datasets:
            for width in grid["width"]:
                runs = made_up_runs(name, width, eta, seed, writer.options)
                writer.write_runs(name, width, eta, seed, runs)
                events = made_up_events(width, np.arange(seeds), writer.epsilon)
                writer.write_events(name, width, np.arange(seeds), events)


def analysis_rows(store: Path, traced: list[str]) -> list[Row]:
    calls = {name: getattr(sweep, name) for name in ANALYSES}
    del calls["smallest_width_quantiles"]  # It needs a family of draws: see the topic `draws`.
    for name in ("diagnostic_quantiles", "width_slopes"):
        calls[name] = partial(calls[name], names="distance_g_initial")
    calls["smallest_width at another rate"] = partial(sweep.smallest_width, rate=0.5)
    rows = []
    for name, call in calls.items():
        cube, main = sweep.open_cube(store), name.startswith(MAIN)
        began = time.perf_counter()
        call(cube)
        rows.append(Row(f"Million runs: {name}", time.perf_counter() - began, "s", "< 2" * main))
        if name in traced:
            tracemalloc.start()
            call(sweep.open_cube(store))
            peak = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
            rows.append(Row(f"Million runs: {name}, peak allocation", peak, "MB", "< 1,000"))
    return rows


def search_rows(count: int) -> list[Row]:
    """A run is charged 3 ms + 0.01 ms × width, and fails as on the reference data."""
    widths, epsilon, cost = searches.WIDTHS, searches.EPSILON, 3 + 0.01 * searches.WIDTHS
    truth = searches.draw(searches.reference_curve(), count, 10_000, np.random.default_rng(0))
    step, _ = searches.simulate(truth, widths, epsilon, Goal())
    rows = []
    for interval, grid in (("anytime", "same tests"), ("fixed", "fixed-n tests, n from hindsight")):
        seeds = sum(
            searches.uniform_seeds(runs[:, 0], widths, epsilon, lower, upper, interval)
            for runs, lower, upper in zip(truth, step.lower, step.upper, strict=True)
        )
        ratio = (step.wanted[..., 0] @ cost).sum() / (seeds * cost.sum())
        rows.append(Row(f"Simulated search against a uniform grid ({grid})", ratio, "×", "≤ 0.25"))
    return rows


def measure(tiny: bool = False) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store")
        write_store(store, seeds=2 if tiny else 5000)
        rows = analysis_rows(store, [*MAIN] if tiny else [*MAIN, "loss_quantiles"])
    return rows + search_rows(1 if tiny else 200)
