"""A dataset that each seed of the grid draws anew."""

import hashlib
import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.setting import Setting
from sweep.datasets.distributions import Distribution, Subsets, Synthetic
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError

#: So many draws are looked at before a study starts.
FIRST_DRAWS = 20
_OF_PROBLEM = ("lambda_min_g", "lambda_min_h", "decay", "stability_limit")
#: What each run records of its own draw, by the names of a fixed dataset's variables.
DRAW_CONSTANTS = (*_OF_PROBLEM, "closest_cosine", "closest_label_gap")


class DegenerateDraw(InputError):
    """A draw that would be refused as a dataset, such as one with two equal rows."""


@dataclass(frozen=True, eq=False)
class Redrawn:
    """It stands for both the `TrainingData` and the `Problem`, which differ from seed to seed."""

    name: str
    distribution: Distribution
    setting: Setting
    series: int = 0  #: the table's own `seed`, which chooses among independent series of draws
    family: ClassVar[None] = None

    def draw(self, seed: int) -> tuple[TrainingData, Problem]:
        """The data of a seed of the grid. In series 0 they are those of a table with that seed."""
        try:
            data = self.distribution.draw(seed + (self.series << 64), self.setting)
            return data, make_problem(data.x, data.y, self.setting, data.rows.tolist())
        except InputError as error:
            raise DegenerateDraw(str(error)) from None

    def first_problems(self) -> Iterator[Problem]:
        """The problems of the first seeds, less the degenerate ones."""
        for seed in range(FIRST_DRAWS):
            with suppress(DegenerateDraw):
                yield self.draw(seed)[1]

    def check(self) -> None:
        """Refuse a distribution whose every draw seems to be degenerate."""
        try:
            self.draw(0)
        except DegenerateDraw as error:
            if next(self.first_problems(), None) is None:
                raise InputError(
                    f"None of the first {FIRST_DRAWS} draws can be trained on. The first: {error}"
                ) from None

    def problem(self, setting: Setting) -> Self:
        """What all runs share, which is the distribution and no more."""
        assert setting == self.setting
        return self

    @property
    def pool(self) -> TrainingData | None:
        """The rows that the draws are subsets of, unless they are generated."""
        return self.distribution.pool if isinstance(self.distribution, Subsets) else None

    @property
    def samples(self) -> int:
        """m, unless `drop_duplicates` drops rows of a draw."""
        return self.distribution.samples or len(self.pool.x if self.pool else ())

    @property
    def dim(self) -> int:
        if isinstance(self.distribution, Synthetic):
            return self.distribution.dim
        assert self.pool
        return self.pool.dim

    @property
    def notes(self) -> tuple[str, ...]:
        if self.pool is None:
            keys = ", ".join(
                f"{key} = {json.dumps(value)}"
                for key, value in self.distribution.options.items()
                if key not in ("samples", "dim")
            )
            return (f"each seed draws its own data ({keys})",)
        options = self.distribution.options
        steps = {
            f"takes {self.samples} of the {len(self.pool.x)} rows": options["samples"],
            "drops those that point the same way as an earlier one": options.get("drop_duplicates"),
            "shuffles the labels": options.get("shuffled"),
        }
        return (*self.pool.notes, "each seed " + ", ".join(step for step in steps if steps[step]))

    @property
    def preprocessing(self) -> str:
        return "; ".join(self.notes)

    @property
    def content_hash(self) -> str:
        """Equal for two that give each seed the same data."""
        return hashlib.sha256(f"{self.distribution.digest} {self.series}".encode()).hexdigest()

    @property
    def recipe(self) -> str:
        """JSON from which `from_recipe` makes it again, given the `pool`."""
        return json.dumps(self.distribution.options | {"seed": self.series}, sort_keys=True)

    @classmethod
    def from_recipe(
        cls, name: str, recipe: str, setting: Setting, pool: TrainingData | None
    ) -> Self:
        options: dict[str, Any] = {
            key: tuple(value) if isinstance(value, list) else value
            for key, value in json.loads(recipe).items()
        }
        series = options.pop("seed")
        distribution = Subsets(pool=pool, **options) if pool else Synthetic(**options)
        return cls(name, distribution, setting, series)

    def __deepcopy__(self, memo: dict[int, object]) -> Self:
        """A worker copies a problem for each batch. Here each draw is a copy already."""
        return self


#: What a spec's dataset is once it is loaded, and what its runs share.
Dataset = TrainingData | Redrawn
Shared = Problem | Redrawn


def draw_constants(problem: Problem) -> list[float]:
    """The values of `DRAW_CONSTANTS`."""
    from sweep.datasets.difficulty import closest_pair  # SciPy is slow to load.

    pair = closest_pair(problem)
    of_pair = [pair.cosine, pair.label_gap] if pair else [math.nan, math.nan]
    return [getattr(problem, name) for name in _OF_PROBLEM] + of_pair


def problem_at(shared: Shared, seed: int) -> Problem:
    """The problem of the runs with this seed. A degenerate one raises `DegenerateDraw`."""
    return shared.draw(seed)[1] if isinstance(shared, Redrawn) else shared
