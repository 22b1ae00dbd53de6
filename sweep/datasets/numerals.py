"""From a table's values to numbers, with no guess where a value can be read in two ways."""

from decimal import Decimal

import numpy as np
import pandas as pd

from sweep.core.arrays import Booleans, Floats
from sweep.core.model.problem import LARGEST_VALUE, listed
from sweep.datasets.raw_table import DecimalMark
from sweep.errors import InputError

#: The ways to write that a value is missing, in lower case.
GAPS = ("", "-", "?", ".", "na", "n/a", "#n/a", "<na>", "nan", "null")
#: 1,234 and 1.234 are a thousand in one country and about one in the next.
AMBIGUOUS = r"[+−-]?[1-9][0-9]{0,2}[%s][0-9]{3}"
#: What may set off thousands, for each decimal mark.
GROUP_MARKS = {".": " \u00a0\u202f'’,", ",": " \u00a0\u202f'’."}


def text_of(column: pd.Series) -> pd.Series:
    """The values as trimmed text, with an empty string for a missing one."""
    return column.astype("string[pyarrow]").fillna("").str.strip()


def is_gap(text: pd.Series) -> Booleans:
    return text.str.lower().isin(GAPS).to_numpy(bool)


def is_number(text: pd.Series, marks: str = ".,") -> Booleans:
    """Which values are numbers when one of `marks` is the decimal mark."""
    forms = (
        rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{GROUP_MARKS[mark]}][0-9]{{3}})+)(?:[{mark}][0-9]*)?"
        rf"|[{mark}][0-9]+"
        for mark in marks
    )
    return text.str.fullmatch(rf"[+−-]?(?:{'|'.join(forms)})(?:[eE][+−-]?[0-9]+)?").to_numpy(bool)


def to_numbers(
    frame: pd.DataFrame, decimal: DecimalMark | None, usual: DecimalMark | None
) -> Floats:
    """All values as float64, with NaN for a gap.

    The decimal mark of text is `decimal` if given, else the one that the text shows, else the one
    that is `usual` in this format, if any. A value stored as a number has no mark to misread.
    """
    values = np.empty(frame.shape)
    numeric = np.array([dtype.kind in "biuf" for dtype in frame.dtypes], bool)
    values[:, numeric] = frame.loc[:, numeric].to_numpy(float, na_value=np.nan)
    if not (rest := frame.loc[:, ~numeric]).empty:
        stored = np.column_stack([_stored_floats(column) for _, column in rest.items()])
        parsed = _parse(rest, np.isnan(stored), decimal, usual)
        values[:, ~numeric] = np.where(np.isnan(stored), parsed, stored)
    fault = f"holds {{value}}, past the limit of {LARGEST_VALUE:g}"
    refuse(frame, np.abs(values) > LARGEST_VALUE, fault, "Rescale the column or remove the row.")
    return values


def refuse(frame: pd.DataFrame, faulty: Booleans, fault: str, advice: str) -> None:
    """If any value is faulty, name the first and count the rest. `fault` may quote {value}."""
    if not faulty.any():
        return
    row, column = divmod(int(faulty.argmax()), frame.shape[1])
    rows, names = frame.index[faulty.any(axis=1)], frame.columns[faulty.any(axis=0)].tolist()
    fault = fault.format(value=repr(str(frame.iat[row, column]).strip()[:40]))
    message = f"Row {rows[0]}, column {frame.columns.tolist()[column]!r} {fault}."
    if len(rows) > 1:
        message += f" In all, {len(rows):,} rows have this fault: {listed(rows)}."
    if len(names) > 1:
        message += f" It is in the columns {listed(map(repr, names))}."
    raise InputError(f"{message} {advice}")


def _stored_floats(column: pd.Series) -> Floats:
    """The floats among a column's mixed values, as in a workbook, and NaN for the others."""
    if isinstance(column.dtype, pd.StringDtype):
        return np.full(len(column), np.nan)
    floats = float | np.floating | Decimal
    return np.array([value if isinstance(value, floats) else np.nan for value in column], float)


def _parse(
    frame: pd.DataFrame, is_text: Booleans, mark: DecimalMark | None, usual: DecimalMark | None
) -> Floats:
    # Each distinct spelling is read once.
    stacked = pd.concat([text_of(column) for _, column in frame.items()], ignore_index=True)
    codes, spellings = stacked.where(is_text.ravel("F"), "").factorize()
    codes, text = codes.reshape(frame.shape, order="F"), pd.Series(spellings)

    def check(faulty: Booleans, fault: str, advice: str) -> None:
        refuse(frame, faulty[codes], f"holds {{value}}, {fault}", advice)

    gaps = is_gap(text)
    fits = {mark: gaps | is_number(text, mark) for mark in ".,"}
    advice = "Correct it, or list the column in `categorical` to encode it or in `ignore`."
    check(~(fits["."] | fits[","]), "which is not a number", advice)
    if mark is None:
        points, commas = np.sum(~fits[","]), np.sum(~fits["."])
        mark = "," if commas > points else "." if points else usual
        others = ".,".replace(mark or "", "")
        ambiguous = text.str.fullmatch(AMBIGUOUS % others).to_numpy(bool)
        advice = 'Name the decimal mark: decimal = "." or decimal = ",".'
        check(ambiguous, "where the mark may set off decimals or thousands", advice)
    mark = mark or "."
    advice = "Use one mark throughout, or correct `decimal`."
    check(~fits[mark], f"but the table's decimal mark is {mark!r}", advice)
    plain = text.mask(gaps).str.replace(f"[{GROUP_MARKS[mark]}]", "", regex=True)
    plain = plain.str.replace(mark, ".").str.replace("−", "-")
    # Arrow rounds correctly, which pandas' own parser does not.
    return plain.astype("float64[pyarrow]").to_numpy(float, na_value=np.nan)[codes]
