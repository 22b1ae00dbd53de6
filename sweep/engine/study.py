"""A spec with its data loaded and checked, before any store or cluster is touched."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.limits import run_bytes
from sweep.core.problem import Problem
from sweep.core.threads import one_blas_thread
from sweep.datasets import TrainingData
from sweep.spec import Spec, load_spec

SpecLike = Spec | Mapping[str, Any] | str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Study:
    spec: Spec
    datasets: list[TrainingData]
    problems: dict[str, Problem]

    def etas(self, dataset: str) -> Floats:
        """The grid's step sizes on this dataset, in absolute terms."""
        relative = self.spec.train.eta_unit == "stability"
        unit = self.problems[dataset].stability_limit if relative else 1.0
        return np.array(self.spec.grid.eta) * unit

    def task_bytes(self) -> int:
        """The memory of the largest run."""
        widest = self.spec.grid.width[-1]
        return max(run_bytes(each.samples, each.dim, widest) for each in self.problems.values())

    def hopeless(self) -> list[str]:
        """A warning for each dataset whose scale puts every η beyond the stability limit."""
        return [
            f"Dataset {name!r}: every η is beyond its stability limit of "
            f"{problem.stability_limit:.3g}, so expect runs to diverge. Set "
            'preprocess = ["standardize", "unit"] in its table, or eta_unit = "stability" '
            "in [train] with η below 1."
            for name, problem in self.problems.items()
            if self.etas(name)[0] > problem.stability_limit
        ]


def load_study(spec: SpecLike) -> Study:
    spec = load_spec(spec)
    with one_blas_thread():
        datasets = spec.load_datasets()
        return Study(spec, datasets, {data.name: data.problem(spec.setting) for data in datasets})
