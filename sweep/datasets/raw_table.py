"""A table as its source holds it, and the keys of a spec that say how to read one."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

#: A column's name, or its number from 1. Negative numbers count from the right.
Column = str | int
DecimalMark = Literal[".", ","]
#: The labels that are −1, and those that are +1.
Classes = tuple[tuple[str | float, ...], tuple[str | float, ...]]


@dataclass(frozen=True)
class ReadOptions:
    """The spec's keys of the same names, which docs/data.md explains."""

    target: Column = "y"
    features: tuple[Column, ...] | None = None
    ignore: tuple[Column, ...] = ()
    categorical: tuple[Column, ...] = ()
    classes: Classes | None = None
    missing: Literal["refuse", "drop"] = "refuse"
    decimal: DecimalMark | None = None
    header: bool | None = None
    sheet: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True, eq=False)
class RawTable:
    """All rows and columns of data, with no value converted yet."""

    #: Indexed by the row numbers that messages quote. Without a header, the columns are 1, 2, …
    frame: pd.DataFrame
    notes: tuple[str, ...] = ()  #: what was skipped or reshaped to get the table
    usual_mark: DecimalMark | None = "."  #: the format's decimal mark, if the numbers show none
    is_arrays: bool = False  #: x beside y: the last column is the label, and all others features
