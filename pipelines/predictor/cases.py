"""The datasets of the study. Each follows from the name of its group and its number."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

import sweep
from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.setting import Setting
from sweep.datasets import TrainingData

DATA = Path(__file__).parents[2] / "data"
#: Each file with a column to learn: two of classes, and two of measurements.
REAL_TASKS: list[dict[str, Any]] = [
    {"path": "wine.csv", "target": "cultivar"},
    {"path": "breast_cancer.csv", "target": "diagnosis"},
    {"path": "wine.csv", "target": "alcohol", "standardize_labels": True},
    {
        "path": "breast_cancer.csv",
        "target": "mean_texture",
        "ignore": "diagnosis",
        "standardize_labels": True,
    },
]
OTHER_SETTINGS = [
    Setting(biases=False),
    Setting(biases=False, output_weights="sign"),
    Setting(output_weights="balanced"),
    Setting(hidden_scale=0.5, output_scale=3.0),
]


def mixed(seed: int) -> Problem:
    """A random shape, kind of inputs, kind of labels and size of labels."""
    rng = np.random.default_rng(seed)
    dim = round(_log_uniform(rng, 4, 32))
    samples = round(_log_uniform(rng, 4, min(4 * dim, 48)))
    table = {"kind": "sphere", "samples": samples, "dim": dim, "seed": seed}
    inputs = rng.choice(["sphere", "gaussian", "close pair"], p=[0.6, 0.2, 0.2])
    if inputs == "gaussian":
        table["kind"] = "gaussian"
    elif inputs == "close pair":
        table["angle"] = round(rng.uniform(0.3, 0.7), 3)
    labels = rng.choice(["gaussian", "teacher", "signs"], p=[0.5, 0.25, 0.25])
    data = _load(table | {"labels": "teacher" if labels == "teacher" else "gaussian"})
    y = np.sign(data.y) if labels == "signs" else data.y
    shift = rng.choice([0, 3], p=[0.85, 0.15])
    scale = rng.choice([1, _log_uniform(rng, 0.2, 5)])
    return make_problem(data.x, scale * (y + shift))


def sphere_16_by_8(seed: int) -> Problem:
    """The shape of the built-in study."""
    return _load({"kind": "sphere", "samples": 16, "dim": 8, "seed": seed}).problem()


def other_setting(seed: int) -> Problem:
    """Data as in `mixed`, with a network or a start that is not the paper's."""
    data = mixed(seed)
    return make_problem(data.x, data.y, OTHER_SETTINGS[seed % len(OTHER_SETTINGS)])


def real(seed: int, least: int = 12, most: int = 48) -> Problem:
    """Some rows of a real file, standardized. Three subsets in four have rows of norm 1."""
    rng = np.random.default_rng(seed)
    task = REAL_TASKS[seed % len(REAL_TASKS)]
    subset = {"samples": round(_log_uniform(rng, least, most)), "seed": seed}
    preprocess = ["standardize", "unit"] if rng.random() < 0.75 else ["standardize"]
    return _load(task | subset | {"path": DATA / task["path"], "preprocess": preprocess}).problem()


class Group(NamedTuple):
    """Datasets that are scored together."""

    make: Callable[[int], Problem]
    seeds: range


#: The first group is the only one that any coefficient is fitted to.
GROUPS = {
    "fitted": Group(mixed, range(1000, 1300)),
    "unseen": Group(mixed, range(2000, 2150)),
    "sphere-16x8": Group(sphere_16_by_8, range(3000, 3050)),
    "real": Group(real, range(4000, 4080)),
    "other-settings": Group(other_setting, range(5000, 5048)),
    "real-larger": Group(partial(real, least=64, most=178), range(6000, 6016)),
}


def _log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    return math.exp(rng.uniform(math.log(least), math.log(most)))


def _load(table: dict[str, Any]) -> TrainingData:
    grid = {"width": 1, "eta": 1, "seeds": 1}
    (data,) = sweep.load_spec({"grid": grid, "datasets": {"data": table}}).load_datasets()
    return data
