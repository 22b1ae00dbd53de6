"""Which columns to train on, which to encode and which to leave out, and the rows with gaps."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from sweep.core.arrays import Booleans
from sweep.core.model.problem import listed
from sweep.datasets.bookkeeping import is_identifier, may_be_identifier
from sweep.datasets.categories import categories_of
from sweep.datasets.columns import find, is_index, kind_of
from sweep.datasets.numerals import is_gap, is_number, text_of
from sweep.drafting.choice import Choice
from sweep.drafting.table import Table
from sweep.wording.numbers import counted

#: Text is a category if it has at most this many values, and they occur twice on average.
MOST_CATEGORIES = 50
#: Numbers beside words, such as 2, 4 and "more", are a category only up to this many values.
MOST_MIXED_CATEGORIES = 12
#: With this share of numbers, the words in a column are taken for faults, and are refused.
MOSTLY_NUMBERS = 0.9
#: Such as $1,200, 45%, (2.5) and 12 kg.
NUMBER_WITH_SIGNS = r"[^0-9A-Za-z]{0,2}[0-9][0-9.,]* ?[^0-9]{0,3}"


@dataclass
class Features:
    """What becomes of the columns beside the target. Each is known by its place."""

    ignored: dict[int, str] = field(default_factory=dict)  #: with the reason
    categorical: dict[int, int] = field(default_factory=dict)  #: with the number of categories
    maybe_ids: list[int] = field(default_factory=list)  #: kept all the same
    maybe_amounts: list[int] = field(default_factory=list)  #: left out all the same
    gaps: dict[int, Booleans] = field(default_factory=dict)  #: of each column that is used

    @property
    def has_gap(self) -> Booleans:
        """For each row."""
        return np.any([*self.gaps.values()], axis=0)


def sort_columns(table: Table) -> Features:
    """Give each column its role. Those that the user has given stand."""
    frame, options, found = table.raw.frame, table.options, Features()
    ignored, categorical, listed_features = (
        {find(table.names, column) for column in columns}
        for columns in (
            options.ignore,
            options.categorical,
            () if table.raw.is_arrays else options.features or (),
        )
    )
    for place in sorted((listed_features or {*range(frame.shape[1])}) - {table.target}):
        column = frame.iloc[:, place]
        if place in ignored:
            found.ignored[place] = "as you asked"
        elif place in categorical:
            found.categorical[place] = count_categories(table, column)
        elif not table.raw.is_arrays:
            _sort_column(table, place, found, must_keep=bool(listed_features))
        if place not in found.ignored:
            found.gaps[place] = _gaps(table, column, place in found.categorical)

    # A few columns that are mostly gaps must not cost most of the rows.
    while len(found.gaps) > 1 and found.has_gap.mean() > 0.5 and not listed_features:
        emptiest = max(found.gaps, key=lambda place: found.gaps[place].sum())
        found.ignored[emptiest] = f"gaps in {found.gaps.pop(emptiest).mean():.0%} of the rows"
        found.categorical.pop(emptiest, None)
    labels = frame.iloc[:, table.target]
    found.gaps[table.target] = _gaps(table, labels, kind_of(labels) != "number")
    return found


def feature_choices(table: Table, found: Features) -> Iterator[Choice]:
    """The keys `ignore`, `categorical` and `missing`."""
    if not table.raw.is_arrays:
        ignored = sorted(found.ignored)
        reasons = "; ".join(f"{table.title(at)}, {found.ignored[at]}" for at in ignored)
        reason = f"Left out: {reasons}." if ignored else "No column is left out."
        yield Choice(
            "ignore", [*map(table.column, ignored)], reason, " ".join(_questions(table, found))
        )

    sizes = listed(f"{table.title(at)} has {count}" for at, count in found.categorical.items())
    reason = f"One feature of 0 and 1 for each value: {sizes}." if sizes else "None to encode."
    yield Choice("categorical", [*map(table.column, found.categorical)], reason)

    if (rows := table.raw.frame.index[found.has_gap]).empty:
        yield Choice("missing", "refuse", "No row has a gap.")
    else:
        reason = f"Leaves out {counted(len(rows), 'row')} with a gap: {listed(rows)}."
        yield Choice("missing", "drop", reason)


def _questions(table: Table, found: Features) -> Iterator[str]:
    if names := [table.title(at) for at in found.maybe_ids if at not in found.ignored]:
        yield f"Each row has its own whole number in {listed(names)}. Is that an ID?"
    if names := [table.title(at) for at in found.maybe_amounts]:
        yield f"Are there amounts in {listed(names)}? To use them, write them as plain numbers."


def count_categories(table: Table, column: pd.Series) -> int:
    return len(categories_of(column, table.options.decimal, table.raw.usual_mark).cat.categories)


def has_words_as_faults(column: pd.Series) -> bool:
    """Whether a column of numbers and words is one of numbers, with a typo or a stray line."""
    text = text_of(column)
    words = ~is_number(text := text[~is_gap(text)])
    return bool(words.sum() <= 2 < len(words) or words.mean() <= 1 - MOSTLY_NUMBERS)


def _sort_column(table: Table, place: int, found: Features, must_keep: bool) -> None:
    column, reason = table.raw.frame.iloc[:, place], ""
    kind = kind_of(distinct := column.drop_duplicates())
    if is_index(column) and not must_keep:
        reason = "an index"
    elif kind == "empty":
        reason = "empty"
    elif kind == "number":
        # An ID is plain digits, so the table's decimal mark does not matter.
        digits = text_of(distinct).str.fullmatch(r"[+-]?[0-9]+(\.0{1,2})?").to_numpy(bool)
        if np.all(digits | is_gap(text_of(distinct))):
            values = pd.to_numeric(text_of(column), errors="coerce").to_numpy(
                float, na_value=np.nan
            )
            if is_identifier(table.names[place], values, first=place == 0):
                reason = "an ID"
            elif may_be_identifier(values, first=not found.gaps) and not must_keep:
                found.maybe_ids.append(place)
    elif kind == "text" or (kind == "mixed" and not has_words_as_faults(column)):
        count, text = count_categories(table, column), text_of(column)
        most = MOST_CATEGORIES if kind == "text" else MOST_MIXED_CATEGORIES
        if must_keep or count <= min(most, max(len(column) / 2, 2)):
            found.categorical[place] = count
        else:
            example = text[~is_gap(text) & ~is_number(text)].iloc[0][:30]
            reason = f"text with {count:,} values such as {example!r}"
            if text.str.fullmatch(NUMBER_WITH_SIGNS).mean() > 0.5:
                found.maybe_amounts.append(place)
    if reason and not must_keep:
        found.ignored[place] = reason


def _gaps(table: Table, column: pd.Series, is_categorical: bool) -> Booleans:
    if is_categorical:
        column = categories_of(column, table.options.decimal, table.raw.usual_mark)
    elif column.dtype.kind not in "biuf":
        return is_gap(text_of(column))
    return column.isna().to_numpy()
