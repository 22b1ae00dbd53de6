"""The steps from a source to training data. Each step that changes them leaves a note."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.model.gram import RowPairs, limiting_grams, parallel_rows
from sweep.core.model.problem import check_values, listed
from sweep.datasets.streams import Stream
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError

#: A column whose spread is this small beside its mean varies by rounding alone.
CONSTANT = 1e-14


def subset(data: TrainingData, samples: int, seed: int) -> TrainingData:
    """Random rows, in their source's order. A larger subset contains each smaller one."""
    available = len(data.x)
    if samples > available:
        raise InputError(f"`samples` is {samples:,}, but there are only {available:,} rows.")
    keys = Stream.SUBSET.generator(seed).random(available)
    chosen = np.argpartition(keys, samples - 1)[:samples]  # A redrawn dataset does this each run.
    return data.take(np.sort(chosen), f"took {samples} of {available} rows (seed {seed})")


def shuffle_labels(data: TrainingData, seed: int) -> TrainingData:
    """The same labels in a random order, so that they no longer depend on the inputs."""
    order = np.argsort(Stream.SHUFFLE.generator(seed).random(len(data.y)), kind="stable")
    return data.with_labels(data.y[order], f"shuffled the labels (seed {seed})")


def standardize_labels(data: TrainingData) -> TrainingData:
    """Give the labels mean 0 and variance 1."""
    mean, spread = data.y.mean(), data.y.std()
    if np.ptp(data.y) <= CONSTANT * abs(mean) or spread == 0:
        raise InputError(
            f"Every label is {mean:g}, so they cannot have variance 1. "
            "Check `target`, or remove `standardize_labels`."
        )
    note = f"standardized the labels from mean {mean:.6g} and standard deviation {spread:.6g}"
    return data.with_labels((data.y - mean) / spread, note)


def standardize(data: TrainingData) -> TrainingData:
    """Give each column mean 0 and variance 1. A constant column becomes 0."""
    mean, spread = data.x.mean(axis=0), data.x.std(axis=0)
    constant = (np.ptp(data.x, axis=0) <= CONSTANT * np.abs(mean)) | (spread == 0)
    note = "standardized each feature to mean 0 and variance 1"
    if constant.any():
        note += f" ({constant.sum()} constant, set to 0)"
    return data.with_inputs((data.x - mean) / np.where(constant, np.inf, spread), note)


def unit(data: TrainingData) -> TrainingData:
    """Give each row norm 1. A zero row stays zero."""
    norms = np.linalg.norm(data.x, axis=1, keepdims=True)
    return data.with_inputs(data.x / np.where(norms > 0, norms, 1), "scaled each row to norm 1")


PREPROCESSING = {"standardize": standardize, "unit": unit}


def preprocess(data: TrainingData, steps: Iterable[str]) -> TrainingData:
    """Apply the named steps of `PREPROCESSING` in order."""
    for step in steps:
        data = PREPROCESSING[step](data)
    return data


def drop_repeats(data: TrainingData) -> TrainingData:
    """Keep the first of equal inputs. This only sorts, so it suits a file of any length."""
    _, first = np.unique(data.x + 0.0, axis=0, return_index=True)
    return _drop(data, np.setdiff1d(np.arange(len(data.x)), first), "repeat an earlier row")


def check_directions(data: TrainingData, *, drop: bool) -> TrainingData:
    """Refuse zero rows, and rows that point the same way unless `drop` says to keep the first."""
    after = f" (after: {data.preprocessing})" if data.notes else ""
    check_values(data.x, data.y, data.rows, after)
    same, antipodal = _parallel_pairs(data.x)
    if same and not drop:
        pairs = listed(f"{data.rows[i]} and {data.rows[j]}" for i, j in same)
        raise InputError(
            f"Rows {pairs} are equal or point in the same direction{after}, so λ + μ = 0 and the "
            "envelope is flat. Remove one of each pair, or set drop_duplicates = true."
        )
    later = {j for _, j in same}
    opposite = tuple(
        (int(data.rows[i]), int(data.rows[j])) for i, j in antipodal if later.isdisjoint((i, j))
    )
    data = replace(data, opposite_rows=opposite) if opposite else data
    return _drop(data, np.array(sorted(later), dtype=int), "point the same way as an earlier row")


def _parallel_pairs(x: Floats) -> tuple[RowPairs, RowPairs]:
    """The pairs of rows that point the same way, and those that point in opposite ways.

    A copy of a row is paired only with the original, since m copies would make m²/2 pairs.
    """
    units = x / np.linalg.norm(x, axis=1, keepdims=True) + 0.0
    _, first, group = np.unique(units, axis=0, return_index=True, return_inverse=True)
    copies = [(i, j) for j, i in enumerate(first[group.ravel()].tolist()) if i != j]
    distinct = np.sort(first).tolist()
    same, antipodal = (
        [(distinct[i], distinct[j]) for i, j in pairs]
        for pairs in parallel_rows(limiting_grams(x[distinct])[0])
    )
    return sorted(copies + same), antipodal


def _drop(data: TrainingData, dropped: np.ndarray, reason: str) -> TrainingData:
    if not dropped.size:
        return data
    kept = np.delete(np.arange(len(data.x)), dropped)
    return data.take(kept, f"dropped the rows that {reason}: {listed(data.rows[dropped])}")
