"""Columns that hold categories: features to encode one-hot, and labels of two classes."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sweep.core.arrays import Floats, Integers
from sweep.core.model.problem import listed
from sweep.datasets.columns import folded, kind_of
from sweep.datasets.numerals import is_gap, text_of, to_numbers
from sweep.datasets.raw_table import DecimalMark, LabelGroup
from sweep.errors import InputError

MAX_ONE_HOT_VALUES = 100_000_000


@dataclass(frozen=True, eq=False)
class Categories:
    """A column's distinct values."""

    names: list[str]  #: in sorted order, each as it is first spelled
    codes: pd.Series  #: each row's place in `names`, or −1 for a gap, under the column's name

    @classmethod
    def of(
        cls, column: pd.Series, decimal: DecimalMark | None, usual: DecimalMark | None
    ) -> "Categories":
        if kind_of(column) == "number":  # so that 2 and 2.0 are one category, and sort before 10
            keys = pd.Series(to_numbers(column.to_frame(), decimal, usual).ravel(), column.index)
            text = keys.map(_spelled)
        else:
            text = text_of(column)
            is_minus = (text == "-") & (text == "+").any()  # beside +, the sign is no gap
            keys = text.map(_key).mask(is_gap(text) & ~is_minus)
        codes = pd.Series(keys.factorize(sort=True)[0], column.index, name=column.name)
        return cls(text.groupby(codes).first().loc[0:].tolist(), codes)

    def describe(self, codes: Iterable[int]) -> str:
        return listed(repr(self.names[code]) for code in codes)

    def one_hot(self, rows: Integers) -> tuple[Floats, str]:
        """A column of 0 and 1 for each category that is among these rows, and a note of them."""
        codes = self.codes.loc[rows].to_numpy()
        present = np.unique(codes)
        if len(codes) * len(present) > MAX_ONE_HOT_VALUES:
            raise InputError(
                f"Column {self.codes.name!r} has {len(present):,} categories in {len(codes):,} "
                f"rows, past the limit of {MAX_ONE_HOT_VALUES:,} values. List it in `ignore`."
            )
        note = f"encoded column {self.codes.name!r} one-hot: {self.describe(present)}"
        return (codes[:, None] == present).astype(float), note

    def find(self, group: LabelGroup) -> list[int]:
        """The codes of the labels that a spec lists as one class."""
        codes = {_key(name): code for code, name in enumerate(self.names)}
        for label in group:
            if _key(_spelled(label)) not in codes:
                raise InputError(
                    f"`classes` lists {_spelled(label)!r}, which column {self.codes.name!r} does "
                    f"not hold. Choose from {listed(map(repr, self.names))}."
                )
        return [codes[_key(_spelled(label))] for label in group]

    def only_two(self) -> list[list[int]]:
        """The code of the class that is −1 and that of the class that is +1, in a list each."""
        if len(self.names) != 2:
            firsts = self.codes[self.codes >= 0].drop_duplicates()
            found = listed(f"{self.names[code]!r} in row {row}" for row, code in firsts.items())
            raise InputError(
                f"Text labels need exactly two classes, but column {self.codes.name!r} has "
                f"{len(self.names):,}: {found}. Choose two with `classes`, or another `target`."
            )
        first, second = (name.lower() for name in self.names)
        return [[1], [0]] if first > second or (first, second) == ("+", "-") else [[0], [1]]


def _key(text: str) -> str:
    """What tells categories apart: not letter case, Unicode form or a final full stop."""
    return folded(unicodedata.normalize("NFKC", text)).removesuffix(".")


def _spelled(value: str | float) -> str:
    """A whole number is spelled without a decimal point, whichever type it has."""
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
