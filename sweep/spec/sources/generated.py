"""The tables of generated data."""

import math
from collections.abc import Callable
from dataclasses import fields
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    field_validator,
    model_validator,
)

from sweep.datasets import synthetic
from sweep.datasets.distributions import Distribution, Synthetic
from sweep.spec.sources.source import Angles, Sizes, Source
from sweep.spec.table import Count, Number, OneOrMore, as_list


class Generated(Source):
    """Random inputs, with labels of a chosen kind."""

    kind: str
    samples: Sizes
    dim: Sizes
    angle: Angles = None
    #: How to draw the labels, then "shuffled" to permute them. Either may stand alone.
    labels: Annotated[
        tuple[Literal["gaussian", "teacher", "eigenvector", "shuffled"], ...], OneOrMore
    ] = ("gaussian",)
    teacher_width: Annotated[Count, Field(le=10_000)] = 16
    eigenvector: Annotated[int, Number] = 1

    @field_validator("kind")
    @classmethod
    def _declared(cls, kind: str) -> str:
        if kind not in synthetic.KINDS:
            raise ValueError(f"should be {' or '.join(map(repr, synthetic.KINDS))}, not {kind!r}.")
        return kind

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if not self.labels or self.labels[1:] not in ((), ("shuffled",)):
            raise ValueError('`labels` takes one value, or two such as ["teacher", "shuffled"].')
        for key, labels in (("teacher_width", "teacher"), ("eigenvector", "eigenvector")):
            is_set = getattr(self, key) != Generated.model_fields[key].default
            if is_set and labels not in self.labels:
                raise ValueError(f'`{key}` needs labels = "{labels}".')
        if self.samples is None or self.dim is None:
            raise ValueError("generated data need `samples` and `dim`.")
        if self.angle is not None:
            if self.kind != "sphere" or min(*as_list(self.samples), *as_list(self.dim)) < 2:
                raise ValueError('`angle` needs kind = "sphere", and `samples` and `dim` above 1.')
            if self.preprocess:
                raise ValueError("`preprocess` would change the chosen `angle`. Remove one.")
            if max(as_list(self.angle)) > math.pi:
                raise ValueError("`angle` is in radians, so at most π.")
        return self

    def _distributions(self) -> Callable[[Any], Distribution]:
        keys = [field.name for field in fields(Synthetic)]
        return lambda member: Synthetic(**{key: getattr(member, key) for key in keys})
