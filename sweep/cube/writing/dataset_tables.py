"""The variables that follow from the datasets without any run."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sweep.core.arrays import Integers
from sweep.core.model.problem import Problem
from sweep.cube.draws import bounds_for
from sweep.cube.format.padding import is_padded
from sweep.cube.manifest import Manifest
from sweep.cube.variables import RESULTS, TABLES
from sweep.datasets import Redrawn, Shared
from sweep.spec.schema import absolute_etas
from sweep.theory.constants import Constants


def compute_tables(
    manifest: Manifest, problem_of: Callable[[str], Shared]
) -> dict[str, np.ndarray | list[np.ndarray]]:
    """Each table as an array. The training data stay a list, with each dataset at its own size."""
    rows = [_row(manifest, name, problem_of(name)) for name in manifest.datasets]
    tables: dict[str, np.ndarray | list[np.ndarray]] = {}
    for each in TABLES:
        if is_padded(each):
            nothing = np.empty([0] * len(each.dims[1:]))
            tables[each.name] = [np.asarray(row.get(each.name, nothing)) for row in rows]
        else:
            shape = manifest.shape(each.dims[1:])
            values = (np.full(shape, row.get(each.name, each.fill), each.dtype) for row in rows)
            tables[each.name] = np.stack(list(values))
    return tables


def _row(manifest: Manifest, name: str, shared: Shared) -> dict[str, ArrayLike]:
    """One dataset's values. A variable that is left out gets its fill."""
    entry = manifest.datasets[name]
    bounds = bounds_for(shared, manifest.epsilon, manifest.options.is_fit)
    bounds = bounds.sel(result=list(RESULTS)).transpose("epsilon", "result")
    row: dict[str, ArrayLike] = {str(key): each.values for key, each in bounds.items()}
    row |= {key: getattr(entry, key) for key in ("samples", "dim", "preprocessing", "family")}
    row["content_hash"] = entry.hash
    if isinstance(shared, Redrawn):
        return row | _of_all_draws(manifest, shared)
    etas = absolute_etas(manifest.eta, manifest.eta_unit, shared)
    return row | {
        **{key: getattr(shared, key) for key in ("x", "y", "decay", "stability_limit")},
        **vars(Constants.of_problem(shared)),
        **_difficulty(shared, entry.rows),
        "eta_absolute": etas,
        "rate_infinite_width": [shared.infinite_width_rate(eta) for eta in etas],
    }


def _of_all_draws(manifest: Manifest, redrawn: Redrawn) -> dict[str, ArrayLike]:
    """Only what is the same for every draw."""
    row: dict[str, ArrayLike] = {"redraw": True}
    if pool := redrawn.pool:
        row |= {"x": pool.x, "y": pool.y, "source_row": pool.rows}
    if manifest.eta_unit == "absolute":
        row["eta_absolute"] = manifest.eta
    return row


def _difficulty(problem: Problem, rows: Integers | None) -> dict[str, ArrayLike]:
    from sweep.datasets.difficulty import closest_pair, difficulty_of  # It needs SciPy too.

    numbers = np.full(problem.samples, np.nan) if rows is None else rows
    difficulty, pair = difficulty_of(problem), closest_pair(problem)
    return {
        "source_row": numbers,
        "closest_first_row": numbers[pair.first] if pair else np.nan,
        "closest_second_row": numbers[pair.second] if pair else np.nan,
        "closest_cosine": pair.cosine if pair else np.nan,
        "closest_label_gap": pair.label_gap if pair else np.nan,
        "label_complexity": difficulty.label_complexity,
        "travel": difficulty.travel,
        "sliding_pressure": difficulty.sliding_pressure,
    }
