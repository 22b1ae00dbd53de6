"""The width that is needed against one quantity, with its fit, under the theorem's width."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sweep.analysis import scaling_exponents
from sweep.analysis.fitted_points import fitted_points
from sweep.figures.captions import about_theorem_step, theorem_step
from sweep.figures.crossings import (
    about_bars,
    about_crossings,
    draw_brackets,
    draw_crossings,
    width_axis,
)
from sweep.figures.drawing import AxesArgument, panels
from sweep.figures.legends import LEAST_FITTED, heading, power_words, slope_words
from sweep.figures.marks import dodged
from sweep.figures.scales import decades, grid_x, log_x
from sweep.figures.style import BLUE, GREEN, INK, MARKERS, ORANGE, PURPLE, RED
from sweep.figures.view import View, table

TITLES = {
    "inverse_epsilon": "1 / ε",
    "samples": "Number of samples $m$",
    "dim": "Input dimension",
    "inverse_eigenvalue": "1 / (λ + μ)",
}
#: Of the measured series. Red is the theorem's.
COLOURS = (BLUE, GREEN, PURPLE, ORANGE, INK)
#: More brackets than this in one series would hide its points.
MOST_BRACKETS = 40


def points_of(view: View, against: str, fit: bool = True) -> pd.DataFrame:
    """The `fitted_points` with their slopes. An η with too few of them has no line and no slope."""
    rows = fitted_points(view.cube, against, view.rate, **view.intervals).dropna(subset=against)
    rows[against] = rows[against].map(lambda value: float(f"{value:.12g}"))  # undoes exp(log(x))
    fits = table(scaling_exponents(view.cube, view.rate, **view.intervals).sel(quantity=against))
    distinct = rows.dropna(subset="fitted").groupby("eta")[against].nunique()
    fits = fits[fits.eta.isin(distinct.index[distinct >= LEAST_FITTED]) & fit].set_index("eta")
    rows["fitted"] = rows.fitted.where(rows.eta.isin(fits.index))
    return rows.join(fits[["estimate", "lower", "upper", "theorem"]].add_prefix("slope_"), on="eta")


def fit_words(rows: pd.DataFrame) -> str:
    return slope_words(*rows[["slope_estimate", "slope_lower", "slope_upper"]].iloc[0])


def draw_growth(
    target: AxesArgument, view: View, series: Mapping[str, pd.DataFrame], against: str
) -> list[Axes]:
    """Two panels with their own scales: on one, the measured widths would be a flat line.

    Where the theorem does not apply there is only the second. `name_panels` finishes them.
    """
    rows, grid = pd.concat(series.values()), np.array(view.labels("width"))
    applies = rows.log10_theorem.notna().any()
    axes = panels(target, 2 if applies else 1, stacked=True)
    above, below = axes[0], axes[-1]
    for ax in axes:
        (log_x if against == "inverse_eigenvalue" else grid_x)(ax, rows[against], TITLES[against])
    # From the grid width under the lowest mark to the one over the highest.
    marks = rows.filter(["crossing", "above", "upper", "fitted", "rare_estimate"]).stack()
    least, most = np.clip([marks.min(), marks.max()], grid[0], grid[-1])
    first, last = grid.searchsorted(least, "right") - 1, grid.searchsorted(most)
    width_axis(below, grid[first : last + 1].tolist())

    for place, (name, part) in enumerate(series.items()):
        colour, marker = COLOURS[place], MARKERS[place]
        part = part.assign(x=_positions(below, series, against, place))
        draw_crossings(below, _counted(part).x, _counted(part), colour, marker=marker, label=name)
        if len(bracketed := _bracketed(part)):
            draw_brackets(below, bracketed.x, bracketed, colour)
        if len(line := part.dropna(subset="fitted")):
            below.plot(line[against], line.fitted, color=colour, linewidth=0.8)
        if "rare_estimate" in part:
            name = "" if place else "By splitting"
            below.plot(part.x, part.rare_estimate, "s", color=colour, mfc="white", label=name)
        if applies:
            # The theorem's width is the same at every η.
            look = "o" if against == "inverse_epsilon" else marker
            look += "-" * bool(
                part[against].is_unique and (len(line) or against == "inverse_epsilon")
            )
            x = part[against] if against == "inverse_epsilon" else part.x
            name = "" if place else _theorem_words(view, part.slope_theorem.iloc[0])
            above.plot(x, part.log10_theorem, look, color=RED, label=name)
    if applies:
        exponents = rows.log10_theorem
        above.set_ylim(np.floor(exponents.min() - 0.1), np.ceil(exponents.max() + 0.1))
        above.set(xlabel="", ylabel="Width demanded")
        above.tick_params(labelbottom=False)
        decades(above.yaxis)
    return axes


def name_panels(axes: list[Axes], rows: pd.DataFrame, title: str) -> None:
    *others, below = axes
    heading(below, "" if others else title, columns=4)
    for above in others:
        if orders := _orders(rows):
            times = " to ".join(f"$10^{{{order}}}$" for order in orders)
            where = ", where known" * bool(_excess(rows).isna().any())
            above.plot([], [], " ", label=f"{times} times the width needed{where}")
        heading(above, title, columns=1)


def about_growth(view: View, series: Mapping[str, pd.DataFrame], against: str) -> str:
    """The caption's words for the marks of `draw_growth`."""
    rows = pd.concat(series.values())
    bracketed = pd.concat(map(_bracketed, series.values()))
    sentences = [about_crossings(_counted(rows)), about_bars(bracketed) if len(bracketed) else ""]
    if _sharing(series, against).sum(axis=1).max() > 1:
        sentences.append("Points at one position are shifted sideways, to keep them apart.")
    if rows.fitted.notna().any():
        has_interval = np.isfinite(rows[["slope_lower", "slope_upper"]]).all(axis=1).any()
        ends = ", with its slope’s interval in parentheses" if has_interval else ""
        sentences.append(f"A line through the filled points is a power law fitted to them{ends}.")
        if not has_interval:
            sentences.append("The brackets are too wide to bound its slope.")
    if rows.log10_theorem.notna().any():
        span = " to ".join(map(str, _orders(rows)))
        sentences.append(
            "The upper panel, on its own scale, is the width that Theorem 4.3 demands at its own "
            "rate" + (f": {span} orders of magnitude more than the points below." if span else ".")
        )
        if rows.slope_theorem.notna().any():
            sentences.append("Its slope is fitted at the same points.")
        sentences.append(about_theorem_step(view))
    return " ".join(filter(None, sentences))


