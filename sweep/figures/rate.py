"""The rate that runs sustain, between the theorem's and that of an infinitely wide network."""

import numpy as np
import xarray as xr

from sweep.analysis import rate_quantiles
from sweep.analysis.inference import Interval
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.marks import band, by_quantile, heading, inside, level, whiskers
from sweep.figures.scales import log_x
from sweep.figures.style import BLUE, INK, RED, styled
from sweep.figures.view import curve_view, table


@styled
def plot_rate(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """Quantiles of the largest rate at which a run holds, against the width.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    view = curve_view(cube, 1.0, confidence, interval)
    view.needs_envelope()
    infinite = view.cube.rate_infinite_width.item()
    numbers = table(rate_quantiles(view.cube, **view.intervals)).query("runs > 0")
    if not (numbers.estimate_high.gt(0) & np.isfinite(numbers.estimate_high)).any():
        raise Unsupported("No quantile of the rate is known to be positive and finite.")

    [ax] = panels(ax)
    log_x(ax, numbers.width, "Width")
    known = [1, infinite, *numbers.estimate, *numbers.estimate_low]
    ax.set(ylabel="Sustained rate", ylim=(0, 1.15 * np.nanmax(known)))
    low, median, high = by_quantile(numbers)
    whiskers(ax, median.width, median, BLUE, label="Median")
    ends = inside(ax, median.estimate_low), inside(ax, median.estimate_high)
    ax.vlines(median.width, *ends, color=BLUE, linewidth=2.4)
    band(ax, low.width, low.estimate_low, high.estimate_high, BLUE, label="10% to 90% quantile")
    level(ax, 1, "Theorem’s rate", color=RED)
    if infinite > 0:
        level(ax, infinite, "Infinite width", color=INK, linestyle=":")
    heading(ax, view.title, columns=2)

    caption = view.caption(
        "The largest rate at which a run stays under the envelope at every step, as a multiple of",
        "the theorem’s rate. Thin bars are confidence intervals of the median. A run that stopped",
        "once its verdict was known only encloses its rate: a thick bar is the range that this",
        "leaves for the median, and the band is widened likewise. Bars are cut at the axis.",
    )
    return Drawing([ax], numbers.assign(rate_infinite_width=infinite), caption)
