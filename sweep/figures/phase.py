"""Where in the plane of the width and η runs hold."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.captions import about_reach, about_verdicts, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, panels
from sweep.figures.legends import heading
from sweep.figures.marks import level
from sweep.figures.scales import grid_ticks
from sweep.figures.style import BLUE, INK, styled
from sweep.figures.tiles import about_tiles, draw_tiles
from sweep.figures.view import dataset_view, table
from sweep.wording.numbers import label, rounded


@styled
def plot_phase(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The failure probability of each width and η that was run, with the stability limit.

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
    view = dataset_view(cube, rate, confidence, interval).one_epsilon()
    view.needs("width", "widths")
    view.needs("eta", "values of η")
    cells, smallest = table(view.failure), table(view.smallest_width())
    shares = cells.pivot(index="eta", columns="width", values="estimate")
    limit = 1.0 if view.relative_eta else view.cube.stability_limit.item()
    epsilon, etas = label(view.labels("epsilon")[0]), shares.index.to_numpy()

    [ax] = panels(ax)
    draw_tiles(ax, shares, "Runs that fail")
    ax.set_ylabel("η / stability limit" if view.relative_eta else "Step size η")
    grid_ticks(ax.yaxis, etas, range(len(etas)))
    by_eta = smallest.set_index("eta")
    uncertified = by_eta.estimate.where(by_eta.estimate != by_eta.upper)
    has_estimate = _draw_frames(ax, shares, uncertified, f"Estimated for ε = {epsilon}", ":")
    has_certified = _draw_frames(ax, shares, by_eta.upper, f"Certified for ε = {epsilon}", "-")
    if is_between := etas[0] < limit <= etas[-1]:
        border = etas.searchsorted(limit) - 0.5
        level(ax, border, color="white", linestyle="-", linewidth=4, zorder=2)
        level(ax, border, "Stability limit", color=INK, linewidth=1.1, zorder=2)
    heading(ax, view.title, columns=2)

    text = caption(
        view,
        f"How often runs fail at each width and step size that was run. {what_fails(view)}",
        about_verdicts(view, smallest),
        about_tiles(shares),
        f"A dotted frame is the smallest width from which at most ε = {epsilon} of the runs fail."
        if has_estimate
        else "",
        f"From a solid frame on, the probability is certified to be at most ε = {epsilon}."
        if has_certified
        else "",
        _about_limit(view.cube.stability_limit.item(), is_between, limit > etas[-1]),
        about_reach(cells[cells.runs > 0]),
    )
    numbers = cells.join(by_eta.estimate.rename("smallest_width"), on="eta")
    numbers = numbers.join(by_eta.upper.rename("certified_width"), on="eta")
    return Drawing([ax], numbers.assign(stability_limit=limit), text)


def _draw_frames(ax: Axes, shares: pd.DataFrame, widths: pd.Series, name: str, line: str) -> bool:
    """Frame the tile of each η's width. Returns whether any η has one."""
    found = widths[np.isfinite(widths)]
    for number, (eta, width) in enumerate(found.items()):
        corner = shares.columns.searchsorted(width) - 0.46, shares.index.searchsorted(eta) - 0.47
        frame = Rectangle(corner, 0.92, 0.94, fill=False, ec=BLUE, lw=1.2, ls=line, clip_on=False)
        ax.add_patch(frame).set(zorder=3, label="" if number else name)
    return len(found) > 0


def _about_limit(limit: float, is_drawn: bool, all_below: bool) -> str:
    value = "" if np.isnan(limit) else f", η = {rounded(limit, 3)}"
    meaning = f"the stability limit{value}, beyond which an infinitely wide network diverges."
    if is_drawn:
        return f"The rows above the dashed line are past {meaning}"
    return f"All rows are {'below' if all_below else 'past'} {meaning}" if value else ""
