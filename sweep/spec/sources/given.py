"""The tables of the user's own data: arrays, a data frame or a file.

The readers are imported on use, so a study on generated data never waits for pandas.
"""

import os
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    PlainSerializer,
    ValidationInfo,
    field_validator,
    model_validator,
)

from sweep.datasets import TrainingData, prepare
from sweep.datasets.distributions import Distribution, Subsets
from sweep.spec.sources.source import Source
from sweep.spec.table import OneOrMore, as_list, plain

if TYPE_CHECKING:
    from sweep.datasets.raw_table import RawTable, ReadOptions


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


Column = Annotated[str | int, BeforeValidator(_column)]
Columns = Annotated[tuple[Column, ...], OneOrMore]
#: The store keeps the data themselves, so its copy of the spec only says what they were.
InMemory = Annotated[
    Any, PlainSerializer(lambda data: f"<{type(data).__name__}>", when_used="json")
]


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

    def pool(self) -> TrainingData:
        """All the rows that subsets are taken from, after preprocessing."""
        from sweep.datasets.extract import extract

        pool = extract(self.raw_table(), self.read_options())
        pool = prepare.drop_repeats(pool) if self.drop_duplicates else pool
        pool = prepare.preprocess(pool, self.preprocess)
        return prepare.standardize_labels(pool) if self.standardize_labels else pool

    def _distributions(self) -> Callable[[Any], Distribution]:
        pool = self.pool()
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
