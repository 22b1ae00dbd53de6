"""The width that is needed against 1/ε, beside the theorem's."""

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.captions import about_verdicts, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing
from sweep.figures.estimates import estimated_widths
from sweep.figures.growth import about_growth, draw_growth, fit_words, name_panels, points_of
from sweep.figures.style import styled
from sweep.figures.view import dataset_view, spread, table
from sweep.wording.estimates import NOT_CERTIFIED


@styled
def plot_threshold(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The width at which the failure curve crosses ε, against 1/ε, at up to four η.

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
    estimated = estimated_widths(view)
    if estimated.empty:
        view.needs_a_width()
    smallest = table(view.smallest_width())
    etas = {*smallest.eta[np.isfinite(smallest.estimate)], *estimated.eta}
    view = view.keep(eta=spread(sorted(etas), 4))
    rows = points_of(view, "inverse_epsilon")
    if len(estimated):
        columns = estimated[["eta", "epsilon"]].assign(rare_estimate=estimated.estimate)
        rows = rows.merge(columns, how="left")
    series = {
        (view.eta_words(eta) if len(etas) > 1 else "Interpolated") + fit_words(part): part
        for eta, part in rows.groupby("eta")
    }

    axes = draw_growth(ax, view, series, "inverse_epsilon")
    name_panels(axes, rows, view.title)
    text = caption(
        view,
        "The width that is needed for runs to fail with probability at most ε, against 1/ε.",
        what_fails(view),
        about_verdicts(view, smallest),
        about_growth(view, series, "inverse_epsilon"),
        f"An open square is the smallest grid width by splitting. {NOT_CERTIFIED}"
        if len(estimated)
        else "",
    )
    return Drawing(axes, rows, text)
