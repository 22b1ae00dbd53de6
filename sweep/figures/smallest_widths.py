"""The smallest width beside the theorem's, against ε and against the data."""

from collections.abc import Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import scaling_exponents, smallest_width_quantiles
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.cube.draws import families_of
from sweep.errors import InputError
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.estimates import CONTINUED, OPEN_SQUARE, estimated_widths
from sweep.figures.marks import (
    BRACKETS,
    dodged,
    excluded,
    fit_words,
    heading,
    on_scale,
    slope_words,
    whiskers,
)
from sweep.figures.scales import decades, log_x, log_y
from sweep.figures.style import MARKERS, PALE, RED, ramp, styled
from sweep.figures.view import View, dataset_view, spread, table, view_of
from sweep.wording.numbers import label

Against = Literal["samples", "dim", "inverse_eigenvalue"]

TITLES = {
    "inverse_epsilon": "1 / ε",
    "samples": "Number of samples $m$",
    "dim": "Input dimension",
    "inverse_eigenvalue": "1 / (λ + μ)",
}
#: More brackets than this in one series would hide its points.
MOST_BRACKETS = 40
READING = (
    f"{BRACKETS} A triangle marks a width beyond the grid, outside of which the panel is shaded. "
    "Slopes, with their confidence intervals, are log-log fits to the points between "
    "grid widths at which the failure curves cross ε."
)


