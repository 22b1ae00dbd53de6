"""The variables that follow from the datasets without any run."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from sweep.core.arrays import Integers
from sweep.core.model.problem import Problem
from sweep.cube.manifest import Manifest
from sweep.cube.variables import RESULTS, TABLES
from sweep.spec.schema import absolute_etas
from sweep.theory.constants import Constants


def compute_tables(
    manifest: Manifest, problem_of: Callable[[str], Problem]
) -> dict[str, np.ndarray]:
    tables = {
        each.name: np.full(manifest.shape(each.dims), each.fill, each.dtype) for each in TABLES
    }
    for place, name in enumerate(manifest.datasets):
        row = _row(manifest, name, problem_of(name))
        for variable, table in tables.items():
            corner = tuple(slice(length) for length in np.shape(row[variable]))
            table[place : place + 1][:, *corner] = row[variable]
    return tables


def _row(manifest: Manifest, name: str, problem: Problem) -> dict[str, ArrayLike]:
    from sweep.theory.calculator import bounds_of  # SciPy is slow to load, and readers do without.

    bounds = bounds_of(problem, manifest.epsilon, of_fit=manifest.options.is_fit)
    bounds = bounds.sel(result=list(RESULTS))
    etas = absolute_etas(manifest.eta, manifest.eta_unit, problem)
    return {
        **{str(key): each.values for key, each in bounds.transpose("epsilon", "result").items()},
        **{key: getattr(problem, key) for key in ("x", "y", "dim", "decay", "stability_limit")},
        **vars(Constants.of_problem(problem)),
        **_difficulty(problem, manifest.datasets[name].rows),
        "content_hash": manifest.datasets[name].hash,
        "preprocessing": manifest.datasets[name].preprocessing,
        "eta_absolute": etas,
        "rate_infinite_width": [problem.infinite_width_rate(eta) for eta in etas],
    }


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
