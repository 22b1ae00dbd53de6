"""What every [datasets.NAME] table has: the keys that prepare its data, and its family."""

import logging
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    TypeAdapter,
    model_validator,
)

from sweep.core.model.problem import listed
from sweep.core.model.setting import Setting
from sweep.datasets import Dataset, Redrawn, TrainingData
from sweep.datasets.distributions import Distribution
from sweep.datasets.training_data import Family
from sweep.errors import InputError
from sweep.spec.axes import MAX_AXIS, IntegerAxis, PositiveAxis, Seeds
from sweep.spec.table import Table, Whole, as_list, plain

logger = logging.getLogger("sweep")

#: The keys that may list several values, and the tag that each gives to its datasets' names.
FAMILY_TAGS = {"samples": "m", "dim": "d", "angle": "angle", "seed": "seed"}


def _lone_or(axis: Any) -> BeforeValidator:
    """Accept one value or an axis. A list of one stays a list, as it adds a tag to the name."""

    def validate(value: Any) -> Any:
        if value is None:
            return None
        values = TypeAdapter(axis).validate_python(value)
        return values if isinstance(plain(value), list | Mapping) else values[0]

    return BeforeValidator(validate)


def _data_seeds(seed: Any) -> int | tuple[int, ...]:
    """One seed, or several in any form that the grid's `seeds` take."""
    if not isinstance(seed, range) and not isinstance(plain(seed), list | Mapping):
        return TypeAdapter(Whole).validate_python(seed)
    if len(seeds := TypeAdapter(Seeds).validate_python(seed)) > MAX_AXIS:
        raise ValueError(
            f"has more values than the limit of {MAX_AXIS:,}. For a new draw in each run, set "
            "redraw = true."
        )
    return tuple(seeds)


def _steps(steps: Any) -> list[Any]:
    return [step for step in as_list(steps) if step != "none"]


#: A value, a sorted tuple of them, or None.
Sizes = Annotated[Any, _lone_or(IntegerAxis)]
Angles = Annotated[Any, _lone_or(PositiveAxis)]
DataSeeds = Annotated[Any, BeforeValidator(_data_seeds)]


class Source(Table):
    """One dataset, or a family with one for each combination of the listed values."""

    samples: Sizes = None
    seed: DataSeeds = 0
    redraw: bool = False
    preprocess: Annotated[tuple[Literal["standardize", "unit"], ...], BeforeValidator(_steps)] = ()
    standardize_labels: bool = False
    drop_duplicates: bool = False

    @model_validator(mode="after")
    def _one_way_to_draw(self) -> Self:
        if self.redraw and "seed" in self.family:
            raise ValueError(
                "`redraw` gives each run its own data, and a list for `seed` gives a dataset for "
                "each value. Remove one."
            )
        return self

    @property
    def family(self) -> dict[str, tuple[float, ...]]:
        """The keys that list several values."""
        values = {key: getattr(self, key, None) for key in FAMILY_TAGS}
        return {key: value for key, value in values.items() if type(value) is tuple}

    def members(self, name: str) -> Iterator[tuple[str, Self]]:
        """Each dataset's name, and a copy of this table with its one value for each listed key."""
        for values in product(*self.family.values()):
            chosen = dict(zip(self.family, values, strict=True))
            tags = (f"-{FAMILY_TAGS[key]}{value}" for key, value in chosen.items())
            yield name + "".join(tags), self.model_copy(update=chosen)

    def load(self, name: str, setting: Setting) -> Iterator[Dataset]:
        """Each member's training data, or its distribution if it is redrawn."""
        distribution_of = self._distributions()
        for member_name, member in self.members(name):
            distribution = distribution_of(member)
            if self.redraw:
                redrawn = Redrawn(member_name, distribution, setting, member.seed)
                redrawn.check()
                yield redrawn
                continue
            try:
                data = distribution.draw(member.seed, setting)
            except InputError as error:
                where = f"At seed {member.seed}: " * ("seed" in self.family)
                raise InputError(f"{where}{error}") from None
            if "seed" in self.family:
                family = Family(family_name(member_name, member.seed), distribution.digest)
                data = replace(data, family=family)
            yield _with_warning(replace(data, name=member_name))

    @abstractmethod
    def _distributions(self) -> Callable[[Any], Distribution]:
        """The function from a member to its distribution. A file is read here, once for all."""


def family_name(member: str, seed: int) -> str:
    """The name that a draw shares with those of the other seeds."""
    return member.removesuffix(f"-{FAMILY_TAGS['seed']}{seed}")


def _with_warning(data: TrainingData) -> TrainingData:
    if data.opposite_rows:
        logger.warning(
            "Dataset %r: rows %s point in opposite directions. Corollaries 4.7, 4.8 and 4.10 and "
            "Theorem 1.1 do not apply; the other results do if λ and μ are both positive.",
            data.name,
            listed(f"{first} and {second}" for first, second in data.opposite_rows),
        )
    return data
