"""One data frame as text, CSV, JSON or LaTeX. The index is written only if it is named."""

import itertools
import json
import math
import re
import textwrap
from collections.abc import Callable, Container
from typing import Any

import pandas as pd
from pandas.api.types import is_bool_dtype, is_numeric_dtype
from pylatexenc.latexencode import unicode_to_latex
from rich.cells import cell_len

from sweep.wording.numbers import label, number, power_of_ten

PAGE_COLUMNS = 79
GREEK = {"eta": "η", "epsilon": "ε"}
# A spreadsheet evaluates text that starts like this.
FORMULA = r"^(?=\s*[=+\-@]|[\t\r])"


def readable(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with every entry as people read it. A column `log10_x` becomes `x`.

    Parameters
    ----------
    frame
        The table, such as one from `tidy`.
    """
    columns = {str(name).removeprefix("log10_"): _words(frame[name]) for name in frame}
    words = pd.DataFrame(columns, dtype=object)
    words.attrs = frame.attrs
    return words


def paragraph(text: str, indent: str = "") -> str:
    """Prose that fits a terminal. Lines after the first start with `indent`."""
    # A formula is not split: textwrap does not break at a no-break space.
    text = re.sub(r" ([=≤]) ", "\xa0\\1\xa0", text)
    lines = textwrap.fill(text, PAGE_COLUMNS, subsequent_indent=indent, break_on_hyphens=False)
    return lines.replace("\xa0", " ") + "\n"


def to_text(frame: pd.DataFrame, right: Container[str] = ()) -> str:
    """Aligned columns, never cut or wrapped. Numbers and the columns in `right` are flush right.

    Parameters
    ----------
    frame
        The table, such as one from `tidy`.
    right
        The names of further columns to set flush right.
    """
    frame, columns = _flat(frame), []
    for source, (name, words) in zip(frame, readable(frame).items(), strict=True):
        pad = str.rjust if _holds_numbers(frame[source]) or source in right else str.ljust
        title, *entries = _padded([str(name), *words.tolist()], pad)
        columns.append([title, "-" * cell_len(title), *entries])
    return "".join("  ".join(row).rstrip() + "\n" for row in zip(*columns, strict=True))


def _padded(entries: list[str], pad: Callable[[str, int], str]) -> list[str]:
    """The entries, all as wide in a terminal as the widest."""
    text = "".join(entries)
    if text.isascii() and text.isprintable():  # Each character is one cell, so none is measured.
        return list(map(pad, entries, itertools.repeat(max(map(len, entries)))))
    width = max(map(cell_len, entries))
    return [pad(entry, width + len(entry) - cell_len(entry)) for entry in entries]


def to_csv(frame: pd.DataFrame) -> str:
    """CSV at full precision, and safe to open in a spreadsheet.

    Parameters
    ----------
    frame
        The table, such as one from `tidy`.
    """
    return without_formulas(_flat(frame)).to_csv(index=False, lineterminator="\n")


def inert(text: Any) -> Any:
    """The text, after an apostrophe if a spreadsheet would evaluate it. Other values stay."""
    return re.sub(FORMULA, "'", text) if isinstance(text, str) else text


def without_formulas(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with an apostrophe before any text that a spreadsheet would evaluate."""
    safe = frame.copy(deep=False)
    for name in frame:
        if not is_numeric_dtype(frame[name]):
            safe[name] = frame[name].astype("category").map(inert, na_action="ignore")
    return safe.rename(columns=inert)


def to_json(frame: pd.DataFrame) -> str:
    """Strict JSON, one object a row. NaN is null, and ±∞ is the string "Infinity" or "-Infinity".

    Python's `float` and JavaScript's `Number` both read those strings.

    Parameters
    ----------
    frame
        The table, such as one from `tidy`.
    """

    def strict(value: Any) -> Any:
        if isinstance(value, float) and math.isinf(value):
            return json.dumps(value)
        return None if pd.isna(value) else value

    records = _flat(frame).to_dict("records")
    rows = ({name: strict(value) for name, value in row.items()} for row in records)
    lines = (json.dumps(row, ensure_ascii=False, allow_nan=False) for row in rows)
    return "[\n" + ",\n".join(lines) + "\n]\n"


def to_latex(frame: pd.DataFrame) -> str:
    """A `tabular` to `\\input` in a paper that loads booktabs.

    Parameters
    ----------
    frame
        The table, such as one from `tidy`.
    """
    frame = _flat(frame)
    numeric = [_holds_numbers(frame[name]) for name in frame]
    writers = [_tex_number if is_number else tex_text for is_number in numeric]
    alignment = "".join("r" if is_number else "l" for is_number in numeric)
    words = readable(frame)
    titles = [" ".join(GREEK.get(word, word) for word in name.split("_")) for name in words]
    rows = [
        " & ".join(write(entry) for write, entry in zip(writers, row, strict=True)) + r" \\"
        for row in words.itertuples(index=False)
    ]
    lines = [
        r"\begin{tabular}{@{}" + alignment + "@{}}",
        r"\toprule",
        " & ".join(map(tex_text, titles)) + r" \\",
        r"\midrule",
        *rows,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """The frame with its labels as columns: xarray's `to_dataframe` puts them in the index."""
    labels = [name for name in frame.index.names if name is not None and name not in frame]
    return frame.reset_index(labels) if labels else frame


def _holds_numbers(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and not is_bool_dtype(column)


def _words(column: pd.Series) -> list[str]:
    if column.dtype == object:  # Its values may be unhashable, or equal yet written differently.
        return _each_in_words(column)
    codes, distinct = column.factorize(use_na_sentinel=False)
    words = _each_in_words(pd.Series(distinct, name=column.name))
    return [words[code] for code in codes.tolist()]


def _each_in_words(column: pd.Series) -> list[str]:
    if is_bool_dtype(column):
        return ["yes" if value else "no" for value in column]
    if str(column.name).startswith("log10_"):
        return [power_of_ten(value) for value in column]
    if column.name in ("eta", "epsilon", "seed"):
        return [str(value) if isinstance(value, int | str) else label(value) for value in column]
    if is_numeric_dtype(column):
        return [number(value) for value in column.astype(float).tolist()]
    return ["-" if pd.isna(value) else str(value) for value in column]


def _tex_number(text: str) -> str:
    if text == "-":
        return "--"
    text = re.sub(r"e(-?\d+)", r" \\times 10^{\1}", text.replace("inf", r"\infty"))
    return f"${text}$"


def tex_text(text: str) -> str:
    """LaTeX source that prints `text` as it is."""
    escaped = unicode_to_latex(text, unknown_char_warning=False)
    # TeX joins hyphens into a dash, and its default font has another dash in place of the bar.
    escaped = re.sub("-(?=-)", "-{}", escaped).replace("|", r"\textbar{}")
    # After a row's end or a rule, TeX would take [ or * as that command's argument.
    return "{}" + escaped if escaped.lstrip().startswith(("[", "*")) else escaped
