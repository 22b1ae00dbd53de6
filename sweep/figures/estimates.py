"""The widths that splitting estimates, and the laws that they follow.

An estimate by splitting is always an open marker, so that it cannot pass for a counted result.
"""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import rare_failure, rare_width, width_laws
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.laws import is_point, law_width
from sweep.analysis.rare import has_estimates
from sweep.figures.captions import caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.scales import log_x
from sweep.figures.style import BLUE, GREEN, RED, styled
from sweep.figures.view import View, by_quantity, curve_view, table
from sweep.tables.estimates import laws_in_words
from sweep.wording.estimates import NOT_CERTIFIED

LAW_LINES = {"logarithm": (GREEN, "-"), "power": (RED, "--")}


def estimated_widths(view: View) -> pd.DataFrame:
    """The smallest widths that only splitting gives."""
    widths = rare_width(view.cube, view.rate)
    beyond_seeds = view.smallest_width().estimate.isnull() & np.isfinite(widths.estimate)
    rows = table(widths.assign(wanted=beyond_seeds & has_estimates(view.cube, view.rate)))
    return rows[rows.pop("wanted")]


@styled
def plot_laws(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The width against 1/ε down to the estimates of `sweep.rare`, with a power and a logarithm.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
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
    curve_view(cube, rate, confidence, interval)  # refuses bad arguments
    view = curve_view(cube, rate, 0.95, "anytime")
    if not has_estimates(view.cube, rate):
        raise Unsupported("It needs the estimates of `sweep rare`.")
    curve, laws = rare_failure(view.cube, rate), table(width_laws(view.cube, rate))
    if laws.estimate.isnull().any():
        raise Unsupported("It needs four or more widths whose estimates have narrow intervals.")
    points = table(curve.assign(used=is_point(curve)))
    points = points[points.pop("used")]

    [ax] = panels(ax)
    log_x(ax, 1 / points[["lower", "upper"]], "1 / ε")
    ax.set(ylabel="Width", ylim=(0, 1.15 * points.width.max()))
    ax.hlines(points.width, 1 / points.upper, 1 / points.lower, color=BLUE, linewidth=0.7)
    for method, part in points.groupby("method"):
        name, face = ("Share of runs", BLUE) if method == "seeds" else ("By splitting", "white")
        ax.plot(1 / part.estimate, part.width, "o", color=BLUE, mfc=face, label=name)
    _draw_laws(ax, laws, np.geomspace(points.upper.max(), points.lower.min(), 100))
    heading(ax, view.title, columns=2)

    text = caption(
        view,
        "Each width against 1/ε, where ε is the probability that a run of that width fails, with",
        f"its interval. {what_fails(view)} The lines are least-squares fits to the width’s",
        f"relative error; {laws_in_words(laws)} {NOT_CERTIFIED}",
    )
    return Drawing([ax], by_quantity({"failure probability": points, "slope": laws}), text)


def _draw_laws(ax: Axes, laws: pd.DataFrame, epsilon: np.ndarray) -> None:
    rows: list[Any] = list(laws.sort_values("misfit").itertuples())
    for row in rows:
        colour, style = LAW_LINES[row.law]
        name = f"Power {row.estimate:.2g}" if row.law == "power" else "Logarithm"
        name += f", off by {row.misfit:.0%}" + " (supported)" * row.supported
        widths = law_width(row.law, row.offset, row.estimate, epsilon)
        ax.plot(1 / epsilon, widths, style, color=colour, label=name, zorder=1)
