"""Cubes with made-up results."""

import numpy as np

from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.model.problem import make_problem
from sweep.core.options import RunOptions
from sweep.theory.calculator import bounds_of
from sweep.theory.constants import Constants
from tests.cube.empty import empty_cube

HOLDS, FAILS, UNDECIDED, ERROR = (int(verdict) for verdict in list(Verdict)[1:])
PLAN = RunOptions(max_steps=100)


def cube_of(verdict, *, width=None, eta=None, epsilon=(0.1,), adaptive=False):
    """A cube with these verdicts, (dataset, width, eta, seed) or (width, seed)."""
    verdict = np.asarray(verdict)
    verdict = verdict[None, :, None] if verdict.ndim == 2 else verdict
    datasets, widths, etas, seeds = verdict.shape
    cube = empty_cube(
        dataset=[f"data{number}" for number in range(datasets)],
        width=16 * 2 ** np.arange(widths) if width is None else width,
        eta=np.arange(1, etas + 1) / 10 if eta is None else eta,
        seed=range(seeds),
        epsilon=epsilon,
        plan=PLAN if verdict.size < 20_000 else RunOptions(max_steps=0),
        adaptive=adaptive,
    )
    cube.verdict.values[...] = verdict
    return cube


def failing(counts, seeds):
    """Verdicts (..., seed) with these numbers of failures."""
    return np.where(np.arange(seeds) < np.asarray(counts)[..., None], FAILS, HOLDS)


def fill(cube, **values):
    for name, value in values.items():
        cube[name].values[...] = value
    return cube


def full_cube(adaptive=False):
    """Two datasets, four widths, two η and 60 seeds, with something in every variable."""
    rng = np.random.default_rng(0)
    risk = np.array([[0.9, 0.3, 0.03, 0], [1, 0.7, 0.2, 0]])[:, :, None, None]
    fails = rng.random((2, 4, 2, 60)) < risk
    cube = cube_of(np.where(fails, FAILS, HOLDS), epsilon=(0.1, 0.25), adaptive=adaptive)
    for variable in cube.data_vars.values():
        if variable.dtype.kind == "f":
            variable.values[...] = rng.uniform(0.1, 0.9, variable.shape)
    for number in range(1, 7):
        cube[f"event_a{number}"].values[...] = rng.random((2, 4, 60, 2)) < 0.9
    steps = rng.integers(1, 100, fails.shape)
    fill(
        cube,
        steps=steps,
        first_violation=np.where(fails, steps, np.nan),
        stop_reason=np.where(fails, StopReason.VIOLATED, StopReason.PROVED),
        rate_low=np.where(fails, -np.inf, 1.1),
        rate_high=np.where(fails, 0.99, 1.5),
        events_known=True,
    )
    for name, samples in (("data0", 4), ("data1", 8)):
        problem = make_problem(rng.standard_normal((samples, 3)), rng.standard_normal(samples))
        bounds = bounds_of(problem, cube.epsilon.values).transpose("epsilon", "result")
        constants = vars(Constants.of_problem(problem)) | {"dim": 3, "decay": problem.decay}
        for variable in ("applies", "log10_width_min", "capital_lambda_rate"):
            constants[variable] = bounds[variable].values
        for variable, value in constants.items():
            cube[variable].loc[name] = value
    return cube


def in_families(cube, families):
    """The cube with each dataset in the family of this name, or in none for an empty name."""
    names = [
        f"{family}-seed{families[:place].count(family)}" if family else f"data{place}"
        for place, family in enumerate(families)
    ]
    cube = cube.assign_coords(dataset=np.array(names, object))
    return cube.assign(family=("dataset", np.array(families, object)))
