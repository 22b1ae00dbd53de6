"""The points of a scaling fit: a lone dataset is one, and a family's draws give their median."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import xarray as xr

from sweep.analysis.crossing import PSEUDO_COUNT
from sweep.analysis.inference import Inference
from sweep.analysis.over_draws import bracket_over_draws
from sweep.analysis.threshold import Counts, bracket
from sweep.core.arrays import Booleans, Floats, Integers
from sweep.cube.draws import families_of


class Group(NamedTuple):
    """The datasets behind one point at each ε."""

    places: Integers  #: on the dataset axis
    drawn: bool  #: whether they are a sample that stands for a distribution


@dataclass(frozen=True, eq=False)
class Points:
    """Values come in over (..., dataset, epsilon), and go out over (..., point)."""

    groups: list[Group]
    data_seeds: Integers  #: (dataset,): equal for draws that came from the same random numbers
    epsilons: int

    @classmethod
    def of(cls, table: xr.Dataset) -> Self:
        """One group for each family of two or more draws, and one for each other dataset."""
        families = {name: draws for name, draws in families_of(table).items() if len(draws) > 1}
        count = table.sizes.get("dataset", 1)
        groups, tags = [], np.full(count, "", object)
        for family, draws in families.items():
            groups.append(Group(table.indexes["dataset"].get_indexer(draws), drawn=True))
            tags[groups[-1].places] = [name.removeprefix(family) for name in draws]
        groups += [Group(np.array([place]), drawn=False) for place in np.flatnonzero(tags == "")]
        return cls(groups, np.unique(tags, return_inverse=True)[1], table.sizes.get("epsilon", 1))

    def halved(self, values: Floats) -> Self:
        """With each family split at the median of `values`, so that it has a slope in them."""

        def halves() -> Iterator[Group]:
            for places, drawn in self.groups:
                ordered = places[np.argsort(values[places], kind="stable")]
                yield from (Group(half, drawn) for half in np.array_split(ordered, 1 + drawn))

        return type(self)(list(halves()), self.data_seeds, self.epsilons)

    @property
    def group(self) -> Integers:
        return np.arange(len(self.groups)).repeat(self.epsilons)

    @property
    def sizes(self) -> Integers:
        return np.array([len(each.places) for each in self.groups])[self.group]

    @property
    def drawn(self) -> Booleans:
        return np.array([each.drawn for each in self.groups])[self.group]

    def medians(self, values: Floats) -> Floats:
        """An infinite value counts, so that a draw beyond the grid is not lost. NaN does not."""
        parts = [_median(values[places], np.ones(len(places))) for places, _ in self.groups]
        return np.concatenate(parts)

    def resampled_medians(self, values: Floats) -> Floats:
        """The medians of (resample, dataset, epsilon), under a Bayesian bootstrap of the draws.

        Half a draw at each infinity keeps a few draws from looking certain.
        """
        rng, resamples = np.random.default_rng(1), len(values)
        weights = rng.standard_exponential((resamples, self.data_seeds.max() + 1))
        unseen = np.broadcast_to([[-np.inf], [np.inf]], (resamples, 2, self.epsilons))
        parts = []
        for places, drawn in self.groups:
            extra = drawn * rng.standard_gamma(PSEUDO_COUNT, (resamples, 2))
            sample = np.concatenate([values[:, places], unseen], axis=1)
            parts.append(_median(sample, np.hstack([weights[:, self.data_seeds[places]], extra])))
        return np.concatenate(parts, axis=1)

    def brackets(
        self, counts: Counts, epsilon: Floats, log_widths: Floats, inference: Inference
    ) -> tuple[Floats, Floats]:
        """The log widths at the ends of each point's bracket. `counts` is (dataset, 1, width)."""
        brackets = []
        for places, drawn in self.groups:
            part = Counts._make(count[places].swapaxes(0, 1) for count in counts)
            if drawn:
                brackets.append(bracket_over_draws(part, epsilon[..., None], 0.5, inference))
            else:
                alone = Counts._make(count[0] for count in part)
                brackets.append(bracket(alone, epsilon, inference))
        lower, upper = np.concatenate(brackets, axis=1)
        values = np.concatenate([[-np.inf], log_widths, [np.inf]])
        return values[lower], values[upper + 1]


def _median(values: Floats, weights: Floats) -> Floats:
    """The weighted median of (..., draw, epsilon), with weights (..., draw)."""
    order = np.argsort(values, axis=-2)
    weights = np.where(np.isnan(values), 0, weights[..., None])
    below = np.take_along_axis(weights, order, axis=-2).cumsum(axis=-2)
    middle = (below >= below[..., -1:, :] / 2).argmax(axis=-2, keepdims=True)
    found = np.take_along_axis(values, np.take_along_axis(order, middle, axis=-2), axis=-2)
    return np.where(below[..., -1, :] > 0, found[..., 0, :], np.nan)
