"""Find the table in a sheet of cells, below any title and among empty rows and columns."""

from itertools import dropwhile

import numpy as np
import pandas as pd

from sweep.datasets.cells import is_number, text_of
from sweep.datasets.columns import INDEX_NAME, Column, find, folded
from sweep.errors import InputError

#: The header is looked for in this many rows.
HEAD = 100


def table_in(sheet: pd.DataFrame, target: Column) -> pd.DataFrame:
    """The rows of data, indexed by their row numbers, under their columns' names or numbers."""
    cells = sheet.apply(text_of).set_axis(range(1, len(sheet) + 1))
    filled = (cells != "").to_numpy(bool)
    if not filled.any():
        raise InputError("The file is empty.")
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]

    row = _header_row(cells.head(HEAD), target)
    if row is None:
        return cells.set_axis(range(1, cells.shape[1] + 1), axis=1)

    header, body = _names(cells.loc[row]), cells.loc[row + 1 :]
    used = (header != "").to_numpy(bool) | (body != "").to_numpy(bool).any(axis=0)
    table = body.loc[:, used].set_axis(header[used].tolist(), axis=1)
    _refuse_unnamed(table, row)
    return table


def _names(row: pd.Series) -> pd.Series:
    """A row as column names, without the comment sign that numpy.savetxt puts before them."""
    return text_of(row).str.replace(r"^#\s+", "", regex=True)


def _header_row(head: pd.DataFrame, target: Column) -> int | None:
    """The fullest row that names the target, or else the last row above the first number."""
    rows = {number: _names(row) for number, row in head.iterrows()}
    above, first = None, None
    for first, row in rows.items():
        if is_number(row).any():
            break
        above = first
    # pandas calls the columns of a bare array 0, 1, 2, …
    names = [name for name in rows[first] if name]
    counted = names == [str(place) for place in range(len(names))]

    if isinstance(target, int):
        if counted and above is None and len(names) > 1:
            raise InputError(
                f"Row {first} may be data or a header of numbers. For a header, give `target` as "
                "a name in quotes; for data, add a header above it."
            )
        if above is None and not all(is_number(rows[first]) == is_number(text_of(head.iloc[-1]))):
            raise InputError(
                f"Row {first} is unlike the last rows. If it is a title or a header, give `target` "
                "as a name; if it is data, correct it."
            )
        return above

    def names_target(number: int) -> bool:
        row = rows[number]
        is_data = is_number(row[row != ""]).all() and not (counted and number == first)
        return not is_data and folded(target) in map(folded, row)

    if candidates := list(filter(names_target, rows)):
        return max(candidates, key=lambda number: np.sum(rows[number] != ""))
    if above is None and not counted:
        raise InputError(
            f"No header names the column {target!r}. Add a header, or give `target` as a column "
            "number, such as -1 for the last."
        )
    find(rows[above or first].tolist(), target)  # raises, with the nearest name
    return above


def _refuse_unnamed(table: pd.DataFrame, header: int) -> None:
    """Only an index, on the left, goes unnamed. Elsewhere a cell with no name means a shift."""
    after_index = dropwhile(
        lambda column: INDEX_NAME.fullmatch(folded(column[1])), enumerate(table.columns)
    )
    for place, name in after_index:
        if not name:
            row = (table.iloc[:, place] != "").idxmax()
            raise InputError(
                f"Row {row} has a value in column {place + 1}, which has no name in row {header}. "
                "Name the column, or remove the stray separator."
            )
