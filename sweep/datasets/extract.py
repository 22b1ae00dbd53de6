"""From a raw table to inputs and labels, with a note of each column and row that is changed."""

import numpy as np
import pandas as pd

from sweep.core.model.problem import listed
from sweep.datasets.bookkeeping import check_identifiers, refuse_totals
from sweep.datasets.categories import categories_of, one_hot, two_classes
from sweep.datasets.columns import find, is_index, kind_of
from sweep.datasets.numerals import refuse, text_of, to_numbers
from sweep.datasets.raw_table import RawTable, ReadOptions
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError

GAP_FAULT = "is empty or NaN"
GAP_ADVICE = 'Fill in each gap, or set missing = "drop" to leave out such rows.'


def extract(table: RawTable, options: ReadOptions) -> TrainingData:
    """The table's inputs and labels, as training data that have no name yet."""
    frame, marks, notes = table.frame, (options.decimal, table.usual_mark), [*table.notes]
    if frame.empty:
        raise InputError("The table has no rows of data.")
    names, (target, features, coded) = frame.columns.tolist(), _roles(table, options, notes)
    measured = [place for place in features if place not in coded]
    if options.classes or kind_of(frame.iloc[:, target]) in ("text", "boolean"):
        coded.append(target)

    # Each column that is used becomes numbers, with NaN for a gap. A category is its code.
    values, booleans = np.zeros(frame.shape), _booleans(frame, measured, notes)
    categories = {place: categories_of(frame.iloc[:, place], *marks) for place in coded}
    for place, column in categories.items():
        values[:, place] = column.cat.codes.replace(-1, np.nan)
    for place in booleans:
        values[:, place] = text_of(frame.iloc[:, place]).str.lower().map({"true": 1, "false": 0})
    numeric = sorted({*features, target} - {*coded, *booleans})
    values[:, numeric] = to_numbers(frame.iloc[:, numeric], *marks)
    if not table.is_arrays:
        refuse_totals(values[:, measured], frame.index[-1])
        if options.features is None:
            check_identifiers(values[:, measured], [names[place] for place in measured], names[0])

    gaps, y = np.isnan(values), values[:, target]
    if empty := frame.columns[gaps.all(axis=0)].tolist():
        raise InputError(f"Column {empty[0]!r} {GAP_FAULT} in every row. List it in `ignore`.")
    if options.missing == "refuse" and not options.classes:  # A gap may be why a class is absent.
        refuse(frame, gaps, GAP_FAULT, GAP_ADVICE)
    if target in coded:
        y = two_classes(categories[target], options.classes, notes)
    other_class = np.isnan(y) & ~gaps[:, target]
    gaps[other_class] = False
    kept = ~other_class & ~gaps.any(axis=1)
    if options.missing == "refuse":
        refuse(frame, gaps, GAP_FAULT, GAP_ADVICE)
    if not kept.any() or (target in coded and np.ptp(y[kept]) == 0):
        whose = f" of the class {-y[kept][0]:+.0f}" if kept.any() else ""
        refuse(frame, gaps, GAP_FAULT, f"No row{whose} is left. List such columns in `ignore`.")
    for dropped, reason in ((other_class, "of other classes"), (gaps.any(axis=1), "with a gap")):
        if dropped.any():
            notes.append(f"dropped the rows {reason}: {listed(frame.index[dropped])}")

    x = np.column_stack(
        [
            one_hot(categories[at][kept], notes) if at in coded else values[kept, at]
            for at in features
        ]
    )
    rows = frame.index[kept].to_numpy(np.int64)
    return TrainingData("", np.ascontiguousarray(x), y[kept], rows, tuple(notes))


def _roles(
    table: RawTable, options: ReadOptions, notes: list[str]
) -> tuple[int, list[int], list[int]]:
    """The places of the target, of the features, and of those features that are categorical."""
    names = table.frame.columns.tolist()
    target = len(names) - 1 if table.is_arrays else find(names, options.target)
    categorical = sorted({find(names, column) for column in options.categorical})
    left_out = {find(names, column) for column in options.ignore}
    chosen = [place for place in range(len(names)) if place != target]
    if options.features is not None and not table.is_arrays:
        chosen = [find(names, column) for column in options.features]
    elif not table.is_arrays:
        for place in sorted({*chosen} - left_out - {*categorical}):
            if is_index(table.frame.iloc[:, place]):
                left_out.add(place)
                notes.append(f"left out the index column {names[place] or place + 1!r}")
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
    return target, features, categorical


def _booleans(frame: pd.DataFrame, places: list[int], notes: list[str]) -> list[int]:
    """Those of these columns that hold only True and False. Their first rows rule out most."""
    kinds = [dtype.kind for dtype in frame.dtypes]
    likely = (at for at in places if kinds[at] not in "iuf")
    likely = (at for at in likely if kind_of(frame.iloc[:9, at]) != "number")
    if found := [at for at in likely if kind_of(frame.iloc[:, at]) == "boolean"]:
        names = listed(map(repr, frame.columns[found].tolist()))
        notes.append(f"read True as 1 and False as 0 in the columns {names}")
    return found
