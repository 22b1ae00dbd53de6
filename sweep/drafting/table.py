"""Find a file's table, its header and its target, from a column's name or number as typed."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sweep.core.model.problem import listed
from sweep.datasets.columns import find, folded
from sweep.datasets.file_formats import read_table
from sweep.datasets.header import UnclearHeader
from sweep.datasets.numerals import is_gap, is_number, text_of
from sweep.datasets.raw_table import Column, RawTable, ReadOptions
from sweep.drafting.choice import Choice
from sweep.errors import InputError

#: A message lists at most this many columns.
MOST_LISTED = 80


@dataclass(frozen=True, eq=False)
class Table:
    """A file's table, and the options that read it."""

    raw: RawTable
    options: ReadOptions
    header_is_guessed: bool = False

    @property
    def names(self) -> list[Column]:
        return self.raw.frame.columns.tolist()

    @property
    def target(self) -> int:
        """The place of the labels' column."""
        return len(self.names) - 1 if self.raw.is_arrays else find(self.names, self.options.target)

    def column(self, place: int) -> Column:
        """How a spec refers to this column: by its name if that is its own, or else by number."""
        for column in (self.names[place] or place + 1, place + 1):
            with suppress(InputError):
                if find(self.names, column) == place:
                    return column
        return place - len(self.names)

    def title(self, place: int) -> str:
        """How a sentence refers to this column."""
        name = self.names[place]
        return repr(name) if name and isinstance(name, str) else f"column {place + 1}"


def find_table(path: Path, target: str | None, options: ReadOptions) -> Table:
    """The table whose labels are in `target`. A refusal of that lists the columns."""
    try:
        if target is None:
            raise UnclearHeader("Name the column of the labels with --target.")
        table = _with_target(path, target, options)
        if table.raw.frame.empty:
            raise InputError("The table has no rows of data.")
        return table
    except InputError as error:
        if not (isinstance(error, UnclearHeader) or str(error).startswith("There is no column")):
            raise
        cause = re.sub(r" Choose from .*", "", str(error))
        raise InputError(f"{cause} {_columns_in_words(path, options)}") from None


def header_choices(table: Table) -> Iterator[Choice]:
    """The keys that say where the labels and the rows of data are."""
    raw, has_names = table.raw, isinstance(table.names[0], str)
    if raw.is_arrays:
        yield Choice("target", table.options.target, "The array of the labels.")
        yield Choice("features", [*(table.options.features or ["x"])], "The arrays of the inputs.")
        return
    yield Choice("target", table.column(table.target), "The column of the labels.")
    if has_names and raw.frame.index[0] == 1:  # The format keeps the names apart, as Parquet does.
        return
    reason = "A row names the columns." if has_names else "No row names the columns."
    question = "The first row could be names or data. Is this right?" * table.header_is_guessed
    yield Choice("header", has_names, f"{reason} Data start in row {raw.frame.index[0]}.", question)


def _with_target(path: Path, target: str, options: ReadOptions) -> Table:
    """What is typed is a name if a column has it, and else a number if it is one."""
    if not re.fullmatch(r"-?[0-9]{1,9}", target):
        return _by_name(path, replace(options, target=target))
    # A number may stand in any row of data, so it cannot show where the header is.
    table = _by_number(path, replace(options, target=int(target)))
    if target in table.names:
        return replace(table, options=replace(table.options, target=target))
    if not table.raw.is_arrays:
        find(table.names, int(target))
    return table


def _by_name(path: Path, options: ReadOptions) -> Table:
    name = str(options.target)
    if path.suffix.lower() == ".npz" and not options.features and folded(name).startswith("y_"):
        options = replace(options, features=("x" + name[1:],))  # as x_train goes with y_train
    raw = read_table(path, options)
    if not raw.is_arrays:
        find(raw.frame.columns.tolist(), options.target)
    return Table(raw, options)


def _by_number(path: Path, options: ReadOptions) -> Table:
    """Where the reader cannot tell a header from data, guess: names differ, and do not recur."""
    with suppress(UnclearHeader):
        return Table(read_table(path, options), options)
    text = read_table(path, replace(options, header=False)).frame.apply(text_of)
    first = text.iloc[0]
    recurs = (text.iloc[1:] == first).any().to_numpy(bool) & ~is_number(first)
    is_data = recurs.any() or is_gap(first)[1:].any() or not first.is_unique
    options = replace(options, header=not is_data)
    return Table(read_table(path, options), options, header_is_guessed=True)


def _columns_in_words(path: Path, options: ReadOptions) -> str:
    table = _by_number(path, replace(options, target=-1))
    if table.raw.is_arrays:
        return "In an .npz file, that is the name of an array."
    if isinstance(table.names[0], str):
        return f"The columns are {listed(map(repr, table.names), MOST_LISTED)}."
    first = text_of(table.raw.frame.iloc[0])
    values = listed((f"{place} ({value[:10]!r})" for place, value in first.items()), MOST_LISTED)
    return f"The columns have no names. Their numbers and first values are {values}."
