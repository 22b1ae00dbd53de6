"""The [datasets.NAME] tables: where data come from, and what is done to them.

The readers are imported on use, so a study on generated data never waits for pandas.
"""

import math
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    SerializeAsAny,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sweep.core.arrays import Floats
from sweep.core.limits import check_size
from sweep.core.setting import Setting
from sweep.datasets import TrainingData, prepare, synthetic
from sweep.datasets.streams import Stream
from sweep.spec.axes import IntegerAxis, PositiveAxis
from sweep.spec.table import Count, Number, OneOrMore, Table, Whole, as_list, plain, refuse_unknown

if TYPE_CHECKING:
    from sweep.datasets.columns import Selection

#: The keys that may list several values, and the tag that each gives to its datasets' names.
FAMILY_TAGS = {"samples": "m", "dim": "d", "angle": "angle"}


def _lone_or(axis: Any) -> BeforeValidator:
    """A lone value stays lone, since a list, even of one, names its datasets differently."""

    def validate(value: Any) -> Any:
        if value is None:
            return None
        values = TypeAdapter(axis).validate_python(value)
        return values if isinstance(plain(value), list | Mapping) else values[0]

    return BeforeValidator(validate)


def _steps(steps: Any) -> list[Any]:
    return [step for step in as_list(steps) if step != "none"]


def _column(column: Any) -> Any:
    if type(column := plain(column)) not in (str, int):
        raise ValueError(f"should be a column's name or number, not {column!r}.")
    return column


#: A value, a sorted tuple of them, or None.
Sizes = Annotated[Any, _lone_or(IntegerAxis)]
Angles = Annotated[Any, _lone_or(PositiveAxis)]
Column = Annotated[str | int, BeforeValidator(_column)]
#: The store keeps the data themselves, so its copy of the spec only says what they were.
InMemory = Annotated[
    Any, PlainSerializer(lambda data: f"<{type(data).__name__}>", when_used="json")
]


class Source(Table):
    """One dataset, or a family with one for each combination of the listed values."""

    samples: Sizes = None
    seed: Whole = 0
    preprocess: Annotated[tuple[Literal["standardize", "unit"], ...], BeforeValidator(_steps)] = ()
    drop_duplicates: bool = False

    @property
    def family(self) -> dict[str, tuple[float, ...]]:
        """The keys that list several values."""
        return {key: value for key, value in self if key in FAMILY_TAGS and type(value) is tuple}

    def members(self, name: str) -> Iterator[tuple[str, Self]]:
        """Each dataset's name, and its table with lone values."""
        for values in product(*self.family.values()):
            chosen = dict(zip(self.family, values, strict=True))
            tags = (f"-{FAMILY_TAGS[key]}{value}" for key, value in chosen.items())
            yield name + "".join(tags), self.model_copy(update=chosen)

    @abstractmethod
    def load(self, name: str, setting: Setting) -> Iterator[TrainingData]:
        """The training data of each member."""

    def _preprocessed(self, data: TrainingData) -> TrainingData:
        for step in self.preprocess:
            data = prepare.PREPROCESSING[step](data)
        return data


class Generated(Source):
    """Random inputs, with labels of a chosen kind."""

    kind: Literal["sphere", "gaussian"]
    samples: Sizes
    dim: Sizes
    angle: Angles = None
    labels: Literal["gaussian", "teacher", "eigenvector"] = "gaussian"
    teacher_width: Annotated[Count, Field(le=10_000)] = 16
    eigenvector: Annotated[int, Number] = 1

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for key, labels in (("teacher_width", "teacher"), ("eigenvector", "eigenvector")):
            if self.labels != labels and getattr(self, key) != Generated.model_fields[key].default:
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

    def load(self, name: str, setting: Setting) -> Iterator[TrainingData]:
        for member_name, member in self.members(name):
            rows = np.arange(1, member.samples + 1)
            data = self._preprocessed(TrainingData(member_name, member._inputs(), 0.0 * rows, rows))
            data = prepare.check_directions(data, drop=self.drop_duplicates)
            yield replace(data, y=self._labels(data.x, setting))

    def _inputs(self) -> Floats:
        rng = Stream.INPUTS.generator(self.seed)
        if self.angle is not None:
            return synthetic.sphere_with_angle(rng, self.samples, self.dim, self.angle)
        draw = synthetic.sphere if self.kind == "sphere" else synthetic.gaussian
        return draw(rng, self.samples, self.dim)

    def _labels(self, x: Floats, setting: Setting) -> Floats:
        rng = Stream.LABELS.generator(self.seed)
        if self.labels == "teacher":
            return synthetic.teacher_labels(rng, x, self.teacher_width)
        if self.labels == "eigenvector":
            return synthetic.eigenvector_labels(rng, x, self.eigenvector, setting)
        return rng.standard_normal(len(x))


