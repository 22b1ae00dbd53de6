"""Where in the plane of the width and η runs hold."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from numpy.typing import ArrayLike

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.drawing import AxesArgument, Drawing, panels
from sweep.figures.failure_curves import COUNTING
from sweep.figures.marks import BRACKETS, heading, level, width_brackets
from sweep.figures.scales import log_x, log_y
from sweep.figures.style import INK, RED, styled
from sweep.figures.view import dataset_view, table
from sweep.wording.numbers import label, number


@styled
def plot_phase(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The failure probability over the widths and the η, with the stability limit.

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
    cells, border = table(view.failure), table(view.smallest_width())
    limit = 1.0 if view.relative_eta else view.cube.stability_limit.item()
    [epsilon], etas = view.labels("epsilon"), view.labels("eta")

    [ax] = panels(ax)
    log_y(ax, etas, "η / stability limit" if view.relative_eta else "Step size η")
    ax.set_ylim(*edges(etas)[[0, -1]])
    ax.set_yticks(etas, [""] * len(etas), minor=True)
    shares(ax, cells, "eta", edges(etas), "Failure probability")
    found = border[np.isfinite(border.estimate)]
    if len(found):
        width_brackets(ax, found, found.eta, linewidth=1.2)
        name = f"Smallest width, ε = {label(epsilon)}"
        ax.plot(found.estimate, found.eta, "D", color=RED, mec="white", ms=4.2, label=name)
    # A limit far off the grid would squeeze the cells into a strip.
    if etas[0] / 10 < limit < 10 * etas[-1]:
        ax.set_ylim(min(ax.get_ylim()[0], limit / 1.2), max(ax.get_ylim()[1], limit * 1.2))
        level(ax, limit, color="white", linestyle="-", linewidth=2, zorder=2)
        level(ax, limit, "Stability limit", color=INK, linewidth=0.9, zorder=2)
    if len(undecided := cells[cells.undecided > 0]):
        crosses = undecided.width, undecided.eta
        ax.plot(*crosses, "wX", mec=INK, mew=0.4, ms=4.2, zorder=4, label="Some undecided")
    heading(ax, view.title, columns=2)

    reach = np.fmax(cells.upper - cells.estimate, cells.estimate - cells.lower).max()
    stability = view.cube.stability_limit.item()
    caption = view.caption(
        "Failure probability at each width and step size; small ticks mark the η that were run.",
        "The confidence bounds lie within",
        f"{reach:.2g} of the value shown. Diamonds are the smallest grid width for",
        f"ε = {label(epsilon)}. {BRACKETS} An infinitely wide network diverges beyond the",
        "stability limit, which differs from draw to draw."
        if np.isnan(stability)
        else f"stability limit, η = {number(stability)}.",
        "A cross marks a cell with undecided runs, and",
        "nothing was run where there is hatching.",
        COUNTING,
    )
    smallest = border[["eta", "epsilon", "estimate", "lower", "upper", "above"]].set_index("eta")
    numbers = cells.join(smallest.add_prefix("smallest_width_"), on="eta")
    return Drawing([ax], numbers.assign(stability_limit=limit), caption)


def shares(ax: Axes, cells: pd.DataFrame, rows: str, borders: ArrayLike, title: str) -> QuadMesh:
    """Each cell's `estimate` as a colour, with the widths across and `rows` upwards."""
    grid = cells.pivot(index=rows, columns="width", values="estimate")
    across = edges(grid.columns)
    log_x(ax, grid.columns, "Width")
    ax.set_xlim(*across[[0, -1]])
    ax.patch.set(hatch="////", edgecolor="silver")  # plain white would read as a share of 0
    mesh = ax.pcolormesh(across, borders, grid, cmap="Blues", vmin=0, vmax=1, edgecolors="face")
    mesh.set_linewidth(0.2)  # closes the seams that PDF viewers show between cells
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.04, 1)), label=title)
    bar.set_ticks([0, 0.5, 1], labels=["0", "0.5", "1"])
    return mesh


def edges(centres: ArrayLike) -> np.ndarray:
    """The borders of cells around these points of a logarithmic axis."""
    logs = np.log(np.asarray(centres, dtype=float))
    # The outer cells reach little beyond the grid, where nothing was measured.
    reach = np.diff(logs).min(initial=np.log(2)) / 2
    return np.exp([logs[0] - reach, *(logs[1:] + logs[:-1]) / 2, logs[-1] + reach])
