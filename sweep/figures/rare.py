"""The failure curve down to the estimates of `sweep rare`."""

from typing import Any

import numpy as np
import xarray as xr

from sweep.analysis import rare_failure, width_laws
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.laws import is_point, law_width
from sweep.analysis.rare import has_estimates
from sweep.figures.captions import about_undecided, caption, joined, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.failure_marks import (
    about_curves,
    curve_rows,
    draw_curves,
    heights_of,
    name_marks,
)
from sweep.figures.legends import heading
from sweep.figures.scales import grid_ticks, log_y
from sweep.figures.style import COLOURS, GREY, styled
from sweep.figures.view import by_quantity, overlay_view, table


@styled
def plot_rare(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The failure curve down to the estimates of `sweep.rare`, on a linear axis of the width.

    There the curve is straight if the width grows like the logarithm of 1/ε, which is fitted.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with up to six datasets.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate
        As for `sweep.rare_failure`.
    confidence, interval
        Taken like every figure's. This one's intervals are those of `sweep.rare_failure`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    overlay_view(cube, rate, confidence, interval)  # refuses bad arguments
    view = overlay_view(cube, rate, 0.95, "anytime")
    if not has_estimates(view.cube, rate):
        raise Unsupported("It needs the estimates of `sweep rare`.")
    fitted = table(is_point(rare_failure(view.cube, rate)).to_dataset(name="is_fitted"))
    curves = curve_rows(view).merge(fitted)
    laws = table(width_laws(view.cube, rate)).query("law == 'logarithm'").dropna(subset="estimate")

    [ax] = panels(ax)
    ax.set(xlabel="Width", xlim=(0, 1.05 * curves.width.max()))
    grid_ticks(ax.xaxis, curves.width)
    log_y(ax, [heights_of(curves).min() / 3, 1], "Failure probability")
    draw_curves(ax, curves, linestyle="")
    name_marks(ax, curves)
    datasets, tenfolds = view.labels("dataset"), []
    rows: list[Any] = list(laws.itertuples())
    for law in rows:
        points = curves.estimate[(curves.dataset == law.dataset) & curves.is_fitted]
        ends = np.array([points.max(), points.min()])
        widths = law_width("logarithm", law.offset, law.estimate, ends)
        ax.plot(widths, ends, color=COLOURS[datasets.index(law.dataset)], lw=0.8, zorder=1)
        where = f" on {law.dataset}" if len(datasets) > 1 else ""
        tenfolds.append(f"{np.log(10) * law.estimate:.0f} more neurons{where}")
    if len(laws):
        colour = GREY if len(datasets) > 1 else COLOURS[0]
        ax.plot([], [], color=colour, lw=0.8, label="Exponential fit")
    heading(ax, view.title)

    text = caption(
        view,
        f"The probability that a run fails, down to the rarest estimate. {what_fails(view)}",
        "The width is on a linear axis, so a straight line is an exponential fall.",
        "A line is fitted to the narrow estimates of at most 0.5; along it, the probability falls "
        f"tenfold with every {joined(tenfolds)}."
        if tenfolds
        else "",
        about_curves(ax, curves),
        about_undecided(table(view.failure)),
    )
    numbers = by_quantity({"failure probability": curves, "neurons per factor of e": laws})
    return Drawing([ax], numbers, text)
