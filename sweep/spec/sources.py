"""The [datasets.NAME] tables: where data come from, and what is done to them.

The readers are imported on use, so a study on generated data never waits for pandas.
"""

import math
import os
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import fields, replace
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
from sweep.core.model.setting import Setting
from sweep.datasets import TrainingData, prepare, synthetic
from sweep.datasets.streams import Stream
from sweep.spec.axes import IntegerAxis, PositiveAxis
from sweep.spec.table import Count, Number, OneOrMore, Table, Whole, as_list, plain, refuse_unknown

if TYPE_CHECKING:
    from sweep.datasets.raw_table import RawTable, ReadOptions

#: The keys that may list several values, and the tag that each gives to its datasets' names.
FAMILY_TAGS = {"samples": "m", "dim": "d", "angle": "angle"}


def _lone_or(axis: Any) -> BeforeValidator:
    """Accept one value or an axis. A list of one stays a list, as it adds a tag to the name."""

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


def _classes(classes: Any) -> Any:
    """Two groups of labels, where a lone label stands for a group of one."""
    if classes is None:
        return None
    groups = tuple(tuple(as_list(group)) for group in as_list(classes))
    are_labels = all(isinstance(label, str | int | float) for group in groups for label in group)
    if len(groups) != 2 or not all(groups) or not are_labels:
        raise ValueError(
            'should list the class that is -1 and the one that is +1, such as ["cat", "dog"]. '
            'A list joins several labels into one class: ["cat", ["dog", "fox"]].'
        )
    return groups


#: A value, a sorted tuple of them, or None.
Sizes = Annotated[Any, _lone_or(IntegerAxis)]
Angles = Annotated[Any, _lone_or(PositiveAxis)]
Column = Annotated[str | int, BeforeValidator(_column)]
Columns = Annotated[tuple[Column, ...], OneOrMore]
#: The store keeps the data themselves, so its copy of the spec only says what they were.
InMemory = Annotated[
    Any, PlainSerializer(lambda data: f"<{type(data).__name__}>", when_used="json")
]


class Source(Table):
    """One dataset, or a family with one for each combination of the listed values."""

    samples: Sizes = None
    seed: Whole = 0
    preprocess: Annotated[tuple[Literal["standardize", "unit"], ...], BeforeValidator(_steps)] = ()
    standardize_labels: bool = False
    drop_duplicates: bool = False

    @property
    def family(self) -> dict[str, tuple[float, ...]]:
        """The keys that list several values."""
        return {key: value for key, value in self if key in FAMILY_TAGS and type(value) is tuple}

    def members(self, name: str) -> Iterator[tuple[str, Self]]:
        """Each dataset's name, and a copy of this table with its one value for each listed key."""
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

    def load(self, name: str, setting: Setting) -> Iterator[TrainingData]:
        for member_name, member in self.members(name):
            rows = np.arange(1, member.samples + 1)
            data = self._preprocessed(TrainingData(member_name, member._inputs(), 0.0 * rows, rows))
            data = prepare.check_directions(data, drop=self.drop_duplicates)
            data = replace(data, y=self._labels(data.x, setting))
            if self.standardize_labels:
                data = prepare.standardize_labels(data)
            yield prepare.shuffle_labels(data, self.seed) if "shuffled" in self.labels else data

    def _inputs(self) -> Floats:
        rng = Stream.INPUTS.generator(self.seed)
        if self.angle is not None:
            return synthetic.sphere_with_angle(rng, self.samples, self.dim, self.angle)
        return synthetic.KINDS[self.kind](rng, self.samples, self.dim)

    def _labels(self, x: Floats, setting: Setting) -> Floats:
        rng = Stream.LABELS.generator(self.seed)
        if "teacher" in self.labels:
            return synthetic.teacher_labels(rng, x, self.teacher_width)
        if "eigenvector" in self.labels:
            return synthetic.eigenvector_labels(rng, x, self.eigenvector, setting)
        return rng.standard_normal(len(x))


class Given(Source):
    """The user's own data. Subsets come after preprocessing, so a row is the same in each."""

    labels: Literal["given", "shuffled"] = "given"
    categorical: Columns = ()
    classes: Annotated[Any, BeforeValidator(_classes)] = None
    missing: Literal["refuse", "drop"] = "refuse"

    @abstractmethod
    def raw_table(self) -> "RawTable":
        """The source's rows and columns, before any is chosen or converted."""

    def read_options(self) -> "ReadOptions":
        """The keys that say how to get inputs and labels out of the source."""
        from sweep.datasets.raw_table import ReadOptions

        keys = {field.name for field in fields(ReadOptions)}
        return ReadOptions(**{key: value for key, value in self if key in keys})

    def load(self, name: str, setting: Setting) -> Iterator[TrainingData]:
        from sweep.datasets.extract import extract

        whole = extract(self.raw_table(), self.read_options())
        whole = self._preprocessed(prepare.drop_repeats(whole) if self.drop_duplicates else whole)
        if self.standardize_labels:
            whole = prepare.standardize_labels(whole)
        for member_name, member in self.members(name):
            data = replace(whole, name=member_name)
            if member.samples is not None:
                data = prepare.subset(data, member.samples, self.seed)
            check_size(*data.x.shape)
            data = prepare.check_directions(data, drop=self.drop_duplicates)
            yield prepare.shuffle_labels(data, self.seed) if self.labels == "shuffled" else data


class Arrays(Given):
    """Inputs (m, dim) and labels (m,), as arrays or lists."""

    x: InMemory
    y: InMemory

    def raw_table(self) -> "RawTable":
        from sweep.datasets.in_memory import from_arrays

        return from_arrays(self.x, self.y)

    def read_options(self) -> "ReadOptions":
        return replace(super().read_options(), target=-1)


class Tabular(Given):
    """Data in columns."""

    target: Column = "y"
    features: Columns | None = None
    ignore: Columns = ()
    decimal: Literal[".", ","] | None = None


class Frame(Tabular):
    """A pandas data frame."""

    frame: InMemory

    def raw_table(self) -> "RawTable":
        from sweep.datasets.in_memory import from_frame

        return from_frame(self.frame)


class File(Tabular):
    """A file, relative to the spec. Stores get shared, so their copy of the spec omits folders."""

    path: Annotated[Path, PlainSerializer(lambda path: path.name, when_used="json")]
    sheet: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"

    @field_validator("path")
    @classmethod
    def _beside_spec(cls, path: Path, info: ValidationInfo) -> Path:
        return ((info.context or Path()) / os.path.expanduser(path)).absolute()

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "text".encode(encoding)
        except LookupError:
            raise ValueError(
                f'{encoding!r} is not a text encoding. Common ones are "utf-8", "cp1252" (Excel '
                'on Windows) and "utf-16".'
            ) from None
        return encoding

    def raw_table(self) -> "RawTable":
        from sweep.datasets.file_formats import read_table

        drops_rows = self.samples or self.drop_duplicates or self.classes or self.missing == "drop"
        return read_table(self.path, self.read_options(), all_rows=not drops_rows)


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
