"""The part of a cube that one figure shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis import failure_probability, smallest_width
from sweep.analysis.arguments import Rate
from sweep.analysis.counting import verdicts_at
from sweep.analysis.inference import Inference, Interval
from sweep.core.deciding.verdict import Verdict
from sweep.core.options import RunOptions
from sweep.cube import read_manifest
from sweep.cube.draws import families_of, has_redrawn, of_each_run
from sweep.cube.selection import is_searched, options_of, with_axes, with_constants
from sweep.errors import InputError
from sweep.figures.drawing import Unsupported
from sweep.figures.style import MOST_OVERLAID
from sweep.tables import tidy
from sweep.wording.numbers import label
from sweep.wording.success import NEEDS_ENVELOPE


class Intervals(TypedDict):
    """The arguments with which every analysis of a figure makes its intervals."""

    confidence: float
    interval: Interval


@dataclass(frozen=True, eq=False)
class View:
    """A cube with at least one run. Pending widths stay in it, as the brackets depend on them."""

    cube: xr.Dataset
    failure: xr.Dataset  #: its `failure_probability`
    rate: Rate
    intervals: Intervals

    def smallest_width(self) -> xr.Dataset:
        return smallest_width(self.cube, self.rate, **self.intervals)

    def labels(self, axis: str) -> list[Any]:
        return np.atleast_1d(self.cube[axis].values).tolist()

    def keep(self, **labels: Sequence[Any]) -> "View":
        """Only these labels, on axes that the caller has not yet narrowed to one."""

        def narrowed(arrays: xr.Dataset) -> xr.Dataset:
            return arrays.sel({axis: list(labels[axis]) for axis in labels if axis in arrays.dims})

        return replace(self, cube=narrowed(self.cube), failure=narrowed(self.failure))

    def measured(self, axis: str) -> list[Any]:
        """The labels that have runs."""
        cells = table(self.failure).query("runs > 0")
        if cells.empty:
            raise Unsupported("No run has finished yet.")
        return cells[axis].unique().tolist()

    def some_widths(self) -> "View":
        """At most four widths, which is as many as one panel can tell apart."""
        return self.keep(width=spread(self.measured("width"), 4))

    def one_eta(self) -> "View":
        """The middle η of those under the stability limit, or the smallest if none is."""
        eta, limit = (of_each_run(self.cube, name) for name in ("eta_absolute", "stability_limit"))
        beyond = eta >= limit
        limits = table(xr.Dataset({"beyond": beyond.any(set(beyond.dims) - {"eta"})}))
        stable = ~limits[limits.eta.isin(self.measured("eta"))].groupby("eta").beyond.any()
        return self.keep(eta=[middle(stable.index[stable].tolist() or [stable.index[0]])])

    def one_epsilon(self) -> "View":
        """The middle ε of those that the seeds resolve, or the largest if they resolve none."""
        levels, most = sorted(self.labels("epsilon")), self.failure.runs.max().item()
        resolves = Inference.at(**self.intervals).resolves
        resolved = [level for level in levels if resolves(most, level)]
        return self.keep(epsilon=[middle(resolved or levels[-1:])])

    def needs(self, axis: str, what: str) -> None:
        """Refuse the figure unless this axis has two or more labels with runs."""
        if len(self.labels(axis) if axis == "epsilon" else self.measured(axis)) < 2:
            raise Unsupported(f"It needs two or more {what}.")

    @property
    def options(self) -> RunOptions:
        return options_of(self.cube)

    def needs_envelope(self) -> None:
        """Refuse the figure where success is a fit."""
        if self.options.is_fit:
            raise Unsupported(f"It {NEEDS_ENVELOPE}.")

    def needs_a_width(self) -> None:
        """Refuse the figure unless there is a smallest width somewhere."""
        estimate = self.smallest_width().estimate
        if not np.isfinite(estimate).any():
            if estimate.isnull().any():
                raise Unsupported("The seeds are too few to resolve ε.")
            raise Unsupported("No width of the grid fails rarely enough.")

    def needs_theorem(self) -> None:
        """Refuse the figure of one dataset and one ε, unless Theorem 4.3 applies to them."""
        theorem = self.cube.sel(result="theorem_4_3")
        if not theorem.applies.item():
            raise Unsupported(f"Theorem 4.3 does not apply: {theorem.binding.item()}.")

    @property
    def is_unfinished(self) -> bool:
        """Whether runs are yet to come. A search leaves most of them pending on purpose."""
        pending = verdicts_at(self.cube, 1) == Verdict.PENDING
        return bool(pending.any()) and not is_searched(self.cube)

    def eta_words(self, eta: float) -> str:
        return f"η = {label(eta)}" + (" × limit" if self.relative_eta else "")

    @property
    def relative_eta(self) -> bool:
        return read_manifest(self.cube).eta_unit == "stability"

    @property
    def title(self) -> str:
        """The dataset and the η, where there is one of them."""
        datasets, etas = self.labels("dataset"), self.labels("eta")
        whole = [name for name, draws in families_of(self.cube).items() if draws == datasets]
        if len(datasets) == 1:
            parts = [datasets[0], "redrawn"] if has_redrawn(self.cube) else [datasets[0]]
        else:
            parts = [*whole, f"{len(datasets)} {'draws' if whole else 'datasets'}"]
        return ", ".join(parts + [self.eta_words(eta) for eta in etas if len(etas) == 1])


def view_of(
    cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval, unmeasured: bool = False
) -> View:
    """The view of the datasets that have runs, or with `unmeasured` of all."""
    intervals = Intervals(confidence=confidence, interval=interval)
    failure = failure_probability(cube, rate, **intervals)
    view = View(with_constants(cube), failure, rate, intervals)
    measured = view.measured("dataset")
    return view if unmeasured else view.keep(dataset=measured)


def dataset_view(cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval) -> View:
    """The view of a cube that holds one dataset."""
    view = view_of(cube, rate, confidence, interval)
    if len(names := view.labels("dataset")) > 1:
        raise InputError(f"This figure shows one dataset: pass cube.sel(dataset={names[0]!r}).")
    return view


def overlay_view(cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval) -> View:
    """The view at one η of as many datasets as one panel can tell apart."""
    view = view_of(cube, rate, confidence, interval)
    if len(names := view.labels("dataset")) > MOST_OVERLAID:
        raise InputError(
            f"This figure shows up to {MOST_OVERLAID} datasets, and the cube has {len(names)}: "
            f"pass cube.sel(dataset={names[:2]!r}), for instance."
        )
    return view.one_eta()


def curve_view(cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval) -> View:
    """The view of one dataset at one η."""
    return dataset_view(cube, rate, confidence, interval).one_eta()


def table(arrays: xr.Dataset) -> pd.DataFrame:
    """One row for each point, with a column also for an axis that was narrowed to one label."""
    arrays = with_axes(arrays.compute(), ["dataset", "width", "eta", "epsilon"])
    if "dataset" in arrays.dims:
        arrays = arrays.assign_coords(dataset=arrays.dataset.values.astype(object))
    return tidy(arrays)


def by_quantity(parts: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Several tables as one, whose first column says which each row is from."""
    rows = pd.concat([part.assign(quantity=name) for name, part in parts.items() if len(part)])
    return rows[["quantity", *rows.columns.drop("quantity")]].reset_index(drop=True)


def middle(labels: Sequence[Any]) -> Any:
    """The middle label, or the later of two."""
    return labels[len(labels) // 2]


def spread(labels: Sequence[Any], most: int) -> list[Any]:
    """At most so many labels, evenly from the first to the last."""
    places = np.linspace(0, len(labels) - 1, min(most, len(labels)))
    return [labels[round(place)] for place in places]
