"""The smallest width over the draws of the data."""

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis import smallest_width_quantiles
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.cube.draws import families_of
from sweep.errors import InputError
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.marks import heading, width_brackets
from sweep.figures.scales import log_x
from sweep.figures.style import BLUE, RED, styled
from sweep.figures.view import table, view_of
from sweep.wording.numbers import label


@styled
def plot_draws(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The share of a family's draws for which each width suffices, with three of its quantiles.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one family over `seed`.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate, confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    families = families_of(cube)
    if not families:
        raise Unsupported("It needs a family: give a dataset's `seed` a list or a range.")
    if len(families) > 1:
        raise InputError(
            "This figure shows one family: pass "
            f"cube.sel(dataset=cube.family == {next(iter(families))!r})."
        )
    [draws] = families.values()
    cube = cube.sel(dataset=draws) if "dataset" in cube.dims else cube
    # Draws without runs stay in the view, as the brackets depend on them.
    view = view_of(cube, rate, confidence, interval, unmeasured=True).one_eta().one_epsilon()
    view.needs("width", "widths")
    estimates = table(view.smallest_width()).estimate.to_numpy()
    if np.isnan(estimates).mean() > 0.5:
        raise Unsupported("The seeds are too few to resolve ε.")
    widths, epsilon = np.array(view.labels("width")), label(view.labels("epsilon")[0])
    curve = pd.DataFrame({"width": widths, "share": (estimates <= widths[:, None]).mean(axis=1)})
    quantiles = table(smallest_width_quantiles(view.cube, rate=rate, **view.intervals))

    [ax] = panels(ax)
    log_x(ax, widths, "Width")
    ax.set(ylim=(-0.02, 1.02), ylabel="Share of draws for which it suffices")
    ax.plot(curve.width, curve.share, "o-", color=BLUE, drawstyle="steps-post", label="Estimate")
    width_brackets(ax, quantiles, quantiles["quantile"], linewidth=2.2)
    diamonds = quantiles.estimate, quantiles["quantile"]
    ax.plot(*diamonds, "D", color=RED, mec="white", ms=4.6, label="Quantile", zorder=3)
    heading(ax, f"{view.title}, ε = {epsilon}")

    caption = view.caption(
        "The share of the draws of the data whose estimated smallest width, for a failure",
        f"probability of at most {epsilon}, is no larger than each width of the grid. Diamonds are",
        "its 10%, 50% and 90% quantiles. Their brackets (bars) cover both the draws and the",
        "starts, and exclude the width at an open circle. An arrowhead marks a bracket that is",
        "open beyond the grid.",
    )
    numbers = pd.concat(
        [curve.assign(quantity="share of draws"), quantiles.assign(quantity="smallest width")]
    )
    return Drawing([ax], numbers[["quantity", *numbers.columns.drop("quantity")]], caption)
