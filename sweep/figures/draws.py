"""The smallest width over the draws of the data."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis import smallest_width_quantiles
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.cube.draws import families_of
from sweep.errors import InputError
from sweep.figures.captions import about_brackets, caption, joined, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading, lane_words
from sweep.figures.marks import side_note, width_brackets
from sweep.figures.scales import grid_x
from sweep.figures.style import BLUE, RED, styled
from sweep.figures.view import by_quantity, table, view_of
from sweep.tables.answer import estimate_in_words
from sweep.tables.results import bracket_in_words, percent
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
    grid_x(ax, widths)
    ax.set(ylim=(-0.02, 1.02), ylabel="Share of draws for which it suffices")
    ax.plot(
        curve.width,
        curve.share,
        "o-",
        color=BLUE,
        drawstyle="steps-post",
        label="The draws",
        zorder=2.6,
    )
    width_brackets(ax, quantiles, quantiles["quantile"], RED)
    hollow: dict[str, Any] = {"color": RED, "mfc": "none", "ms": 6, "mew": 0.9, "zorder": 3}
    ax.plot(quantiles.estimate, quantiles["quantile"], "D", label="Estimated quantile", **hollow)
    rows: list[Any] = list(quantiles.itertuples())
    for row in rows:
        estimate = "≈ " * bool(np.isfinite(row.estimate)) + lane_words(row.estimate)
        bracket = bracket_in_words(row.above, row.upper).replace(", ", ",\n")
        side_note(ax, row.quantile, f"{percent(row.quantile)}: {estimate}\n({bracket})", RED)
    heading(ax, f"{view.title}, ε = {epsilon}")

    results = [
        f"{estimate_in_words(row.estimate)} for {percent(row.quantile)} "
        f"({bracket_in_words(row.above, row.upper)})"
        for row in rows
    ]
    beyond = int(np.isinf(estimates).sum())
    text = caption(
        view,
        "How the width that is needed varies with the draw of the data: the share of the draws on",
        f"which runs fail with probability at most ε = {epsilon} from each width on.",
        what_fails(view),
        f"No width that was run suffices for {beyond} of the draws." if beyond else "",
        "Diamonds estimate the widths that suffice for a share of all draws. Their brackets cover",
        f"both the draws and the random starts: {joined(results)}.",
        about_brackets(quantiles),
    )
    return Drawing([ax], by_quantity({"share of draws": curve, "smallest width": quantiles}), text)
