"""The rate that runs sustain, between the theorem's and that of an infinitely wide network."""

import numpy as np
import xarray as xr

from sweep.analysis import rate_quantiles
from sweep.figures.drawing import Drawing, Target, Unsupported, panels
from sweep.figures.marks import by_quantile, dodged, heading, inside, level, whiskers
from sweep.figures.scales import log_x
from sweep.figures.style import INK, MARKERS, RED, ramp, styled
from sweep.figures.view import curve_view, percent, table


@styled
def plot_rate(cube: xr.Dataset, *, ax: Target = None, confidence: float = 0.95) -> Drawing:
    """Quantiles of the largest rate at which a run holds, against the width."""
    view = curve_view(cube, 1.0, confidence)
    infinite = view.cube.rate_infinite_width.item()
    numbers = table(rate_quantiles(view.cube, confidence=confidence))
    if not (numbers.estimate_high.gt(0) & np.isfinite(numbers.estimate_high)).any():
        raise Unsupported("No quantile of the rate is known to be positive and finite.")

    [ax] = panels(ax)
    log_x(ax, numbers.width, "Width")
    known = [1, infinite, *numbers.estimate, *numbers.estimate_low]
    ax.set(ylabel="Sustained rate", ylim=(0, 1.15 * np.nanmax(known)))
    quantiles = by_quantile(numbers)
    for place, (rows, colour) in enumerate(zip(quantiles, ramp(len(quantiles)), strict=True)):
        x = dodged(rows.width, place, len(quantiles), ax)
        ends = inside(ax, rows.estimate_low), inside(ax, rows.estimate_high)
        ax.vlines(x, *ends, color=colour, linewidth=2.2)
        name = f"{percent(rows['quantile'][0])} quantile"
        whiskers(ax, x, rows, colour, marker=MARKERS[place], label=name)
    level(ax, 1, "Theorem’s rate", color=RED)
    if infinite > 0:
        level(ax, infinite, "Infinite width", color=INK, linestyle=":")
    heading(ax, view.title, columns=2)

    caption = view.caption(
        "The largest rate at which a run stays under the envelope at every step, as a multiple of",
        "the theorem’s rate: quantiles over the seeds, with thin bars for confidence intervals.",
        "A thick bar is the range left open by runs that stopped once their verdict was known.",
        "Bars are cut at the ends of the axis.",
    )
    return Drawing([ax], numbers.assign(rate_infinite_width=infinite), caption)
