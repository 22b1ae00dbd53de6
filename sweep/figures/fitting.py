"""Where networks fit their data, over the width and the dimension."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis.inference import Interval
from sweep.cube.draws import families_of
from sweep.figures.captions import about_reach, about_undecided, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading, plain
from sweep.figures.scales import log_x
from sweep.figures.setup_words import span
from sweep.figures.style import INK, MARKERS, ramp, styled
from sweep.figures.tiles import MOST_ROWS, about_tiles, draw_tiles
from sweep.figures.view import View, spread, table, view_of

DASHED: dict[str, Any] = {"color": INK, "linewidth": 0.9, "linestyle": (0, (4, 2))}


@styled
def plot_fitting(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """How often runs fail to fit, over the width and the dimension, and against their product.

    Parameters
    ----------
    cube
        A cube, or a selection of one, of a study of fits with datasets of several dimensions.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    view = view_of(cube, 1.0, confidence, interval).one_eta()
    if not view.options.is_fit:
        raise Unsupported("It needs a study whose success is a fit.")
    view.needs("width", "widths")
    cells = _cells(view)
    sizes = cells.groupby("dataset", sort=False)[["samples", "dim"]].first()
    if sizes.dim.nunique() < 2:
        raise Unsupported("It needs datasets of two or more dimensions.")
    shares = cells.pivot(index="dataset", columns="width", values="estimate").loc[sizes.index]
    names = _row_names(sizes)

    axes = left, right = panels(ax, 2)
    draw_tiles(left, shares, "")
    named = spread(range(len(names)), MOST_ROWS)
    left.set_yticks(named, [names[row] for row in named])
    left.set_ylabel("Input dimension")
    _draw_parity(left, np.log(shares.columns.to_numpy(float)), sizes)
    heading(left, view.title)
    _draw_curves(right, cells, names)

    pooled = (cells.draws > 1).any()
    text = caption(
        view,
        f"Where a network fits its data. {what_fails(view)}",
        f"Left: by width and dimension. {about_tiles(shares)}",
        "Right: the same shares against the hidden weights per sample, width × dimension / m.",
        "Where a line is dashed, there are as many of them as samples.",
        _about_transition(cells),
        "A family of draws is shown by its mean." if pooled else about_reach(cells),
        about_undecided(cells),
        intervals=not pooled,
    )
    return Drawing(axes, cells, text)


def _cells(view: View) -> pd.DataFrame:
    """One row for each dataset and width, by dimension. A family is the mean of its draws."""
    sizes = {name: view.cube[name] for name in ("samples", "dim")}
    cells = table(view.failure.assign(sizes)).query("runs > 0")
    family_of = {draw: name for name, draws in families_of(view.cube).items() for draw in draws}
    cells["dataset"] = [family_of.get(name, name) for name in cells.dataset]
    groups = cells.groupby(["dataset", "samples", "dim", "eta", "width"])
    cells = groups[["runs", "failures", "undecided"]].sum()
    cells = cells.assign(draws=groups.size(), estimate=groups.estimate.mean())
    bounds = groups[["lower", "upper"]].first()[cells.draws == 1]
    cells = cells.join(bounds).reset_index().sort_values(["samples", "dim", "dataset", "width"])
    return cells.assign(weights_per_sample=cells.width * cells.dim / cells.samples)


def _row_names(sizes: pd.DataFrame) -> list[str]:
    """Each dimension, with whatever else tells the rows apart."""
    if sizes.dim.is_unique and sizes.samples.nunique() == 1:
        return [f"{dim:.0f}" for dim in sizes.dim]
    if not sizes.duplicated().any():
        return [f"{dim:.0f} (m = {samples:.0f})" for samples, dim in sizes.to_numpy()]
    return [f"{dim:.0f} ({plain(str(name), 14)})" for name, dim in sizes.dim.items()]


def _draw_parity(ax: Axes, log_widths: np.ndarray, sizes: pd.DataFrame) -> None:
    """In each row, a line on the border past which width × dimension is at least m."""
    borders = log_widths.searchsorted(np.log(sizes.samples / sizes.dim) - 1e-9) - 0.5
    rows = np.arange(len(sizes))
    steps = borders.repeat(2), np.column_stack([rows - 0.5, rows + 0.5]).ravel()
    ax.plot(*steps, color="white", linewidth=3, clip_on=False)
    ax.plot(*steps, label="From here, width × dimension ≥ $m$", clip_on=False, **DASHED)


def _draw_curves(ax: Axes, cells: pd.DataFrame, names: list[str]) -> None:
    log_x(ax, [1, *cells.weights_per_sample], "Width × dimension / $m$")
    ax.set(ylim=(-0.03, 1.03), ylabel="Runs that fail")
    ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    ax.axvline(1, **DASHED)
    named, colours = spread(range(len(names)), 9), ramp(len(names))
    for row, (_, part) in enumerate(cells.groupby("dataset", sort=False)):
        look = MARKERS[row % len(MARKERS)] + "-"
        name = f"dim {names[row]}" if row in named else ""
        ax.plot(part.weights_per_sample, part.estimate, look, color=colours[row], label=name)
    heading(ax)


def _about_transition(cells: pd.DataFrame) -> str:
    """The product from which at least half of the runs fit, over the datasets that have one."""
    backwards = cells[::-1]
    enough = cells[backwards.groupby("dataset").estimate.cummax()[::-1] <= 0.5]
    firsts = enough.groupby("dataset").weights_per_sample.min()
    if firsts.empty:
        return "At the widest width, most runs still fail on every dataset."
    missing = cells.dataset.nunique() - len(firsts)
    return (
        f"At least half of the runs fit from {span([float(f'{x:.2g}') for x in firsts])} weights "
        "per sample on" + (f", except in {missing} of the rows." if missing else ".")
    )
