"""Quantiles of the runs' diagnostics, and power laws of their medians in the width."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import diagnostic_quantiles, width_slopes
from sweep.analysis.slopes import Fit
from sweep.figures.drawing import Unsupported
from sweep.figures.legends import LEAST_FITTED, heading, slope_words
from sweep.figures.marks import band, by_quantile, inside, on_scale
from sweep.figures.scales import drawable, grid_x, log_y
from sweep.figures.style import COLOURS, GREY, MARKERS
from sweep.figures.view import Intervals, table

#: Fewer runs than this get no band between their quantiles.
LEAST_FOR_BAND = 5


def quantiles_of(runs: xr.Dataset, names: list[str], intervals: Intervals) -> pd.DataFrame:
    rows = table(diagnostic_quantiles(runs, names, **intervals)).query("runs > 0")
    if rows.estimate.isna().all():
        raise Unsupported("Too many runs ended in an error.")
    return rows


def with_fits(runs: xr.Dataset, names: list[str], intervals: Intervals) -> pd.DataFrame:
    """`quantiles_of`, with the slope and the `fitted` median of each quantity that has a fit."""
    rows = quantiles_of(runs, names, intervals).assign(fitted=np.nan)
    is_median = rows["quantile"] == 0.5
    for name in names:
        medians = rows[is_median & (rows.quantity == name)]
        if len(drawable(medians.estimate)) >= LEAST_FITTED:
            fit = Fit.within(np.log(medians.width.to_numpy()), np.zeros(len(medians)))
            logs = np.log(medians.estimate.where(medians.estimate > 0).to_numpy())
            rows.loc[medians.index, "fitted"] = np.exp(fit.line(logs))
    slopes = table(width_slopes(runs, names, **intervals)).set_index("quantity")
    slopes = slopes[slopes.index.isin(rows.quantity[rows.fitted.notna()])]
    return rows.join(slopes[["estimate", "lower", "upper"]].add_prefix("slope_"), "quantity")


def typical(rows: pd.DataFrame) -> np.ndarray:
    """The values that set an axis: the medians, and the other quantiles unless they are far off."""
    values, medians = drawable(rows.estimate), drawable(rows.estimate[rows["quantile"] == 0.5])
    if not medians.size:
        return values
    return values[(medians.min() / 10 <= values) & (values <= 10 * medians.max())]


def draw_medians(
    ax: Axes, x: str, rows: pd.DataFrame, colour: str, bars: bool = False, **line: Any
) -> None:
    """The medians, with a band between the other quantiles, or `bars` if a band has this colour."""
    low, median, high = by_quantile(rows)
    if rows.runs.max() >= LEAST_FOR_BAND:
        ends = inside(ax, low.estimate_low), inside(ax, high.estimate_high)
        if bars:
            ax.vlines(low[x], *ends, color=colour, linewidth=0.6, zorder=1.5)
        else:
            band(ax, low[x], *ends, colour)
    ax.plot(median[x], on_scale(ax, median.estimate), color=colour, **line)


def draw_power_laws(
    ax: Axes, numbers: pd.DataFrame, names: Mapping[str, str], ylabel: str, title: str = ""
) -> None:
    """The medians of these quantities with their fits, beside a line of slope −1/2."""
    rows = numbers[numbers.quantity.isin(names)]
    if not drawable(rows.estimate[rows["quantile"] == 0.5]).size:
        leave_empty(ax, ylabel, "Zero")
        heading(ax, title)
        return
    widths, guide = _guide(rows[rows.fitted.notna()])
    grid_x(ax, rows.width)
    log_y(ax, [*typical(rows), *guide], ylabel)
    for (name, word), colour, marker in zip(names.items(), COLOURS, MARKERS, strict=False):
        part = rows[rows.quantity == name]
        if not drawable(part.estimate).size:
            continue
        word += slope_words(*part[["slope_estimate", "slope_lower", "slope_upper"]].iloc[0])
        draw_medians(ax, "width", part, colour, marker=marker, linestyle="", label=word)
        if len(line := part.dropna(subset="fitted")):
            ax.plot(line.width, line.fitted, color=colour, linewidth=0.8)
    if len(guide):
        ax.plot(widths, guide, "--", color=GREY, linewidth=0.7)
        ax.text(widths[1], guide[1], " −1/2", va="bottom", size=8, color=GREY)
    heading(ax, title, columns=1)


def leave_empty(ax: Axes, ylabel: str, reason: str) -> None:
    ax.set(xticks=[], yticks=[], ylabel=ylabel)
    ax.text(0.5, 0.5, reason, ha="center", va="center", color=GREY, transform=ax.transAxes)


def _guide(medians: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Three points of slope −1/2 over the wider half of the medians, just above them."""
    if medians.empty:
        return np.empty(0), np.empty(0)
    widths = np.geomspace(medians.width.min(), medians.width.max(), 5)[2:]
    wide = medians[medians.width >= np.floor(widths[0])]
    return widths, 1.7 * (wide.estimate * np.sqrt(wide.width)).max() / np.sqrt(widths)


def about_medians(rows: pd.DataFrame, spread: str = "bands") -> str:
    if rows.runs.max() == 1:
        return "Each marker is one run."
    bands = f", and {spread} run from the 10% to the 90% quantile"
    return f"Markers are medians{bands * bool(rows.runs.max() >= LEAST_FOR_BAND)}."


def about_fits(rows: pd.DataFrame) -> str:
    if rows.fitted.isna().all():
        return ""
    ends = "; where the runs bound a slope, its interval is in parentheses"
    if not has_slope_interval(rows):
        ends = "; the runs are too few to bound a slope"
    return (
        f"Straight lines are power laws fitted to the markers{ends}. Grey dashes have slope −1/2."
    )


def has_slope_interval(rows: pd.DataFrame) -> bool:
    return bool(np.isfinite(rows[["slope_lower", "slope_upper"]]).all(axis=1).any())