class Given(Source):
    """The user's own data. Subsets come after preprocessing, so a row is the same in each."""

    @abstractmethod
    def _read(self) -> TrainingData: ...

    def load(self, name: str, setting: Setting) -> Iterator[TrainingData]:
        whole = self._read()
        whole = self._preprocessed(prepare.drop_repeats(whole) if self.drop_duplicates else whole)
        for member_name, member in self.members(name):
            data = replace(whole, name=member_name)
            if member.samples is not None:
                data = prepare.subset(data, member.samples, self.seed)
            check_size(*data.x.shape)
            yield prepare.check_directions(data, drop=self.drop_duplicates)


class Arrays(Given):
    """Inputs (m, dim) and labels (m,), as arrays or lists."""

    x: InMemory
    y: InMemory

    def _read(self) -> TrainingData:
        from sweep.datasets.in_memory import from_arrays

        return from_arrays(self.x, self.y)


class Tabular(Given):
    """Data in columns."""

    target: Column = "y"
    features: Annotated[tuple[Column, ...], OneOrMore] | None = None
    ignore: Annotated[tuple[Column, ...], OneOrMore] = ()
    decimal: Literal[".", ","] | None = None

    def _selection(self) -> "Selection":
        from sweep.datasets.columns import Selection

        return Selection(self.target, self.features, self.ignore, self.decimal)


class Frame(Tabular):
    """A pandas data frame."""

    frame: InMemory

    def _read(self) -> TrainingData:
        from sweep.datasets.in_memory import from_frame

        return from_frame(self.frame, self._selection())


class File(Tabular):
    """A file, relative to the spec. Stores get shared, so their copy of the spec omits folders."""

    path: Annotated[Path, PlainSerializer(lambda path: path.name, when_used="json")]
    sheet: str | None = None
    header: bool | None = None

    @field_validator("path")
    @classmethod
    def _beside_spec(cls, path: Path, info: ValidationInfo) -> Path:
        return ((info.context or Path()) / os.path.expanduser(path)).absolute()

    def _read(self) -> TrainingData:
        from sweep.datasets.file_formats import read_file

        whole = self.samples is None and not self.drop_duplicates
        selection = replace(self._selection(), header=self.header)
        return read_file(self.path, selection, sheet=self.sheet, whole=whole)


#: The key that tells each kind of source from the others.
SOURCES: dict[str, type[Source]] = {"path": File, "kind": Generated, "frame": Frame, "x": Arrays}


def _source(table: Any, info: ValidationInfo) -> Source:
    if isinstance(table, Source):
        return table
    if not isinstance(table, Mapping):
        raise ValueError("should be a table. Give each dataset a name: [datasets.NAME].")
    keys = [key for key in SOURCES if key in table]
    if len(keys) != 1:
        refuse_unknown(table, {key: None for kind in SOURCES.values() for key in kind.model_fields})
        raise ValueError("needs exactly one of `kind`, `path`, `frame`, or `x` with `y`.")
    return SOURCES[keys[0]].model_validate(table, context=info.context)


AnySource = Annotated[Source, PlainValidator(_source), SerializeAsAny()]
