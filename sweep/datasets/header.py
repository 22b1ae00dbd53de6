"""Find the header and the data in a sheet, below any title and among empty rows and columns."""

from collections.abc import Sequence
from itertools import dropwhile, takewhile

import numpy as np
import pandas as pd

from sweep.core.model.problem import listed
from sweep.datasets.columns import UNNAMED, find, folded
from sweep.datasets.numerals import is_gap, is_number, text_of
from sweep.datasets.raw_table import Column, RawTable, ReadOptions
from sweep.errors import InputError

#: The header is looked for in this many rows.
HEAD = 100
#: A number this many ranges away from the rest of its column may be the column's name.
FAR = 5

#: The text of a sheet's first rows, by their row numbers.
Rows = dict[int, pd.Series]


def table_in(sheet: pd.DataFrame, options: ReadOptions, *, quoted: bool = False) -> RawTable:
    """The rows of data under their columns' names. `quoted` says that each began with a quote."""
    sheet = sheet.set_axis(range(1, len(sheet) + 1))
    text = sheet.apply(text_of)
    filled = (text != "").to_numpy(bool)
    if not filled.any():
        raise InputError("The file is empty.")
    text = text.loc[filled.any(axis=1), filled.any(axis=0)]

    overhangs = text.iloc[-1, -1] == ""
    rows = {number: _names(row, overhangs) for number, row in text.head(HEAD).iterrows()}
    titles = _title_rows(rows, len(text), options)
    header = _header_row(rows, titles, options)
    body = text.loc[(header or max(titles, default=0)) + 1 :]

    notes = []
    if skipped := [number for number in rows if number < header] if header else titles:
        notes.append(f"skipped the rows above the table: {listed(skipped)}")
    used = (body != "").to_numpy(bool).any(axis=0)
    if header is None:
        names: Sequence[Column] = list(range(1, used.sum() + 1))
    else:
        if not isinstance(options.target, str):
            notes.append(f"took row {header} as the header")
        used |= (rows[header] != "").to_numpy(bool)
        names = _aligned(rows[header][used].tolist(), body.loc[:, used], header, quoted)
    return RawTable(sheet.loc[body.index, body.columns[used]].set_axis(names, axis=1), tuple(notes))


def _names(row: pd.Series, overhangs: bool) -> pd.Series:
    """A row as column names, without the comment sign that numpy.savetxt puts before them."""
    names = text_of(row).str.replace(r"^#\s+", "", regex=True)
    # Between spaces the sign is a value, and pushes the last name past the data.
    return names.shift(-1, fill_value="") if names.iloc[0] == "#" and overhangs else names


def _title_rows(rows: Rows, count: int, options: ReadOptions) -> list[int]:
    """The leading rows that are neither names nor data, in a sheet of `count` rows."""
    (number, first), last = next(iter(rows.items())), rows[max(rows)]
    # scikit-learn's files start with the numbers of rows and of features, then the class names.
    is_counts = first.tolist()[:2] == [str(count - 1), str(_fullness(last) - 1)]
    if is_counts and not is_number(first)[2:].any() and not isinstance(options.target, str):
        return [number] if any(is_number(first) != is_number(last)) else []
    if options.header:
        return []
    return list(
        takewhile(lambda n: _fullness(rows[n]) == 1 < _fullness(last) and _is_words(rows[n]), rows)
    )


def _header_row(rows: Rows, titles: list[int], options: ReadOptions) -> int | None:
    """The header's row number, or None if there is no header."""
    rows = {number: row for number, row in rows.items() if number not in titles}
    if options.header is False or (options.header and titles):  # a count line was the "header"
        return None
    if options.header:
        return _declared_header(rows, by_name=isinstance(options.target, str))
    if isinstance(options.target, str):
        return _row_naming(rows, options.target)

    number, first, last = min(rows), rows[min(rows)], rows[max(rows)]
    if (above := _row_above_numbers(rows)) is not None:
        return above
    differs = _is_words(first) or any(is_number(first) != is_number(last))
    if differs or _counts_columns(first) or _stands_out(rows):
        raise InputError(
            f"Row {number} may be a header or data. Set header = true or header = false."
        )
    return None


