"""The part of a cube that one figure shows, and the words that say which part that is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis import failure_probability, smallest_width
from sweep.analysis.arguments import CAPITAL_LAMBDA, Rate
from sweep.analysis.counting import verdicts_at
from sweep.analysis.inference import Interval
from sweep.core.deciding.verdict import Verdict
from sweep.core.options import RunOptions
from sweep.cube import read_manifest, read_setting
from sweep.cube.draws import families_of, has_redrawn, large_families, of_each_run, shown_singly
from sweep.cube.selection import is_searched, options_of, with_axes, with_constants
from sweep.errors import InputError
from sweep.figures.drawing import Unsupported
from sweep.tables import tidy
from sweep.tables.results import percent
from sweep.wording.numbers import label
from sweep.wording.success import NEEDS_ENVELOPE, fit_in_words, method_in_words

METHODS = {
    "anytime": "from confidence sequences, which allow for seeds added after a look",
    "fixed": "for a number of seeds that was chosen beforehand",
}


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
        return self.keep(epsilon=[middle(self.labels("epsilon"))])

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

    @property
    def failing(self) -> str:
        """What happens in a run that fails, after "that"."""
        if self.options.is_fit:
            return f"a run fails to {fit_in_words(self.options)}"
        return "the loss rises above the envelope at some step"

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

    def caption(self, *sentences: str) -> str:
        """The sentences, then the data, the network, the seeds, the rate and the confidence."""
        runs, attrs = self.failure.runs, self.failure.attrs
        rate = "Λ of Corollary 4.8" if attrs["rate"] == CAPITAL_LAMBDA else label(attrs["rate"])
        etas = self.labels("eta")
        unit = " times the stability limit" if self.relative_eta else ""
        # A search leaves most runs pending on purpose.
        pending = (verdicts_at(self.cube, 1) == Verdict.PENDING).any()
        unfinished = pending and not is_searched(self.cube)
        facts = [
            f"Data: {self._data()}; η = {_span(etas[0], etas[-1])}{unit}.",
            self._network(),
            method_in_words(self.options),
            "Some runs are still pending." if unfinished else "",
            f"{_span(runs.min().item(), runs.max().item())} seeds per cell;",
            f"success is to {fit_in_words(self.options)};"
            if self.options.is_fit
            else f"rate {rate};",
            f"{percent(attrs['confidence'])} confidence, {METHODS[self.intervals['interval']]}.",
        ]
        return " ".join(filter(None, [*sentences, *facts]))

    def _data(self) -> str:
        rows = table(self.cube[["samples", "dim", "preprocessing"]]).set_index("dataset")
        large = large_families(self.cube)
        shown = {
            f"{len(draws)} draws of {name}, such as {draws[0]}": draws[0]
            for name, draws in large.items()
        } | {name: name for name in shown_singly(self.cube)}
        return ", ".join(
            f"{words} (m = {row.samples:.0f}, dimension {row.dim:.0f}"
            + (f"; {row.preprocessing})" if row.preprocessing not in ("", "none") else ")")
            for words, row in zip(shown, rows.loc[list(shown.values())].itertuples(), strict=True)
        )

    def _network(self) -> str:
        setting = read_setting(self.cube)
        changes = {
            "no biases": not setting.biases,
            "output weights of equal size and random sign": setting.output_weights == "sign",
            "output weights of equal size and balanced signs": setting.output_weights == "balanced",
            f"hidden weights scaled by {label(setting.hidden_scale)}": setting.hidden_scale != 1,
            f"output weights scaled by {label(setting.output_scale)}": setting.output_scale != 1,
        }
        made = [change for change, is_made in changes.items() if is_made]
        return f"Network: {', '.join(made)}; Theorem 4.3 does not cover it." if made else ""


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


def curve_view(cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval) -> View:
    """The view of one dataset at one η."""
    return dataset_view(cube, rate, confidence, interval).one_eta()


def table(arrays: xr.Dataset) -> pd.DataFrame:
    """One row for each point, with a column also for an axis that was narrowed to one label."""
    arrays = with_axes(arrays.compute(), ["dataset", "width", "eta", "epsilon"])
    if "dataset" in arrays.dims:
        arrays = arrays.assign_coords(dataset=arrays.dataset.values.astype(object))
    return tidy(arrays)


def middle(labels: Sequence[Any]) -> Any:
    """The middle label, or the later of two."""
    return labels[len(labels) // 2]


def spread(labels: Sequence[Any], most: int) -> list[Any]:
    """At most so many labels, evenly from the first to the last."""
    places = np.linspace(0, len(labels) - 1, min(most, len(labels)))
    return [labels[round(place)] for place in places]


def _span(least: float, most: float) -> str:
    return label(least) if least == most else f"{label(least)} to {label(most)}"
