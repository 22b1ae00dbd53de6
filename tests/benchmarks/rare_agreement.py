"""Splitting against plain seeds, on real cells whose failures plain seeds can still count."""

from typing import NamedTuple

import numpy as np

from sweep.analysis.inference import Inference
from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.verdict import Verdict
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.core.threads import one_blas_thread
from sweep.engine.loading import load_with_data
from sweep.splitting.networks import Networks
from tests.benchmarks.rows import Row
from tests.splitting import known


class Cell(NamedTuple):
    name: str
    samples: int
    dim: int
    width: int
    eta: float  #: as a share of the stability limit
    seeds: int
    options: RunOptions = RunOptions()


CELLS = [
    Cell("4 × 4, width 104", 4, 4, 104, 0.5, 50_000),
    Cell("4 × 4, width 480, near the stability limit", 4, 4, 480, 0.93, 50_000),
    Cell("6 × 8, width 112", 6, 8, 112, 0.5, 60_000),
    Cell(
        "4 × 4, width 52, a fit", 4, 4, 52, 0.5, 400_000, RunOptions((1,), 600, fit_tolerance=1e-5)
    ),
]


def sphere(samples, dim):
    data = {"sphere": {"kind": "sphere", "samples": samples, "dim": dim}}
    spec = {"grid": {"width": [1], "eta": [1], "seeds": 1}, "datasets": data}
    return load_with_data(spec).problems["sphere"]


@np.errstate(all="ignore")
def plain_verdicts(cell: Networks, seeds: int):
    """The verdicts that a grid would store, without the cost of its diagnostics."""
    starts = (draw_start(cell.problem, cell.width, seed) for seed in range(seeds))
    descents = (Descent(cell.problem, start, cell.eta, cell.options.method) for start in starts)
    return np.array([decide(descent, cell.options).verdict for descent in descents])


@one_blas_thread()
def compare(cell: Cell) -> list[Row]:
    problem, exact = sphere(cell.samples, cell.dim), Inference.at(0.95, "fixed")
    networks = Networks(problem, cell.width, cell.eta * problem.stability_limit, cell.options)
    verdicts = plain_verdicts(networks, cell.seeds)
    failures, not_holding = np.sum(verdicts == Verdict.FAILS), np.sum(verdicts != Verdict.HOLDS)
    found = known.estimate(networks, seed=0)[0]
    return [
        Row(f"{cell.name}: of {cell.seeds:,} plain seeds, not holding", not_holding, "runs"),
        Row("  their share", not_holding / cell.seeds, ""),
        Row("    lower", float(exact.lower(failures, cell.seeds)), ""),
        Row("    upper", float(exact.upper(not_holding, cell.seeds)), ""),
        Row("  splitting's estimate", found.estimate, ""),
        Row("    lower", found.lower, ""),
        Row("    upper", found.upper, ""),
    ]


def measure(tiny: bool = False) -> list[Row]:
    cells = [CELLS[3]._replace(width=4, seeds=20)] if tiny else CELLS
    return [row for cell in cells for row in compare(cell)]
