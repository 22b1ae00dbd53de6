"""A spec with its data loaded and checked, before any store or cluster is touched."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from typing import Any

from sweep.core.arrays import Floats
from sweep.core.limits import run_bytes
from sweep.core.model.problem import Problem
from sweep.core.threads import one_blas_thread
from sweep.datasets import TrainingData
from sweep.spec import Spec, load_spec
from sweep.spec.schema import absolute_etas

SpecLike = Spec | Mapping[str, Any] | str | PathLike[str]


@dataclass(frozen=True, eq=False)
class LoadedSpec:
    """A spec, its datasets, and each dataset's problem by name."""

    spec: Spec
    datasets: list[TrainingData]
    problems: dict[str, Problem]

    def etas(self, dataset: str) -> Floats:
        """The grid's step sizes on this dataset, in absolute terms."""
        return absolute_etas(self.spec.grid.eta, self.spec.train.eta_unit, self.problems[dataset])

    def task_bytes(self) -> int:
        """The memory of the largest run."""
        widest = self.spec.grid.width[-1]
        return max(run_bytes(each.samples, each.dim, widest) for each in self.problems.values())


def load_with_data(spec: SpecLike) -> LoadedSpec:
    """Validate a spec, read or generate its datasets, and compute their constants."""
    spec = load_spec(spec)
    with one_blas_thread():
        datasets = spec.load_datasets()
        return LoadedSpec(
            spec, datasets, {data.name: data.problem(spec.setting) for data in datasets}
        )
