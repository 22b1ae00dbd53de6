"""Find the table in a sheet of cells, below any title and among empty rows and columns."""

from itertools import dropwhile, takewhile

import numpy as np
import pandas as pd

from sweep.datasets.columns import UNNAMED, Column, Selection, find, folded
from sweep.datasets.numerals import MISSING, is_number, text_of
from sweep.errors import InputError

#: The header is looked for in this many rows.
HEAD = 100
#: A number this many ranges away from the rest of its column may be the column's name.
FAR = 5

Rows = dict[int, pd.Series]


def table_in(sheet: pd.DataFrame, selection: Selection) -> pd.DataFrame:
    """The rows of data, indexed by their row numbers, under their columns' names or numbers."""
    cells = sheet.apply(text_of).set_axis(range(1, len(sheet) + 1))
    filled = (cells != "").to_numpy(bool)
    if not filled.any():
        raise InputError("The file is empty.")
    cells = cells.loc[filled.any(axis=1), filled.any(axis=0)]

    overhangs = cells.iloc[-1, -1] == ""
    rows = {number: _names(row, overhangs) for number, row in cells.head(HEAD).iterrows()}
    if (row := _header_row(rows, selection)) is None:
        return cells.set_axis(range(1, cells.shape[1] + 1), axis=1)

    header, body = rows[row], cells.loc[row + 1 :]
    used = (header != "").to_numpy(bool) | (body != "").to_numpy(bool).any(axis=0)
    table = body.loc[:, used].set_axis(header[used].tolist(), axis=1)
    _refuse_unnamed(table, row)
    return table


def mentions(sheet: pd.DataFrame, target: Column) -> bool:
    """Whether a cell near the top of the sheet could be the target's name."""
    cells = sheet.head(HEAD).to_numpy().flat
    return isinstance(target, str) and folded(target) in map(folded, cells)


def _names(row: pd.Series, overhangs: bool) -> pd.Series:
    """A row as column names, without the comment sign that numpy.savetxt puts before them."""
    names = text_of(row).str.replace(r"^#\s+", "", regex=True)
    # Between spaces the sign is a cell, and pushes the last name past the data.
    return names.shift(-1, fill_value="") if names.iloc[0] == "#" and overhangs else names


def _header_row(rows: Rows, selection: Selection) -> int | None:
    """None if there is no header."""
    if selection.header is False:
        return None
    if selection.header:  # A title fills fewer cells.
        most = max(map(_fullness, rows.values()))
        return next(number for number, row in rows.items() if 2 * _fullness(row) > most)
    if isinstance(selection.target, str):
        return _row_naming(rows, selection.target)
    return _row_before_data(rows)


def _fullness(row: pd.Series) -> int:
    return int(np.sum(row != ""))


def _row_naming(rows: Rows, target: str) -> int:
    """The fullest row that names the target."""
    data = [number for number, row in rows.items() if _is_data(row, rows[max(rows)])]
    candidates = [
        number
        for number, row in rows.items()
        if number not in data and folded(target) in map(folded, row)
    ]
    fullness = {number: _fullness(row) for number, row in rows.items()}
    if not candidates:
        if (above := _row_above_numbers(rows)) is not None:
            find(rows[above].tolist(), target)  # raises, with the nearest name
        raise InputError(
            f"No header names the column {target!r}. Set `target` to a column's name or, if the "
            "file has no header, to its number, such as -1 for the last. A header of numbers "
            "needs header = true."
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
    first, last = rows[number], rows[max(rows)]
    if _counts_columns(first) or any(is_number(first) != is_number(last)) or _stands_out(rows):
        raise InputError(
            f"Row {number} may be a header or data. Set header = true or header = false."
        )
    return None


def _stands_out(rows: Rows) -> bool:
    """Whether the first row's numbers could be names, such as years, doses or wavelengths."""
    text = pd.DataFrame(rows.values()).loc[:, is_number(rows[min(rows)])]
    cells = pd.Series(text.to_numpy().ravel()).str.replace(",", ".").str.replace("−", "-")
    values = pd.to_numeric(cells, errors="coerce").to_numpy(float).reshape(text.shape)
    values = np.where(np.isfinite(values), values, np.nan)
    first, rest = values[0], values[1:]
    if not rest.size or len(set(first)) < len(first):
        return False
    whole = (values % 1 == 0).all(axis=1)
    # The last name is often the odd one, as the label's.
    steps = np.diff(values[:, : max(3, len(first) - 1)])
    even = np.isclose(steps, steps[:, :1]).all(axis=1) & (len(first) > 2)
    far = np.abs(first - np.median(rest, axis=0)) > FAR * np.ptp(rest, axis=0)
    patterned = any(rule[0] and rule[1:].mean() < 0.5 for rule in np.array([whole, even]))
    return patterned or bool(len(rest) > 1 and far.mean() >= 0.5)


def _row_above_numbers(rows: Rows) -> int | None:
    """The last of the leading rows of words. A row of missing values is data."""

    def is_words(number: int) -> bool:
        return not (is_number(rows[number]).any() or rows[number].str.lower().isin(MISSING).all())

    return max(takewhile(is_words, rows), default=None)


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
