"""From a table's cells to numbers, with no guess where a cell can be read in two ways.

A table here is a data frame whose index holds the row numbers that messages quote.
"""

from typing import Literal

import numpy as np
import pandas as pd

from sweep.core.arrays import Booleans, Floats
from sweep.core.problem import LARGEST_VALUE, listed
from sweep.errors import InputError

Mark = Literal[".", ","]

MISSING = ("", "-", "?", "na", "n/a", "#n/a", "nan", "null")
#: 1,234 and 1.234 are a thousand in one country and about one in the next.
AMBIGUOUS = r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}"
SPACERS = " \u00a0\u202f'’"


def text_of(cells: pd.Series) -> pd.Series:
    """The cells as trimmed text, with an empty string for a missing one."""
    return cells.astype("string[pyarrow]").fillna("").str.strip()


def is_number(text: pd.Series, marks: tuple[Mark, ...] = (".", ",")) -> Booleans:
    """Which cells are numbers when one of `marks` is the decimal mark."""
    forms = (
        rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{_group_marks(mark)}][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+"
        for mark in marks
    )
    return text.str.fullmatch(rf"[+−-]?(?:{'|'.join(forms)})(?:[eE][+−-]?[0-9]+)?").to_numpy(bool)


def to_numbers(table: pd.DataFrame, decimal: Mark | None, usual: Mark | None) -> Floats:
    """All cells as float64.

    The decimal mark is `decimal` if given, else the one that the cells show, else the one that is
    `usual` in this format, if any.
    """
    values = np.empty(table.shape)
    typed = np.array([dtype.kind in "biuf" for dtype in table.dtypes])
    values[:, typed] = table.loc[:, typed].to_numpy(float, na_value=np.nan)
    if not typed.all():
        values[:, ~typed] = _parse(table.loc[:, ~typed], decimal, usual)

    if (unusable := ~(np.abs(values) <= LARGEST_VALUE)).any():
        first = int(unusable.argmax())
        if np.isnan(value := values.flat[first]):
            raise _missing(table, first)
        raise InputError(
            f"{_place(table, first)} holds {value:g}, past the limit of {LARGEST_VALUE:g}. "
            "Rescale the column or remove the row."
        )
    return values


def two_classes(column: pd.Series) -> tuple[Floats, str] | None:
    """Text labels as ±1 in alphabetical order, and a note of that. None for numeric labels."""
    text = text_of(column)
    if column.dtype.kind in "iuf" or is_number(text).any():
        return None
    folded = text.str.lower()
    if set(folded.unique()) == {"-", "+"}:
        return np.where(folded == "+", 1.0, -1.0), "mapped the labels '-' to -1 and '+' to +1"
    if (missing := folded.isin(MISSING).to_numpy()).any():
        raise _missing(column.to_frame(), int(missing.argmax()))
    spelling = text.groupby(folded.to_numpy()).first()
    if len(spelling) != 2:
        found = listed(f"{name!r} in row {(text == name).idxmax()}" for name in spelling)
        raise InputError(
            f"Text labels need exactly two classes, but column {column.name!r} has "
            f"{len(spelling):,}: {found}. Code them as numbers, or choose another `target`."
        )
    labels = np.where((folded == spelling.index[1]).to_numpy(bool), 1.0, -1.0)
    return labels, f"mapped the labels {spelling.iloc[0]!r} to -1 and {spelling.iloc[1]!r} to +1"


def _parse(table: pd.DataFrame, decimal: Mark | None, usual: Mark | None) -> Floats:
    # Each distinct spelling is read once, in order of first appearance.
    cells = pd.concat([text_of(column) for _, column in table.items()], ignore_index=True)
    codes, spellings = cells.factorize()
    codes, text = codes.reshape(table.shape, order="F"), pd.Series(spellings)

    def first(faulty: Booleans) -> tuple[int, str]:
        position = int(faulty[codes].argmax())
        return position, text.iloc[codes.flat[position]]

    with_point, with_comma = is_number(text, (".",)), is_number(text, (",",))
    if (words := ~(with_point | with_comma)).any():
        position, cell = first(words)
        if cell.lower() in MISSING:
            raise _missing(table, position)
        raise InputError(
            f"{_place(table, position)} holds {cell[:40]!r}, which is not a number. "
            "Correct it, or list the column in `ignore` if it is not needed."
        )

    mark = decimal
    if mark is None:
        points, commas = np.sum(~with_comma), np.sum(~with_point)
        mark = "," if commas > points else "." if points else usual
        ambiguous = text.str.replace("−", "-").str.fullmatch(AMBIGUOUS).to_numpy(bool)
        if mark:
            ambiguous = ambiguous & ~text.str.contains(mark, regex=False).to_numpy(bool)
        if ambiguous.any():
            position, cell = first(ambiguous)
            raise InputError(
                f"{_place(table, position)} holds {cell!r}, where the mark may set off decimals "
                'or thousands. Name the decimal mark: decimal = "." or decimal = ",".'
            )

    mark = mark or "."
    if (foreign := ~(with_point if mark == "." else with_comma)).any():
        position, cell = first(foreign)
        raise InputError(
            f"{_place(table, position)} holds {cell!r}, but the table's decimal mark is {mark!r}. "
            "Use one mark throughout."
        )
    plain = text.str.replace(f"[{_group_marks(mark)}]", "", regex=True)
    plain = plain.str.replace(mark, ".").str.replace("−", "-")
    # Arrow rounds correctly, which pandas' own parser does not.
    return plain.astype("float64[pyarrow]").to_numpy(float)[codes]


def _group_marks(mark: Mark) -> str:
    return SPACERS + ("," if mark == "." else ".")


def _place(table: pd.DataFrame, position: int) -> str:
    row, column = divmod(position, table.shape[1])
    return f"Row {table.index[row]}, column {table.columns[column]!r}"


def _missing(table: pd.DataFrame, position: int) -> InputError:
    return InputError(f"{_place(table, position)} is empty or NaN. Fill it in or remove the row.")
