"""Find the table in a sheet of cells, below any title and among empty rows and columns."""

from itertools import dropwhile, takewhile

import numpy as np
import pandas as pd

from sweep.datasets.cells import is_number, text_of
from sweep.datasets.columns import UNNAMED, Column, find, folded
from sweep.errors import InputError

#: The header is looked for in this many rows.
HEAD = 100

Rows = dict[int, pd.Series]


def table_in(sheet: pd.DataFrame, target: Column) -> pd.DataFrame:
    """The rows of data, indexed by their row numbers, under their columns' names or numbers."""
    cells = sheet.apply(text_of).set_axis(range(1, len(sheet) + 1))
    filled = (cells != "").to_numpy(bool)
    if not filled.any():
        raise InputError("The file is empty.")
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]

    rows = {number: _names(row) for number, row in cells.head(HEAD).iterrows()}
    row = _row_naming(rows, target) if isinstance(target, str) else _row_before_data(rows)
    if row is None:
        return cells.set_axis(range(1, cells.shape[1] + 1), axis=1)

    header, body = rows[row], cells.loc[row + 1 :]
    used = (header != "").to_numpy(bool) | (body != "").to_numpy(bool).any(axis=0)
    table = body.loc[:, used].set_axis(header[used].tolist(), axis=1)
    _refuse_unnamed(table, row)
    return table


def mentions(sheet: pd.DataFrame, target: Column) -> bool:
    """Whether a cell near the top of the sheet could be the target's name."""
    return isinstance(target, str) and folded(target) in map(
        folded, sheet.head(HEAD).to_numpy().flat
    )


def _names(row: pd.Series) -> pd.Series:
    """A row as column names, without the comment sign that numpy.savetxt puts before them."""
    return text_of(row).str.replace(r"^#\s+", "", regex=True)


def _row_naming(rows: Rows, target: str) -> int:
    """The fullest row that names the target."""
    data = [number for number, row in rows.items() if _is_data(row, rows[max(rows)])]
    candidates = [
        number
        for number, row in rows.items()
        if number not in data and folded(target) in map(folded, row)
    ]
    fullness = {number: np.sum(row != "") for number, row in rows.items()}
    if not candidates:
        if (above := _row_above_numbers(rows)) is not None:
            find(rows[above].tolist(), target)  # raises, with the nearest name
        raise InputError(
            f"No header names the column {target!r}. Set `target` to a column's name or, if the "
            "file has no header, to its number, such as -1 for the last."
        )
    header = max(candidates, key=fullness.__getitem__)
    for number in data:
        if number < header and fullness[number] >= fullness[header]:
            raise InputError(f"Row {number} holds data, above the header in row {header}. Move it.")
    return header


def _row_before_data(rows: Rows) -> int | None:
    """The header when the target is a number and cannot show it. None if there is no header."""
    if (above := _row_above_numbers(rows)) is not None:
        return above
    number = min(rows)
    if _counts_columns(rows[number]) or any(is_number(rows[number]) != is_number(rows[max(rows)])):
        raise InputError(
            f"Row {number} may be a header or data. If it is a header, give `target` as a name in "
            "quotes; if it is data, add a header above it."
        )
    return None


def _row_above_numbers(rows: Rows) -> int | None:
    return max(takewhile(lambda number: not is_number(rows[number]).any(), rows), default=None)


def _is_data(row: pd.Series, last: pd.Series) -> bool:
    """All numbers, or numbers just where the last row has them: the y in 3,5,y may be a label."""
    numbers = is_number(row)
    alike = numbers[row != ""].all() or np.array_equal(numbers, is_number(last))
    return bool(numbers.any() and alike) and not _counts_columns(row)


def _counts_columns(row: pd.Series) -> bool:
    """pandas calls the columns of a bare array 0, 1, 2, …"""
    names = row[is_number(row)].tolist()
    return len(names) > 1 and names == [str(place) for place in range(len(names))]


def _refuse_unnamed(table: pd.DataFrame, header: int) -> None:
    """Only an index, on the left, goes unnamed. Elsewhere a cell with no name means a shift."""
    after_index = dropwhile(
        lambda column: UNNAMED.fullmatch(folded(column[1])), enumerate(table.columns)
    )
    for place, name in after_index:
        if not name:
            row = (table.iloc[:, place] != "").idxmax()
            raise InputError(
                f"Row {row} has a value in column {place + 1}, which has no name in row {header}. "
                "Name the column, or remove the stray separator."
            )
