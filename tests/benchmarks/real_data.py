"""The repository's real datasets, standardized and of unit norm."""

from pathlib import Path

import sweep

DATA = Path(__file__).parents[2] / "data"
TARGETS = {"wine": "cultivar", "breast_cancer": "diagnosis"}


def real_table(name, samples=None):
    """The dataset's table in a spec."""
    table = {"path": str(DATA / f"{name}.csv"), "target": TARGETS[name]}
    return (
        table | {"preprocess": ["standardize", "unit"]} | ({"samples": samples} if samples else {})
    )


def real_data(name, samples=None):
    grid = {"width": 1, "eta": 1, "seeds": 1}
    spec = sweep.load_spec({"grid": grid, "datasets": {name: real_table(name, samples)}})
    (data,) = spec.load_datasets()
    return data.x, data.y
