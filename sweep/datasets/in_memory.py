"""Data frames and arrays as datasets. Messages count their rows from 1."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sweep.datasets.columns import Selection, from_table
from sweep.datasets.numerals import text_of, to_numbers, two_classes
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError


def from_frame(frame: pd.DataFrame, selection: Selection) -> TrainingData:
    """The selected columns. The frame's index is never a feature."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"`frame` must be a pandas DataFrame, not {type(frame).__name__}. "
            "Pass arrays as `x` and `y`."
        )
    if isinstance(selection.target, int) and selection.target in frame.columns:
        raise InputError(
            f"target = {selection.target} may be a column's name or its place. "
            f'Write "{selection.target}" for the name.'
        )
    names = text_of(pd.Series(frame.columns.to_list(), dtype=object)).tolist()
    table = frame.set_axis(range(1, len(frame) + 1))
    return from_table(table.set_axis(names, axis=1), selection)


def from_arrays(x: ArrayLike, y: ArrayLike) -> TrainingData:
    """Inputs (m, dim) and labels (m,). Every column of an array is a feature."""
    try:
        inputs, labels = (_unmasked(values) for values in (x, y))
    except ValueError:
        raise InputError("The rows of x and y must each have one length.") from None
    if (
        inputs.ndim != 2
        or not inputs.size
        or labels.shape not in [(len(inputs),), (len(inputs), 1)]
    ):
        raise InputError(
            f"x must have shape (m, dim) and y shape (m,), not {inputs.shape} and {labels.shape}."
        )

    if inputs.dtype.names or labels.dtype.names:
        raise InputError("x and y cannot be arrays of records. Pass a DataFrame as `frame`.")

    rows = np.arange(1, len(inputs) + 1)
    column = pd.Series(labels.ravel(), index=rows, name="y")
    if isinstance(x, pd.DataFrame):
        if isinstance(y, pd.Series | pd.DataFrame) and not x.index.equals(y.index):
            raise InputError("x and y have different indexes. Align them, or pass arrays.")
        table = pd.concat([x.set_axis(rows), column], axis=1)
        return from_frame(table, Selection(target=-1))

    table = pd.DataFrame(inputs, index=rows, columns=range(1, inputs.shape[1] + 1))
    features = to_numbers(table, None, ".")
    if classes := two_classes(column):
        return TrainingData("", features, classes[0], rows, (classes[1],))
    return TrainingData("", features, to_numbers(column.to_frame(), None, ".").ravel(), rows)


def _unmasked(values: ArrayLike) -> np.ndarray:
    """The array with NaN for masked entries, whose hidden values must not be trained on."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return np.asarray(values)
