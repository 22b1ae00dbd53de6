"""Columns that hold categories: features to encode one-hot, and labels of two classes."""

import unicodedata

import numpy as np
import pandas as pd

from sweep.core.arrays import Floats
from sweep.core.model.problem import listed
from sweep.datasets.columns import folded, kind_of
from sweep.datasets.numerals import is_gap, text_of, to_numbers
from sweep.datasets.raw_table import Classes, DecimalMark
from sweep.errors import InputError

MAX_ONE_HOT_VALUES = 100_000_000


def categories_of(
    column: pd.Series, decimal: DecimalMark | None, usual: DecimalMark | None
) -> pd.Series:
    """The column as a pandas categorical: in sorted order, each as it is first spelled."""
    if kind_of(column) == "number":  # so that 2 and 2.0 are one category, and sort before 10
        keys = pd.Series(to_numbers(column.to_frame(), decimal, usual).ravel(), column.index)
        text = keys.astype(str).str.removesuffix(".0")
    else:
        text = text_of(column)
        is_minus = (text == "-") & (text == "+").any()  # beside +, the sign is no gap
        keys = text.map(_key).mask(is_gap(text) & ~is_minus)
    values = pd.Categorical.from_codes(keys.factorize(sort=True)[0], [*text.groupby(keys).first()])
    return pd.Series(values, column.index, name=column.name)


def one_hot(column: pd.Series, notes: list[str]) -> Floats:
    """A column of 0 and 1 for each category that occurs. Adds a note of them to `notes`."""
    column = column.cat.remove_unused_categories()
    if len(column) * len(names := column.cat.categories.tolist()) > MAX_ONE_HOT_VALUES:
        raise InputError(
            f"Column {column.name!r} has {len(names):,} categories in {len(column):,} rows, past "
            f"the limit of {MAX_ONE_HOT_VALUES:,} values. List it in `ignore`."
        )
    notes.append(f"encoded column {column.name!r} one-hot: {listed(map(repr, names))}")
    return pd.get_dummies(column).to_numpy(float)


def two_classes(labels: pd.Series, classes: Classes | None, notes: list[str]) -> Floats:
    """−1 for the first class, +1 for the second, and else NaN. Adds a note of that to `notes`."""
    names = {_key(name): name for name in labels.cat.categories}
    if classes is None and len(names) != 2:
        firsts = labels.dropna().drop_duplicates().items()
        raise InputError(
            f"Text labels need exactly two classes, but column {labels.name!r} has {len(names):,}: "
            f"{listed(f'{name!r} in row {row}' for row, name in firsts)}. Choose two with "
            "`classes`, or another `target`."
        )
    by_alphabet = sorted(names.values(), key=str.lower, reverse={*names} == {"+", "-"})
    groups = classes or [[name] for name in by_alphabet]
    if absent := [label for group in groups for label in group if _key(label) not in names]:
        raise InputError(
            f"`classes` lists {absent[0]!r}, which column {labels.name!r} does not hold. "
            f"Choose from {listed(map(repr, names.values()))}."
        )
    first, second = ([names[_key(label)] for label in group] for group in groups)
    if shared := {*first} & {*second}:
        raise InputError(f"`classes` has {min(shared)!r} on both sides.")
    low, high = (listed(map(repr, group)) for group in (first, second))
    notes.append(f"mapped the labels {low} to -1 and {high} to +1")
    return np.select([labels.isin(first), labels.isin(second)], [-1.0, 1.0], np.nan)


def _key(label: str | float) -> str:
    """What tells categories apart: not letter case, Unicode form, a final full stop or a .0."""
    text = str(label).removesuffix(".0") if isinstance(label, float) else str(label)
    return folded(unicodedata.normalize("NFKC", text)).removesuffix(".")
