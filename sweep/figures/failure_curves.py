"""How often runs fail against the width, and the smallest width that follows from it."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.captions import about_brackets, about_verdicts, caption, joined, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, panels
from sweep.figures.estimates import estimated_widths
from sweep.figures.failure_marks import (
    about_curves,
    curve_rows,
    draw_curves,
    heights_of,
    name_marks,
)
from sweep.figures.legends import GAP, above, heading, lane_words
from sweep.figures.marks import level, side_note, width_brackets
from sweep.figures.scales import grid_x, log_y, name_also
from sweep.figures.style import COLOURS, MARKERS, PALE, styled
from sweep.figures.view import View, by_quantity, overlay_view, spread, table
from sweep.tables.answer import estimate_in_words
from sweep.tables.results import bracket_in_words
from sweep.wording.numbers import label

#: The height of one bracket's lane above the curves, in inches.
LANE = 0.14
#: The probability is on a linear axis if it is known no better than this, or if several curves
#: are compared at an ε of at least this. A logarithmic one would be full of upper bounds.
COARSE = 0.05


@styled
def plot_failure(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The failure probability against the width, with the smallest widths in a strip above it.

    One dataset is drawn with up to three ε, and several are overlaid with one ε.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with up to six datasets.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate, confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    view = overlay_view(cube, rate, confidence, interval)
    overlaid = len(view.labels("dataset")) > 1
    view = view.one_epsilon() if overlaid else view.keep(epsilon=spread(view.labels("epsilon"), 3))
    curves, smallest = curve_rows(view), _smallest_widths(view)

    [ax] = panels(ax, taller=LANE * (len(smallest) - 1) * (1 + overlaid / 2))
    grid_x(ax, view.labels("width"))
    if not overlaid:
        name_also(ax, smallest.estimate)
    is_coarse = curves.upper.min() > COARSE or (overlaid and smallest.epsilon.min() >= COARSE)
    if is_coarse and (curves.method == "seeds").all():
        curves["only_upper_bound"] = False
        ax.set(ylim=(-0.03, 1.03), ylabel="Failure probability")
    else:
        log_y(ax, [min(*heights_of(curves), *smallest.epsilon) / 2, 1], "Failure probability")
        ax.set_ylim(top=ax.get_ylim()[0] ** -0.03)
    draw_curves(ax, curves)
    name_marks(ax, curves)
    _draw_levels(ax, view.labels("epsilon"))
    _draw_strip(ax, smallest, view.labels("dataset"))
    heading(ax, view.title, raised=GAP + LANE * len(smallest))

    counted = smallest[smallest.method == "seeds"]
    text = caption(
        view,
        f"The probability that a run fails, against the width. {what_fails(view)}",
        about_verdicts(view, counted),
        "The strip has the smallest width tried from which the probability is at most",
        f"ε = {label(smallest.epsilon.max())}," if overlaid else "ε,",
        f"with its bracket, which allows for all widths at once: {_results(smallest, overlaid)}.",
        about_brackets(counted) if len(counted) else "",
        about_curves(ax, curves),
    )
    numbers = by_quantity({"failure probability": curves, "smallest width": smallest})
    return Drawing([ax], numbers, text)


def _smallest_widths(view: View) -> pd.DataFrame:
    """The seeds' smallest widths, or splitting's where the seeds give none. Larger ε come first."""
    keys = ["dataset", "eta", "epsilon"]
    counted = table(view.smallest_width()[["estimate", "lower", "upper", "above"]])
    rows = counted.assign(method="seeds")
    if len(estimated := estimated_widths(view)):
        rows = pd.concat([estimated.assign(method="splitting"), rows]).drop_duplicates(keys)
    order = counted[keys].sort_values("epsilon", ascending=False, kind="stable")
    return order.merge(rows)


def _draw_levels(ax: Axes, levels: list[float]) -> None:
    """A line at each ε, with names that move apart where the lines are close."""
    to_share, lowest = ax.transScale + ax.transLimits, 0.0
    for epsilon in sorted(levels):
        level(ax, epsilon)
        share = max(to_share.transform((1, epsilon))[1], lowest)
        side_note(ax, to_share.inverted().transform((1, share))[1], f"ε = {label(epsilon)}")
        lowest = share + 0.06


def _draw_strip(ax: Axes, smallest: pd.DataFrame, datasets: list[str]) -> None:
    """One lane for each smallest width, so that no bracket lies on a curve."""
    place = 0, GAP, 1, LANE * len(smallest)
    strip = ax.inset_axes(place, transform=above(ax), sharex=ax, facecolor=PALE)
    strip.set(ylim=(len(smallest) - 0.5, -0.5), yticks=[])
    strip.yaxis.labelpad = 6
    strip.spines[:].set_visible(False)
    strip.tick_params(which="both", bottom=False, labelbottom=False)
    strip.set_ylabel("Smallest\nwidth", rotation=0, ha="right", va="center", size=8, linespacing=1)
    rows: list[Any] = list(smallest.itertuples())
    for lane, row in enumerate(rows):
        series = datasets.index(row.dataset)
        colour, is_split = COLOURS[series], row.method == "splitting"
        if is_split:
            ends = np.clip([row.above, row.upper], *ax.get_xlim())
            strip.plot(ends, [lane, lane], ":", color=colour)
        else:
            width_brackets(strip, smallest.iloc[[lane]], [lane], colour)
        face = "white" if is_split else colour
        strip.plot(row.estimate, lane, MARKERS[series], color=colour, mfc=face, ms=4.2, zorder=3)
        words = "≈ " * is_split + lane_words(row.estimate)
        where = f"ε = {label(row.epsilon)}: " if len(datasets) == 1 else ""
        side_note(strip, lane, where + words, colour)


def _results(smallest: pd.DataFrame, overlaid: bool) -> str:
    def result(row: Any) -> str:
        subject = f"on {row.dataset}" if overlaid else f"for ε = {label(row.epsilon)}"
        bracket = bracket_in_words(row.above, row.upper)
        if row.method == "splitting":
            return f"about {row.estimate:.0f} {subject} (by splitting; likely {bracket}, dotted)"
        width = estimate_in_words(row.estimate).replace("too few seeds", "too few seeds to tell")
        return f"{width} {subject} ({bracket.replace('unknown', 'no bound is known')})"

    return joined([*map(result, smallest.itertuples())])
