"""The grid's axes, from the forms that a spec allows to sorted labels."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    TypeAdapter,
)

from sweep.spec.table import Count, Positive, Probability, Table, Whole, as_list, plain

MAX_AXIS = 10_000
MAX_SEEDS = 10_000_000
#: Generated labels are short enough to read in a table and type again.
GENERATED_DIGITS = 4

Label = TypeVar("Label", int, float)


def canonical(value: float, digits: int = 12) -> float:
    """The one label of all floats that differ by rounding.

    >>> canonical(0.1 + 0.2), canonical(1e-9) == canonical(2e-9)
    (0.3, False)
    """
    return float(f"{value:.{digits}g}")


class LogRange(Table):
    """`count` values from `start` to `stop`, both included, in equal ratios."""

    start: Positive
    stop: Positive
    count: Annotated[Count, Field(ge=2, le=MAX_AXIS)]

    def points(self) -> list[float]:
        return [canonical(point) for point in np.geomspace(self.start, self.stop, self.count)]


class SeedRange(Table):
    """`count` consecutive seeds, so that several stores can share out one study."""

    start: Whole
    count: Count


def _integers(axis: Any) -> list[Any]:
    if isinstance(axis, Mapping):
        return [round(point) for point in LogRange.model_validate(axis).points()]
    return [_whole_if_near(value) for value in _values(axis)]


def _whole_if_near(value: Any) -> Any:
    """numpy.geomspace gives 32.00000000000001 for 32. Any other value is left to be checked."""
    if isinstance(value, float) and math.isfinite(value) and math.isclose(value, round(value)):
        return round(value)
    return value


def _floats(axis: Any) -> list[Any]:
    if not isinstance(axis, Mapping):
        return _values(axis)
    points = LogRange.model_validate(axis).points()
    short = [points[0], *(canonical(point, GENERATED_DIGITS) for point in points[1:-1]), points[-1]]
    return short if len(set(short)) == len(short) else points


def _values(axis: Any, most: int = MAX_AXIS) -> list[Any]:
    if isinstance(axis, range):
        axis = axis[: most + 1]
    values = as_list(axis)
    if not values:
        raise ValueError("is empty. Give at least one value.")
    if len(values) > most:
        raise ValueError(f"has more values than the limit of {most:,}.")
    return values


def _sorted(values: Iterable[Label]) -> tuple[Label, ...]:
    return tuple(sorted(set(values)))


def _seeds(seeds: Any) -> Sequence[int]:
    """Consecutive seeds stay a range, as there may be millions."""
    if not isinstance(seeds, range):
        seeds = plain(seeds)
    if isinstance(seeds, Mapping):
        span = SeedRange.model_validate(seeds)
        start, count = span.start, span.count
    elif isinstance(seeds, range) and seeds.step == 1 and 0 <= seeds.start < seeds.stop:
        start, count = seeds.start, seeds.stop - seeds.start
    elif isinstance(seeds, list | range):
        return _sorted(TypeAdapter(list[Whole]).validate_python(_values(seeds, MAX_SEEDS)))
    else:
        start, count = 0, TypeAdapter(Count).validate_python(seeds)
    if count > MAX_SEEDS or start + count > 2**63:
        raise ValueError(f"is past the limit of {MAX_SEEDS:,} seeds, each below 2^63.")
    return range(start, start + count)


def _written(seeds: Sequence[int]) -> Any:
    if not isinstance(seeds, range):
        return list(seeds)
    return {"start": seeds.start, "count": len(seeds)} if seeds.start else len(seeds)


Canonical = BeforeValidator(lambda value: canonical(value) if isinstance(value, float) else value)

IntegerAxis = Annotated[tuple[Count, ...], BeforeValidator(_integers), AfterValidator(_sorted)]
PositiveAxis = Annotated[
    tuple[Annotated[Positive, Canonical], ...], BeforeValidator(_floats), AfterValidator(_sorted)
]
ProbabilityAxis = Annotated[
    tuple[Annotated[Probability, Canonical], ...], BeforeValidator(_floats), AfterValidator(_sorted)
]
Seeds = Annotated[Sequence[int], PlainValidator(_seeds), PlainSerializer(_written)]
