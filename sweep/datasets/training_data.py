"""Training data, with the record of what was done to them."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sweep.core.arrays import Floats, Integers
from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.setting import PAPERS_SETTING, Setting
from sweep.errors import InputError


class Family(NamedTuple):
    """The datasets that differ in their `seed` alone, and so are draws from one distribution."""

    name: str
    digest: str  #: of the distribution


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Inputs x (m, dim) and labels y (m,), in float64."""

    name: str
    x: Floats
    y: Floats
    rows: Integers  #: each sample's row number in its source, counted from 1
    notes: tuple[str, ...] = ()  #: every change made to the source, in order
    opposite_rows: tuple[tuple[int, int], ...] = ()  #: the pairs that point in opposite directions
    family: Family | None = None

    @property
    def samples(self) -> int:
        return self.x.shape[0]

    @property
    def dim(self) -> int:
        return self.x.shape[1]

    @property
    def preprocessing(self) -> str:
        """The notes as one line, which the store keeps."""
        return "; ".join(self.notes) or "none"

    @cached_property
    def content_hash(self) -> str:
        """SHA-256 of the numbers alone, whichever format they came in."""
        digest = hashlib.sha256(repr(self.x.shape).encode())
        for values in (self.x, self.y):
            digest.update((values + 0.0).astype("<f8").tobytes())  # adding 0 turns −0 into 0
        return digest.hexdigest()

    def problem(self, setting: Setting = PAPERS_SETTING) -> Problem:
        """The constants that all runs share. A refusal names the dataset and its source rows."""
        try:
            return make_problem(self.x, self.y, setting, self.rows.tolist())
        except InputError as error:
            raise InputError(f"Dataset {self.name!r}: {error}") from None

    def with_inputs(self, x: Floats, note: str) -> "TrainingData":
        return replace(self, x=x, notes=(*self.notes, note))

    def with_labels(self, y: Floats, note: str) -> "TrainingData":
        return replace(self, y=y, notes=(*self.notes, note))

    def take(self, kept: Integers, note: str) -> "TrainingData":
        x, y, rows = self.x[kept], self.y[kept], self.rows[kept]
        return replace(self, x=x, y=y, rows=rows, notes=(*self.notes, note))
