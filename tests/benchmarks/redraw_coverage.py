"""How often a redrawn dataset's intervals cover a probability that is found without `redraw`."""

import numpy as np

import sweep
from sweep.core.descend import descend
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from tests.benchmarks.rows import Row

SAMPLES, DIM, ETA, SEEDS = 3, 6, 0.5, 40
WIDTHS, EPSILON = [4, 32], 0.3


def failure_probability(width, runs):
    """On data and starts from a generator of its own."""
    rng, failures = np.random.default_rng(width), 0
    for _ in range(runs):
        x = rng.standard_normal((SAMPLES, DIM))
        problem = make_problem(x / np.linalg.norm(x, axis=1)[:, None], rng.standard_normal(SAMPLES))
        start = draw_start(problem, width, int(rng.integers(2**40, 2**41)))
        failures += descend(problem, start, ETA, RunOptions()).verdict != sweep.Verdict.HOLDS
    return failures / runs


def measure(tiny=False):
    """Each block of seeds is a study of its own."""
    studies, reference_runs = (2, 20) if tiny else (250, 10_000)
    spec = {
        "grid": {"width": WIDTHS, "eta": [ETA], "epsilon": [EPSILON], "seeds": studies * SEEDS},
        "datasets": {"a": {"kind": "sphere", "samples": SAMPLES, "dim": DIM, "redraw": True}},
    }
    cube = sweep.run(spec, workers=1, progress=False)[["verdict", "epsilon"]].isel(dataset=0, eta=0)
    blocks = (
        cube.drop_vars(["seed", "dataset"]).coarsen(seed=SEEDS).construct(seed=("dataset", "run"))
    )
    blocks = blocks.rename(run="seed").assign_coords(seed=range(SEEDS))
    truth = np.array([failure_probability(width, reference_runs) for width in WIDTHS])
    smallest = np.append(WIDTHS, np.inf)[np.flatnonzero(truth > EPSILON).max(initial=-1) + 1]
    pooled = sweep.failure_probability(cube).estimate.values
    rows = [
        Row(f"failures at width {width}: {source}", 100 * share, "%")
        for width, *shares in zip(WIDTHS, pooled, truth, strict=True)
        for source, share in zip(("redrawn", "reference"), shares, strict=True)
    ]
    for interval in ("anytime", "fixed"):
        found = sweep.failure_probability(blocks, interval=interval).transpose(..., "width")
        covered = ((found.lower <= truth) & (found.upper >= truth)).mean().item()
        bracket = sweep.smallest_width(blocks, interval=interval)
        inside = ((bracket.above < smallest) & (bracket.upper >= smallest)).mean().item()
        rows += [
            Row(f"{interval} intervals that cover", 100 * covered, "%", "≥ 95"),
            Row(f"{interval} brackets that cover", 100 * inside, "%", "≥ 95"),
        ]
    return rows
