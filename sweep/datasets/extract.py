"""From a raw table to inputs and labels, with a note of each column and row that is changed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from sweep.core.arrays import Booleans, Floats
from sweep.core.model.problem import listed
from sweep.datasets.bookkeeping import check_identifiers, refuse_totals
from sweep.datasets.categories import Categories
from sweep.datasets.columns import find, is_index, kind_of
from sweep.datasets.numerals import refuse, text_of, to_numbers
from sweep.datasets.raw_table import RawTable, ReadOptions
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError

GAP_FAULT = "is empty or NaN"
GAP_ADVICE = 'Fill in each gap, or set missing = "drop" to leave out such rows.'


@dataclass(frozen=True)
class Roles:
    """The positions of a table's columns, by what they are used for."""

    target: int
    features: list[int]
    categorical: list[int]  #: the features to encode one-hot
    indexes: list[int]  #: row labels, which are left out though the spec does not ask for it


def extract(table: RawTable, options: ReadOptions) -> TrainingData:
    """The table's inputs and labels, as training data that have no name yet."""
    frame, marks = table.frame, (options.decimal, table.usual_mark)
    if frame.empty:
        raise InputError("The table has no rows of data.")
    names, roles = frame.columns.tolist(), _roles(table, options)
    notes = [*table.notes]
    notes += [f"left out the index column {names[place] or place + 1!r}" for place in roles.indexes]

    frame = _booleans_as_numbers(frame, sorted({*roles.features} - {*roles.categorical}), notes)
    label_kind = kind_of(frame.iloc[:, roles.target])
    has_classes = options.classes is not None or label_kind in ("text", "boolean")
    coded = [*roles.categorical, roles.target] if has_classes else roles.categorical
    categories = {place: Categories.of(frame.iloc[:, place], *marks) for place in coded}
    numeric = [place for place in (*roles.features, roles.target) if place not in categories]
    numbers = to_numbers(frame.iloc[:, numeric], *marks)
    measured = numbers if has_classes else numbers[:, :-1]  # the features that are numbers

    if not table.is_arrays:
        refuse_totals(measured, frame.index[-1])
        if options.features is None:
            named = [names[place] for place in numeric if place != roles.target]
            check_identifiers(measured, named, first=names[0])

    gaps = np.zeros(frame.shape, bool)
    gaps[:, numeric] = np.isnan(numbers)
    for place, found in categories.items():
        gaps[:, place] = found.codes < 0
    if empty := frame.columns[gaps.all(axis=0)].tolist():
        raise InputError(
            f"Column {empty[0]!r} is empty or NaN in every row. Fill it in, or list it in `ignore`."
        )
    if options.missing == "refuse" and options.classes is None:
        refuse(
            frame, gaps, GAP_FAULT, GAP_ADVICE
        )  # first, since a gap may be why a class is absent

    y = _signs(categories[roles.target], options, notes) if has_classes else numbers[:, -1]
    other_class = np.isnan(y) & ~gaps[:, roles.target]
    kept = _rows_to_keep(frame, gaps, other_class, options, notes)
    if has_classes and len(signs := np.unique(y[kept])) == 1:
        raise InputError(
            f"No row is left of the class {-signs[0]:+.0f}, as each has a gap. "
            "List the emptiest columns in `ignore`."
        )

    rows = frame.index[kept].to_numpy(np.int64)
    x = measured[kept]
    if roles.categorical:
        blocks = dict(zip(numeric, numbers[kept].T, strict=True))
        for place in roles.categorical:
            blocks[place], note = categories[place].one_hot(rows)
            notes.append(note)
        x = np.column_stack([blocks[place] for place in roles.features])
    return TrainingData("", np.ascontiguousarray(x), y[kept], rows, tuple(notes))


def _roles(table: RawTable, options: ReadOptions) -> Roles:
    names = table.frame.columns.tolist()
    categorical = sorted({find(names, column) for column in options.categorical})
    if table.is_arrays:
        target, features, indexes = len(names) - 1, list(range(len(names) - 1)), []
    else:
        target = find(names, options.target)
        ignored = {find(names, column) for column in options.ignore}
        if options.features is None:
            chosen = [place for place in range(len(names)) if place != target]
            unasked = sorted({*chosen} - ignored - {*categorical})
            indexes = [place for place in unasked if is_index(table.frame.iloc[:, place])]
        else:
            chosen, indexes = [find(names, column) for column in options.features], []
        left_out = {*ignored, *indexes}
        features = [place for place in dict.fromkeys(chosen) if place not in left_out]

    if target in features:
        raise InputError(f"Column {names[target]!r} is the target. Remove it from `features`.")
    if not features:
        raise InputError(f"No column is left as a feature beside the target {names[target]!r}.")
    if unused := [names[place] for place in categorical if place not in features]:
        raise InputError(
            f"Column {unused[0]!r} is not a feature. Remove it from `categorical`. "
            "For the labels, use `classes`."
        )
    return Roles(target, features, categorical, indexes)


def _booleans_as_numbers(frame: pd.DataFrame, places: list[int], notes: list[str]) -> pd.DataFrame:
    """Turn the words True and False into 1 and 0, in those of these columns that hold no other."""
    frame, kinds = frame.copy(deep=False), [dtype.kind for dtype in frame.dtypes]
    as_text = [place for place in places if kinds[place] not in "biuf"]
    # The first rows rule out most columns, at little cost.
    likely = [place for place in as_text if kind_of(frame.iloc[:9, place]) in ("boolean", "empty")]
    spelled = [place for place in likely if kind_of(frame.iloc[:, place]) == "boolean"]
    for place in spelled:
        words = text_of(frame.iloc[:, place]).str.lower()
        frame.isetitem(place, words.map({"true": 1.0, "false": 0.0}).astype(float))
    if booleans := [place for place in places if kinds[place] == "b" or place in spelled]:
        names = listed(map(repr, frame.columns[booleans].tolist()))
        notes.append(f"read True as 1 and False as 0 in the columns {names}")
    return frame


def _signs(labels: Categories, options: ReadOptions, notes: list[str]) -> Floats:
    """−1 for the first class and +1 for the second. NaN for a gap, or for any other class."""
    first, second = map(labels.find, options.classes) if options.classes else labels.only_two()
    if shared := [code for code in first if code in second]:
        raise InputError(f"`classes` has {labels.describe(shared)} on both sides.")
    notes.append(
        f"mapped the labels {labels.describe(first)} to -1 and {labels.describe(second)} to +1"
    )
    return np.select([labels.codes.isin(first), labels.codes.isin(second)], [-1.0, 1.0], np.nan)


def _rows_to_keep(
    frame: pd.DataFrame,
    gaps: Booleans,
    other_class: Booleans,
    options: ReadOptions,
    notes: list[str],
) -> Booleans:
    """The rows of the chosen classes that have no gap. Adds a note of the others to `notes`."""
    gaps = gaps & ~other_class[:, None]
    if options.missing == "refuse":
        refuse(frame, gaps, GAP_FAULT, GAP_ADVICE)
    has_gap = gaps.any(axis=1)
    if (other_class | has_gap).all():
        refuse(
            frame,
            gaps,
            GAP_FAULT,
            "No row is without a gap. List the emptiest columns in `ignore`.",
        )
    for dropped, reason in ((other_class, "of other classes"), (has_gap, "with a gap")):
        if dropped.any():
            notes.append(f"dropped the rows {reason}: {listed(frame.index[dropped])}")
    return ~(other_class | has_gap)
