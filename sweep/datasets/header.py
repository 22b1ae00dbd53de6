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


class UnclearHeader(InputError):
    """The first row may be names or data, and `header` must say which."""


class Row:
    """One of a sheet's first rows, and what it looks like."""

    def __init__(self, number: int, text: pd.Series, overhangs: bool) -> None:
        # numpy.savetxt puts # before the names. Between spaces, it pushes the last past the data.
        text = text_of(text).str.replace(r"^#\s+", "", regex=True)
        text = text.shift(-1, fill_value="") if text.iloc[0] == "#" and overhangs else text
        self.number, self.text, self.is_number = number, text.to_numpy(object), is_number(text)
        self.fullness = np.count_nonzero(self.text != "")
        self.is_words = not (self.is_number.any() or is_gap(text).all())
        numbers = self.text[self.is_number].tolist()
        #: pandas calls the columns of a bare array 0, 1, 2, …
        self.counts_up = len(numbers) > 1 and numbers == [*map(str, range(len(numbers)))]

    def is_data(self, last: "Row") -> bool:
        """All numbers, or numbers just where the last row has them: y in 3,5,y may be a label."""
        alike = self.is_number.sum() == self.fullness or all(self.is_number == last.is_number)
        return bool(self.is_number.any() and alike and not self.counts_up)


def table_in(sheet: pd.DataFrame, options: ReadOptions, *, quoted: bool = False) -> RawTable:
    """The rows of data under their columns' names. `quoted` says that each began with a quote."""
    sheet = sheet.set_axis(range(1, len(sheet) + 1))
    text = sheet.apply(text_of)
    if not (filled := (text != "").to_numpy(bool)).any():
        raise InputError("The file is empty.")
    text = text.loc[filled.any(axis=1), filled.any(axis=0)]
    top = [Row(number, row, text.iloc[-1, -1] == "") for number, row in text.head(HEAD).iterrows()]

    rows, last = top, top[-1]
    # scikit-learn's files start with the numbers of rows and of features, then the class names.
    if has_counts := (
        top[0].text[:2].tolist() == [str(len(text) - 1), str(last.fullness - 1)]
        and any(top[0].is_number != last.is_number)
        and not (top[0].is_number[2:].any() or isinstance(options.target, str))
    ):
        rows = top[1:]
    elif not options.header:  # A title is one value.
        rows = [*dropwhile(lambda row: row.is_words and row.fullness == 1 < last.fullness, top)]
    is_bare = options.header is False or (options.header and has_counts)
    header = None if is_bare else _header_among(rows, options)

    body = text.loc[header.number + 1 if header else rows[0].number :]
    used = (body != "").to_numpy(bool).any(axis=0)
    names: Sequence[Column] = range(1, used.sum() + 1)
    skipped = [row.number for row in top[: top.index(header or rows[0])]]
    notes = [f"skipped the rows above the table: {listed(skipped)}"] if skipped else []
    if header:
        used |= header.text != ""
        names = _aligned(header.text[used].tolist(), body.loc[:, used], header.number, quoted)
        notes += [f"took row {header.number} as the header"] * isinstance(options.target, int)
    return RawTable(sheet.loc[body.index, body.columns[used]].set_axis(names, axis=1), tuple(notes))


def _header_among(rows: list[Row], options: ReadOptions) -> Row | None:
    first, last, target = rows[0], rows[-1], options.target
    most = max(row.fullness for row in rows)
    declared = next(row for row in rows if 2 * row.fullness > most)  # A title holds fewer values.
    words = list(takewhile(lambda row: row.is_words, rows))
    above_numbers = words[-1] if 0 < len(words) < len(rows) else None

    if isinstance(target, str):
        naming = [row for row in rows if folded(target) in map(folded, row.text)]
        if options.header and declared in naming:
            return declared
        # In a table without numbers, such as votes of y and n, a name that recurs is a value.
        recurs = len(naming) > 1 and not any(row.is_number.any() for row in rows)
        if recurs or not (naming := [row for row in naming if not row.is_data(last)]):
            if not recurs and (words or options.header):
                find((above_numbers or declared).text.tolist(), target)  # names the nearest
            raise UnclearHeader(
                f"No header names the column {target!r}. Set `target` to a column's name or, if "
                "the file has no header, to its number, such as -1 for the last. A header that "
                "looks like data needs header = true."
            )
        header = max(naming, key=lambda row: row.fullness)
        for row in rows[: rows.index(header)]:
            if row.is_data(last) and row.fullness >= header.fullness:
                raise InputError(
                    f"Row {row.number} holds data, above the header in row {header.number}. "
                    "Move it."
                )
        return header

    if options.header:
        below = rows[rows.index(declared) :]
        if declared is not first and declared.is_data(last) and not _stands_out(below, order=True):
            raise InputError(
                f"header = true, but row {first.number} is too short to name the columns and row "
                f"{declared.number} looks like data. If it is data, remove the rows above it and "
                "set header = false. If it is the header, give `target` by its name."
            )
        return declared
    differs = first.is_words or any(first.is_number != last.is_number)
    if not above_numbers and (differs or first.counts_up or _stands_out(rows)):
        raise UnclearHeader(
            f"Row {first.number} may be a header or data. Set header = true or header = false."
        )
    return above_numbers


def _stands_out(rows: list[Row], order: bool = False) -> bool:
    """Whether the first row's numbers could be names, such as years, doses or wavelengths.

    With `order`, it is enough that they ascend or descend.
    """
    text = pd.Series(np.concatenate([row.text[rows[0].is_number] for row in rows]), dtype=str)
    values = pd.to_numeric(text.str.replace(",", ".").str.replace("−", "-"), errors="coerce")
    values = np.where(np.isfinite(values), values, np.nan).reshape(len(rows), -1)
    first, rest = values[0], values[1:]
    # The last name is often the odd one, as the label's.
    steps = np.diff(values[:, : max(3, len(first) - 1)])
    if order and len(first) > 3 and (all(steps[0] > 0) or all(steps[0] < 0)):
        return True
    if not rest.size or len(set(first)) < len(first):
        return False
    whole = (values % 1 == 0).all(axis=1)
    even = np.isclose(steps, steps[:, :1]).all(axis=1) & (len(first) > 2)
    far = np.abs(first - np.median(rest, axis=0)) > FAR * np.ptp(rest, axis=0)
    patterned = any(rule[0] and rule[1:].mean() < 0.5 for rule in np.array([whole, even]))
    return patterned or bool(len(rest) > 1 and far.mean() >= 0.5)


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
