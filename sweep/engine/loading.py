"""A spec with its data loaded and checked, before any store or cluster is touched."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from os import PathLike
from typing import Any

from sweep.core.arrays import Floats
from sweep.core.limits import run_bytes
from sweep.core.model.problem import Problem
from sweep.core.threads import one_blas_thread
from sweep.cube.draws import FEW_DRAWS
from sweep.datasets import Dataset, Redrawn, Shared
from sweep.spec import Spec, load_spec
from sweep.spec.schema import absolute_etas

SpecLike = Spec | Mapping[str, Any] | str | PathLike[str]
#: Of a large redrawn dataset, only as many draws are looked at as have so many entries of m × m.
EXAMPLE_ENTRIES = 4_000_000


@dataclass(frozen=True, eq=False)
class LoadedSpec:
    """A spec, its datasets, and each dataset's problem by name."""

    spec: Spec
    datasets: list[Dataset]
    problems: dict[str, Shared]

    def etas(self, problem: Problem) -> Floats:
        """The grid's step sizes on this problem, in absolute terms."""
        return absolute_etas(self.spec.grid.eta, self.spec.train.eta_unit, problem)

    @cached_property
    def examples(self) -> dict[str, list[Problem]]:
        """The problems to judge the spec by, under the name of their dataset or family.

        Those of a redrawn dataset are its first few draws.
        """
        examples: dict[str, list[Problem]] = {}
        for data in self.datasets:
            shared = self.problems[data.name]
            if isinstance(shared, Redrawn):
                most = max(EXAMPLE_ENTRIES // shared.samples**2, 2)
                examples[data.name] = list(islice(shared.first_problems(), most))
            else:
                name = data.family.name if data.family else data.name
                examples.setdefault(name, []).append(shared)
        return examples

    @property
    def has_large_family(self) -> bool:
        """Whether the answer for some datasets will be quantiles over their draws, and no more."""
        sizes = Counter(data.family for data in self.datasets if data.family)
        return max(sizes.values(), default=0) > FEW_DRAWS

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
