"""Distributions of training data: all that it takes to draw a dataset for any seed."""

import hashlib
import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.limits import check_size
from sweep.core.model.setting import Setting
from sweep.datasets import prepare, synthetic
from sweep.datasets.streams import Stream
from sweep.datasets.training_data import TrainingData


@dataclass(frozen=True, eq=False, kw_only=True)
class Distribution(ABC):
    """Its fields are named after the keys of a [datasets.NAME] table, and mean the same."""

    samples: int
    drop_duplicates: bool = False

    @abstractmethod
    def draw(self, seed: int, setting: Setting) -> TrainingData:
        """The data of this seed, with no name yet. Data that are degenerate raise InputError."""

    @abstractmethod
    def _origin(self) -> bytes:
        """What the draws depend on besides the `options`."""

    @property
    def options(self) -> dict[str, object]:
        """The keys that differ from their defaults, so that a new key changes no `digest`."""
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: value
            for field, value in values
            if field.name != "pool" and value != field.default
        }

    @cached_property
    def digest(self) -> str:
        """A SHA-256 that two distributions share only if each seed draws the same from both."""
        options = json.dumps(self.options, sort_keys=True).encode()
        return hashlib.sha256(options + self._origin()).hexdigest()


@dataclass(frozen=True, eq=False, kw_only=True)
class Synthetic(Distribution):
    """Random inputs, with labels of a chosen kind."""

    kind: str
    dim: int
    angle: float | None = None
    labels: tuple[str, ...] = ("gaussian",)
    teacher_width: int = 16
    eigenvector: int = 1
    preprocess: tuple[str, ...] = ()
    standardize_labels: bool = False

    def draw(self, seed: int, setting: Setting) -> TrainingData:
        rows = np.arange(1, self.samples + 1)
        data = TrainingData("", self._inputs(seed), np.zeros(self.samples), rows)
        data = prepare.preprocess(data, self.preprocess)
        data = prepare.check_directions(data, drop=self.drop_duplicates)
        data = replace(data, y=self._labels(seed, data.x, setting))
        if self.standardize_labels:
            data = prepare.standardize_labels(data)
        return prepare.shuffle_labels(data, seed) if "shuffled" in self.labels else data

    def _inputs(self, seed: int) -> Floats:
        rng = Stream.INPUTS.generator(seed)
        if self.angle is not None:
            return synthetic.sphere_with_angle(rng, self.samples, self.dim, self.angle)
        return synthetic.KINDS[self.kind](rng, self.samples, self.dim)

    def _labels(self, seed: int, x: Floats, setting: Setting) -> Floats:
        rng = Stream.LABELS.generator(seed)
        if "teacher" in self.labels:
            return synthetic.teacher_labels(rng, x, self.teacher_width)
        if "eigenvector" in self.labels:
            return synthetic.eigenvector_labels(rng, x, self.eigenvector, setting)
        return rng.standard_normal(len(x))

    def _origin(self) -> bytes:
        """Some numbers of the stream, which another version of NumPy might change."""
        return Stream.INPUTS.generator(0).standard_normal(256).astype("<f4").tobytes()


@dataclass(frozen=True, eq=False, kw_only=True)
class Subsets(Distribution):
    """Random rows of the user's data. All rows, if `samples` is 0."""

    pool: TrainingData  #: the rows to choose from, after all preprocessing
    shuffled: bool = False

    def draw(self, seed: int, setting: Setting) -> TrainingData:
        data = prepare.subset(self.pool, self.samples, seed) if self.samples else self.pool
        check_size(*data.x.shape)
        data = prepare.check_directions(data, drop=self.drop_duplicates)
        return prepare.shuffle_labels(data, seed) if self.shuffled else data

    def _origin(self) -> bytes:
        return self.pool.content_hash.encode()