@styled
def plot_threshold(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The smallest width against 1/ε, at up to four η.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate, confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    view = dataset_view(cube, rate, confidence, interval)
    view.needs("width", "widths")
    view.needs("epsilon", "values of ε")
    rows = _widths(view, estimated_widths(view))
    found = np.isfinite(rows.filter(["estimate", "rare_estimate"])).any(axis=1)
    view = view.keep(eta=spread(sorted(set(rows.eta[found])), 4))
    rows = rows[rows.eta.isin(view.labels("eta"))]
    rows = _with_slopes(rows, view, "inverse_epsilon")
    series = {
        (view.eta_words(eta) if rows.eta.nunique() > 1 else "Measured") + fit_words(part): part
        for eta, part in rows.groupby("eta")
    }
    axes = _draw(ax, view, series, "inverse_epsilon", view.title)
    opening = "The smallest width from which runs fail with probability at most ε."
    continued = CONTINUED if "rare_estimate" in rows else ""
    return Drawing(axes, rows, view.caption(opening, READING, _slack(rows), continued))


@styled
def plot_scaling(
    cube: xr.Dataset,
    against: Against = "samples",
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The smallest width of each dataset against its m, its dimension or its 1/(λ+μ).

    Parameters
    ----------
    cube
        A cube, or a selection of one, with several datasets.
    against
        "samples" for m, "dim", or "inverse_eigenvalue" for 1/(λ+μ).
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate, confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    if against not in get_args(Against):
        raise InputError(f"against is 'samples', 'dim' or 'inverse_eigenvalue', not {against!r}.")
    view = view_of(cube, rate, confidence, interval).one_eta().one_epsilon()
    view.needs("dataset", "datasets")
    view.needs("width", "widths")
    rows = _widths(view).dropna(subset=against)
    families = {name: draws for name, draws in families_of(view.cube).items() if len(draws) > 1}
    as_medians = bool(families) and against != "inverse_eigenvalue"
    if as_medians:
        rows = _with_medians(rows, view, families)
    if rows[against].nunique() < 2:
        raise Unsupported(f"The datasets do not differ in {against.replace('_', ' ')}.")
    # Like the fit, compare datasets that agree in the other size, if there are such.
    other = {"samples": "dim", "dim": "samples"}.get(against, "eta")
    comparable = rows[rows.groupby(other)[against].transform("nunique") > 1]
    if len(comparable):
        rows = comparable[comparable[other].isin(spread(sorted(set(comparable[other])), 4))]
    view = view.keep(dataset=[draw for name in rows.dataset for draw in families.get(name, [name])])
    rows = _with_slopes(rows, view, against)
    slope = fit_words(rows)
    if len(comparable) and rows[other].nunique() > 1:
        word = "m" if other == "samples" else "dim"
        series = {f"{word} = {size}": part for size, part in rows.groupby(other)}
    else:
        series, slope = {f"Measured{slope}": rows}, ""
    epsilon = label(view.labels("epsilon")[0])
    axes = _draw(ax, view, series, against, f"{view.title}, ε = {epsilon}")
    opening = (
        f"The smallest width from which runs fail with probability at most {epsilon}, "
        f"one point for each dataset{slope}."
    )
    if as_medians:
        opening += " A family's point is the median of its draws."
    covers = "Where a family is fitted, the interval covers the draw." if families else ""
    return Drawing(axes, rows, view.caption(opening, READING, covers, _slack(rows)))


def _with_medians(rows: pd.DataFrame, view: View, families: dict[str, list[str]]) -> pd.DataFrame:
    """The rows, with one for each family's median in place of those of its draws."""
    found = table(smallest_width_quantiles(view.cube, 0.5, view.rate, **view.intervals))
    brackets = found.set_index("family")[["estimate", "lower", "upper", "above"]]
    family_of = {draw: name for name, draws in families.items() for draw in draws}
    names = rows.dataset.map(lambda name: family_of.get(name, name))
    medians = rows.drop(columns="dataset").groupby(names, sort=False).quantile(0.5, "lower")
    medians.loc[list(families), brackets.columns] = brackets.loc[list(families)]
    return medians.reset_index()


def _widths(view: View, estimated: pd.DataFrame | None = None) -> pd.DataFrame:
    """The brackets, with a column `rare_estimate` if any widths were `estimated` by splitting."""
    cube = view.cube
    found = view.smallest_width()[["estimate", "lower", "upper", "above"]].assign(
        samples=cube.samples,
        dim=cube.dim,
        inverse_eigenvalue=1 / (cube.lambda_min_g + cube.lambda_min_h),
        inverse_epsilon=1 / cube.epsilon,
        log10_theorem=cube.log10_width_min.sel(result="theorem_4_3", drop=True),
    )
    if estimated is not None and len(estimated):
        columns = estimated[["dataset", "eta", "epsilon"]].assign(rare_estimate=estimated.estimate)
        return table(found).merge(columns, how="left")
    if not np.isfinite(found.estimate).any():
        if found.estimate.isnull().any():
            raise Unsupported("The seeds are too few to resolve ε.")
        raise Unsupported("No width of the grid fails rarely enough.")
    return table(found)


def _with_slopes(rows: pd.DataFrame, view: View, against: str) -> pd.DataFrame:
    fits = table(scaling_exponents(view.cube, view.rate, **view.intervals).sel(quantity=against))
    slopes = fits.set_index("eta")[["estimate", "lower", "upper", "theorem"]]
    return rows.join(slopes.add_prefix("slope_"), on="eta").sort_values(["eta", against])


def _draw(
    target: AxesArgument, view: View, series: Mapping[str, pd.DataFrame], against: str, title: str
) -> list[Axes]:
    """Two panels with their own scales: on one, the measured widths would be a flat line."""
    rows, grid = pd.concat(series.values()), view.labels("width")
    applies = rows.log10_theorem.notna().any()
    axes = panels(target, 2 if applies else 1, stacked=True)
    above, below = axes[0], axes[-1]
    for ax in axes:
        log_x(ax, rows[against], TITLES[against])
    log_y(below, np.clip(rows[["above", "upper"]], grid[0], grid[-1]), "Smallest width")
    bottom, top = below.get_ylim()
    for span in (bottom, max(bottom, grid[0])), (min(top, grid[-1]), top):
        below.axhspan(*span, color=PALE, linewidth=0, zorder=0)
    for place, ((name, part), colour) in enumerate(
        zip(series.items(), ramp(len(series)), strict=True)
    ):
        x = dodged(part[against], place, len(series), below)
        crowded = len(part) > MOST_BRACKETS
        line = "-" if part[against].is_unique and not crowded else ""
        if crowded:
            below.plot(x, on_scale(below, part.estimate), ".", color=colour, alpha=0.5, label=name)
        else:
            bars = part.assign(lower=part.above)
            whiskers(below, x, bars, colour, marker=MARKERS[place], linestyle=line, label=name)
            excluded(below, x, on_scale(below, part.above), colour)
        for beyond in x[np.isinf(part.estimate)]:
            below.plot(beyond, top, "^", color=colour, mfc="white", clip_on=False)
        if "rare_estimate" in part:
            name = "" if place else "Estimated by splitting"
            below.plot(x, part.rare_estimate, color=colour, label=name, **OPEN_SQUARE)
        if applies:
            name = "Theorem 4.3" + slope_words(part.slope_theorem.iloc[0])
            theorem = part[against], part.log10_theorem, MARKERS[place] + line
            above.plot(*theorem, color=RED, label=None if place else name)
    heading(below, "" if applies else title, columns=1 if "slope" in "".join(series) else 4)
    if applies:
        exponents = rows.log10_theorem
        above.set_ylim(np.floor(exponents.min() - 0.1), np.ceil(exponents.max() + 0.1))
        above.set(xlabel="", ylabel="Width demanded")
        above.tick_params(labelbottom=False)
        decades(above.yaxis)
        if orders := _orders(rows):
            times = " to ".join(f"$10^{{{order}}}$" for order in orders)
            above.plot([], [], " ", label=f"{times} times the measured width")
        heading(above, title, columns=1)
    return axes


def _orders(rows: pd.DataFrame) -> list[int]:
    """By how many orders of magnitude the theorem's width is larger: the least and the most."""
    orders = rows.log10_theorem - np.log10(rows.estimate.fillna(rows.get("rare_estimate", np.nan)))
    orders = orders[np.isfinite(orders)]
    return sorted({round(orders.min()), round(orders.max())}) if len(orders) else []


def _slack(rows: pd.DataFrame) -> str:
    if not (span := " to ".join(map(str, _orders(rows)))):
        return ""
    return (
        "The upper panel, on its own scale, is the width that Theorem 4.3 demands for rate 1 and "
        f"under its own bound on η: {span} orders of magnitude more."
    )
