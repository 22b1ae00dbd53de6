"""Data frames and arrays as raw tables. Their rows are numbered from 1."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from sweep.core.model.problem import check_shapes
from sweep.datasets.numerals import text_of
from sweep.datasets.raw_table import RawTable
from sweep.errors import InputError


def from_frame(frame: pd.DataFrame) -> RawTable:
    """The frame's columns, with their names as text. Its index is never a feature."""
    if not isinstance(frame, pd.DataFrame):
        raise InputError(
            f"`frame` must be a pandas DataFrame, not {type(frame).__name__}. "
            "Pass arrays as `x` and `y`."
        )
    names = text_of(pd.Series(frame.columns.to_list(), dtype=object)).tolist()
    return RawTable(frame.set_axis(range(1, len(frame) + 1)).set_axis(names, axis=1))


def from_arrays(x: ArrayLike, y: ArrayLike) -> RawTable:
    """Inputs (m, dim), or (m, …) such as images, with the labels (m,) as the last column."""
    try:
        inputs, labels = (_unmasked(values) for values in (x, y))
    except ValueError:
        raise InputError("The rows of x and y must each have one length.") from None
    flat = inputs.reshape(len(inputs), -1) if inputs.ndim > 2 and inputs.size else inputs
    check_shapes(flat, labels)
    if inputs.dtype.names or labels.dtype.names:
        raise InputError("x and y cannot be arrays of records. Pass a DataFrame as `frame`.")

    rows = np.arange(1, len(inputs) + 1)
    column = pd.Series(labels.ravel(), index=rows, name="y")
    if isinstance(x, pd.DataFrame):
        if isinstance(y, pd.Series | pd.DataFrame) and not x.index.equals(y.index):
            raise InputError("x and y have different indexes. Align them, or pass arrays.")
        return from_frame(pd.concat([x.set_axis(rows), column], axis=1))

    shape = " × ".join(map(str, inputs.shape[1:]))
    notes = (
        (f"flattened each {shape} input to {flat.shape[1]} features",) if inputs.ndim > 2 else ()
    )
    features = pd.DataFrame(flat, index=rows, columns=range(1, flat.shape[1] + 1))
    return RawTable(pd.concat([features, column], axis=1), notes, is_arrays=True)


def _unmasked(values: ArrayLike) -> np.ndarray:
    """The array with NaN for masked entries, whose hidden values must not be trained on."""
    if isinstance(values, np.ma.MaskedArray):
        return np.ma.filled(values.astype(float), np.nan)
    return np.asarray(values)
