"""The [datasets.NAME] tables: where data come from, and what is done to them.

The readers are imported on use, so a study on generated data never waits for pandas.
"""

import logging
import math
import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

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

from sweep.core.model.problem import listed
from sweep.core.model.setting import Setting
from sweep.datasets import Dataset, Redrawn, TrainingData, prepare, synthetic
from sweep.datasets.distributions import Distribution, Subsets, Synthetic
from sweep.datasets.training_data import Family
from sweep.errors import InputError
from sweep.spec.axes import MAX_AXIS, IntegerAxis, PositiveAxis, Seeds
from sweep.spec.table import Count, Number, OneOrMore, Table, Whole, as_list, plain, refuse_unknown

if TYPE_CHECKING:
    from sweep.datasets.raw_table import RawTable, ReadOptions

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
DataSeeds = Annotated[Any, BeforeValidator(_data_seeds)]
Column = Annotated[str | int, BeforeValidator(_column)]
Columns = Annotated[tuple[Column, ...], OneOrMore]
#: The store keeps the data themselves, so its copy of the spec only says what they were.
InMemory = Annotated[
    Any, PlainSerializer(lambda data: f"<{type(data).__name__}>", when_used="json")
]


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


class Given(Source):
    """The user's own data. Subsets come after preprocessing, so a row is the same in each."""

    labels: Literal["given", "shuffled"] = "given"
    categorical: Columns = ()
    classes: Annotated[Any, BeforeValidator(_classes)] = None
    missing: Literal["refuse", "drop"] = "refuse"

    @model_validator(mode="after")
    def _draws_differ(self) -> Self:
        if (self.redraw or "seed" in self.family) and not (self.samples or self.labels != "given"):
            raise ValueError(
                f"{'`redraw`' if self.redraw else 'a list for `seed`'} needs `samples`, the size "
                'of each subset, or labels = "shuffled". Otherwise every draw is the same.'
            )
        return self

    @abstractmethod
    def raw_table(self) -> "RawTable":
        """The source's rows and columns, before any is chosen or converted."""

    def read_options(self) -> "ReadOptions":
        """The keys that say how to get inputs and labels out of the source."""
        from sweep.datasets.raw_table import ReadOptions

        keys = {field.name for field in fields(ReadOptions)}
        return ReadOptions(**{key: value for key, value in self if key in keys})

    def _distributions(self) -> Callable[[Any], Distribution]:
        from sweep.datasets.extract import extract

        pool = extract(self.raw_table(), self.read_options())
        pool = prepare.drop_repeats(pool) if self.drop_duplicates else pool
        pool = prepare.preprocess(pool, self.preprocess)
        if self.standardize_labels:
            pool = prepare.standardize_labels(pool)
        return lambda member: Subsets(
            pool=pool,
            samples=member.samples or 0,
            shuffled=self.labels == "shuffled",
            drop_duplicates=self.drop_duplicates,
        )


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
