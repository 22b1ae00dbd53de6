"""Whether the labels are classes or amounts, and how each kind becomes numbers near ±1."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from sweep.core.arrays import Booleans
from sweep.datasets.categories import categories_of
from sweep.datasets.columns import kind_of
from sweep.datasets.numerals import is_number
from sweep.drafting.choice import Choice
from sweep.drafting.features import has_words_as_faults
from sweep.drafting.table import Table
from sweep.errors import InputError

#: Whole numbers are taken for classes up to this many values, if they occur twice on average.
MOST_NUMBERED_CLASSES = 20
ARE_SIGNS = Choice("standardize_labels", False, "The labels are -1 and +1.")
ARE_AMOUNTS = Choice(
    "standardize_labels", True, "Mean 0 and variance 1, as large labels need width."
)


def label_choices(table: Table, has_gap: Booleans, *, are_amounts: bool) -> Iterator[Choice]:
    """The keys `classes` and `standardize_labels`, from the rows that have no gap.

    `are_amounts` says that the user has chosen to standardize numbers, so that they are no classes.
    """
    column, title = table.raw.frame.iloc[:, table.target], table.title(table.target)
    kind = kind_of(column)
    if table.options.classes:
        yield from (Choice("classes", table.options.classes, ""), ARE_SIGNS)
        return
    counts = pd.Series([], dtype=int)
    # What is wrong with a column of numbers is for the reader to say, which sees the whole table.
    if kind != "mixed" or not has_words_as_faults(column):
        with suppress(InputError):
            labels = categories_of(column, table.options.decimal, table.raw.usual_mark)
            counts = labels[~has_gap].cat.remove_unused_categories().value_counts(sort=False)
    if len(counts) == 1:
        raise InputError(f"Every label in {title} is {counts.index[0]!r}. Choose another --target.")

    names, recur = counts.index.tolist(), len(counts) <= max(counts.sum() / 2, 2)
    is_few = kind == "number" and recur and len(counts) <= MOST_NUMBERED_CLASSES
    if is_few and not are_amounts and names and all(float(name).is_integer() for name in names):
        yield _classes(
            [int(float(name)) for name in names],
            counts.tolist(),
            f"The labels are whole numbers of only {len(names)} values. Are they classes? If they "
            "are amounts, remove `classes` and set standardize_labels = true.",
        )
    elif kind == "number" or not names:
        yield from (Choice("classes", None, "The labels are amounts, not classes."), ARE_AMOUNTS)
        return
    elif recur:
        yield _classes(names, counts.tolist(), "")
    else:
        example = names[np.argmin(is_number(pd.Series(names)))][:40]
        raise InputError(
            f"The labels in {title} are text with {len(names):,} values in {counts.sum():,} rows, "
            f"such as {example!r}: neither numbers nor classes. Correct them, "
            "choose another --target, or name two with `classes`."
        )
    yield ARE_SIGNS


def _classes(labels: list[str] | list[int], counts: list[int], question: str) -> Choice:
    """The labels in their order, cut into two groups where those are nearest in size."""
    if labels == ["+", "-"]:
        labels, counts = labels[::-1], counts[::-1]
    cut = 1 + int(np.argmin(np.abs(2 * np.cumsum(counts)[:-1] - sum(counts))))
    groups = [group if len(group) > 1 else group[0] for group in (labels[:cut], labels[cut:])]
    reason = (
        f"The first becomes -1 ({sum(counts[:cut]):,} rows), the second +1 ({sum(counts[cut:]):,})."
    )
    if len(labels) > 2:
        pair = Choice("classes", labels[:2], "").line
        reason = (
            f"The network has one output, so the {len(labels)} classes form two groups. {reason} "
            f"To keep only two classes: {pair}."
        )
    return Choice("classes", groups, reason, question)