def _theorem_words(view: View, slope: float) -> str:
    step = theorem_step(view)
    words = f"Theorem 4.3 (needs η ≤ {power_words(step)})" if np.isfinite(step) else "Theorem 4.3"
    return words + (f", slope {slope:z.2f}".replace("-", "−") if np.isfinite(slope) else "")


def _sharing(series: Mapping[str, pd.DataFrame], against: str) -> pd.DataFrame:
    """Whether each series (a column, by its place) has a point at each value (a row)."""
    values = pd.concat([part[against] for part in series.values()]).unique()
    return pd.DataFrame(
        [np.isin(values, part[against]) for part in series.values()], None, values
    ).T


def _positions(
    ax: Axes, series: Mapping[str, pd.DataFrame], against: str, place: int
) -> np.ndarray:
    """Where a series' points are drawn: at their values, unless another series has one there."""
    values = [*series.values()][place][against]
    sharing = _sharing(series, against).loc[values].to_numpy()
    pairs = zip(values, sharing, strict=True)
    return np.array([dodged(value, row[:place].sum(), row.sum(), ax) for value, row in pairs])


def _counted(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows that splitting has not taken over."""
    return rows[rows.rare_estimate.isna()] if "rare_estimate" in rows else rows


def _bracketed(rows: pd.DataFrame) -> pd.DataFrame:
    return _counted(rows)[: None if len(rows) <= MOST_BRACKETS else 0]


def _excess(rows: pd.DataFrame) -> pd.Series:
    """By how many orders of magnitude the theorem's width is larger, where both are known."""
    widths = rows.crossing.fillna(rows.get("rare_estimate", np.nan))
    orders = rows.log10_theorem - np.log10(widths.where(widths > 0))
    return orders.where(np.isfinite(orders))


def _orders(rows: pd.DataFrame) -> list[int]:
    """The least and the most `_excess`."""
    orders = _excess(rows).dropna()
    return sorted({round(orders.min()), round(orders.max())}) if len(orders) else []