def _declared_header(rows: Rows, by_name: bool) -> int:
    """The first row that is over half full, since a title holds fewer values."""
    most = max(map(_fullness, rows.values()))
    header = next(number for number, row in rows.items() if 2 * _fullness(row) > most)
    below = {number: row for number, row in rows.items() if number >= header}
    if header > min(rows) and not by_name and _is_data(rows[header], rows[max(rows)]):
        steps = np.sign(np.diff(_values(below)[0, :-1]))
        in_order = len(steps) > 1 and abs(steps.sum()) == len(steps)
        if not (in_order or _stands_out(below)):
            raise InputError(
                f"header = true, but row {min(rows)} is too short to name the columns and row "
                f"{header} looks like data. If it is data, remove the rows above it and set "
                "header = false. If it is the header, give `target` by its name."
            )
    return header


def _row_naming(rows: Rows, target: str) -> int:
    """The fullest row that names the target."""
    data = [number for number, row in rows.items() if _is_data(row, rows[max(rows)])]
    naming = [number for number, row in rows.items() if folded(target) in map(folded, row)]
    # In a table without numbers, such as votes of y and n, a name that recurs is a value.
    recurs = len(naming) > 1 and not any(is_number(row).any() for row in rows.values())
    candidates = [] if recurs else [number for number in naming if number not in data]
    if not candidates:
        if not recurs and _is_words(rows[above := _row_above_numbers(rows) or min(rows)]):
            find(rows[above].tolist(), target)  # raises, with the nearest name
        raise InputError(
            f"No header names the column {target!r}. Set `target` to a column's name or, if the "
            "file has no header, to its number, such as -1 for the last. A header that looks "
            "like data needs header = true."
        )
    header = max(candidates, key=lambda number: _fullness(rows[number]))
    for number in data:
        if number < header and _fullness(rows[number]) >= _fullness(rows[header]):
            raise InputError(f"Row {number} holds data, above the header in row {header}. Move it.")
    return header


def _stands_out(rows: Rows) -> bool:
    """Whether the first row's numbers could be names, such as years, doses or wavelengths."""
    values = _values(rows)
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


def _values(rows: Rows) -> np.ndarray:
    """The columns in which the first row has a number, read roughly, with NaN for other text."""
    text = pd.DataFrame(rows.values()).loc[:, is_number(rows[min(rows)])]
    flat = pd.Series(text.to_numpy().ravel()).str.replace(",", ".").str.replace("−", "-")
    values = pd.to_numeric(flat, errors="coerce").to_numpy(float).reshape(text.shape)
    return np.where(np.isfinite(values), values, np.nan)


def _fullness(row: pd.Series) -> int:
    return int(np.sum(row != ""))


def _is_words(row: pd.Series) -> bool:
    """Whether the row has no number. A row of nothing but gaps is data, and so is not words."""
    return not (is_number(row).any() or is_gap(row).all())


def _row_above_numbers(rows: Rows) -> int | None:
    """The last of the leading rows of words, unless no row of another kind follows them."""
    words = list(takewhile(lambda number: _is_words(rows[number]), rows))
    return words[-1] if 0 < len(words) < len(rows) else None


def _is_data(row: pd.Series, last: pd.Series) -> bool:
    """All numbers, or numbers just where the last row has them: the y in 3,5,y may be a label."""
    numbers = is_number(row)
    alike = numbers[row != ""].all() or np.array_equal(numbers, is_number(last))
    return bool(numbers.any() and alike) and not _counts_columns(row)


def _counts_columns(row: pd.Series) -> bool:
    """pandas calls the columns of a bare array 0, 1, 2, …"""
    names = row[is_number(row)].tolist()
    return len(names) > 1 and names == [str(place) for place in range(len(names))]


def _aligned(names: list[str], body: pd.DataFrame, header: int, quoted: bool) -> list[str]:
    """A name for each column. Only an index, on the left, may have an empty one."""
    if all(names[:-1]) and not names[-1] and (body.iloc[:, -1] != "").all():
        # R's write.table starts each row with its name, and leaves no place for it in the header.
        first = body.iloc[:, 0]
        counts = first.tolist() == [str(row + 1) for row in range(len(body))]
        if counts or (quoted and first.is_unique and not first.str.contains(r"\d[.,]\d").any()):
            return ["", *names[:-1]]
    for place, name in dropwhile(lambda pair: UNNAMED.fullmatch(folded(pair[1])), enumerate(names)):
        if not name:
            raise InputError(
                f"Row {(body.iloc[:, place] != '').idxmax()} has a value in column {place + 1}, "
                f"which has no name in row {header}. Name the column, or remove the stray "
                "separator. If the rows start with their own names, start the header with `id`."
            )
    return names
