"""Finding a table's columns by name or number, and telling what kind of values each holds."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Literal

import pandas as pd

from sweep.core.model.problem import listed
from sweep.datasets.numerals import is_gap, is_number, text_of
from sweep.datasets.raw_table import Column
from sweep.errors import InputError

#: "mixed" is numbers beside other text, and "empty" is nothing but gaps.
Kind = Literal["number", "boolean", "text", "mixed", "empty"]

#: What pandas, R and spreadsheets call a column of row labels.
UNNAMED = re.compile(r"|unnamed: [0-9.]+|\.\.\.[0-9]+|__index_level_[0-9]+__")
INDEX_NAME = re.compile(r"index|idx|id|row|rownames|level_[0-9]+|#")
FRACTION = r"[+-]?[0-9]*[.,][0-9]*[1-9].*"


def folded(name: object) -> str:
    """A name without the differences that a reader does not see, nor those of letter case."""
    return " ".join(unicodedata.normalize("NFC", str(name)).casefold().split())


def find(names: Sequence[Column], wanted: Column, what: str = "column") -> int:
    """The position of `wanted`, in any letter case unless the case tells two names apart."""
    if isinstance(wanted, int):
        place = wanted - 1 if wanted > 0 else len(names) + wanted
        if any(name == str(wanted) and other != place for other, name in enumerate(names)):
            raise InputError(
                f'{wanted} may be a {what}\'s name or its place. Write "{wanted}" for the name, '
                "or count from the right, where -1 is the last."
            )
        if not 0 <= place < len(names):
            raise InputError(f"There is no {what} {wanted}: they count from 1 to {len(names)}.")
        return place

    found = [place for place, name in enumerate(names) if name == wanted] or [
        place for place, name in enumerate(names) if folded(name) == folded(wanted)
    ]
    if len(found) > 1:
        raise InputError(f"{len(found)} {what}s are called {wanted!r}. Rename all but one.")
    if not found:
        by_folded = {folded(name): name for name in names}
        near = get_close_matches(folded(wanted), by_folded, n=1)
        hint = f"Did you mean {by_folded[near[0]]!r}?" if near else ""
        choices = f"Choose from {listed(repr(name)[:40] for name in names)}."
        raise InputError(f"There is no {what} {wanted!r}. {hint or choices}")
    return found[0]


def kind_of(column: pd.Series) -> Kind:
    """What the column holds, apart from its gaps."""
    if column.dtype.kind in "iuf":
        return "number" if column.notna().any() else "empty"
    text = text_of(column)
    if (text := text[~is_gap(text)]).empty:
        return "empty"
    if (numbers := is_number(text)).any():
        return "number" if numbers.all() else "mixed"
    return "boolean" if text.str.lower().isin(("true", "false")).all() else "text"


def is_index(column: pd.Series) -> bool:
    """Whether the column is named like an index, and is no measurement such as a refractive one."""
    name = folded(column.name)
    if UNNAMED.fullmatch(name):
        return True
    return bool(INDEX_NAME.fullmatch(name)) and not text_of(column).str.fullmatch(FRACTION).any()
