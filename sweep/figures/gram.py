"""How far the Gram matrices are from their infinite-width limits, and how far they drift."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis.inference import Interval
from sweep.cube.draws import has_redrawn
from sweep.figures.captions import caption
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.marks import level, side_note
from sweep.figures.power_laws import (
    LEAST_FOR_BAND,
    about_fits,
    about_medians,
    draw_medians,
    draw_power_laws,
    has_slope_interval,
    leave_empty,
    quantiles_of,
    typical,
    with_fits,
)
from sweep.figures.replays import Training, same_moment
from sweep.figures.scales import grid_x
from sweep.figures.style import COLOURS, MARKERS, styled
from sweep.figures.view import View

GRAMS = {"g": r"$\mathcal{G}$", "h": r"$\mathcal{H}$"}
LIMITS = {"g": "λ", "h": "μ"}
DRIFT = "Drift during training"


@styled
def plot_gram(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    replays: int | None = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The Gram matrices' least eigenvalues, their distance from the limits and their drift.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    replays
        As for `write_figures`.
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    training = Training.of(cube, confidence, interval, replays)
    view = training.view
    view.needs("width", "widths")
    distances = {f"distance_{gram}_initial": symbol for gram, symbol in GRAMS.items()}
    drifts = {f"drift_{gram}_final": symbol for gram, symbol in GRAMS.items()}
    least = [f"lambda_min_{gram}_{when}" for gram in GRAMS for when in ("initial", "final")]
    parts = [with_fits(view.cube, list(distances), view.intervals)]
    try:
        runs, which = training.stable_runs()
    except Unsupported as reason:
        parts.append(quantiles_of(view.cube, least[::2], view.intervals))
        about_training = f"Nothing is shown after training. {reason}"
    else:
        parts.append(quantiles_of(runs.cube, least, view.intervals))
        parts.append(with_fits(runs.cube, list(drifts), view.intervals))
        about_training = (
            "Right: the spectral distance between their values before and after training. "
            f"{which} {'The middle panel has all seeds. ' * runs.replayed}" + same_moment(runs)
        )
    numbers = pd.concat(parts, ignore_index=True)

    axes = left, centre, right = panels(ax, 3)
    _draw_eigenvalues(left, view, numbers[numbers.quantity.isin(least)])
    draw_power_laws(centre, numbers, distances, "Distance from the limit at the start")
    if numbers.quantity.isin(drifts).any():
        draw_power_laws(right, numbers, drifts, DRIFT)
    else:
        leave_empty(right, DRIFT, "Not measured")

    has_bars = (numbers.runs[numbers.quantity.isin(least[1::2])] >= LEAST_FOR_BAND).any()
    text = caption(
        view,
        "The network’s Gram matrices, of its activations (G) and of its weights’ gradients (H),",
        "against the width. Left: their least eigenvalues"
        + ("." if has_redrawn(view.cube) else ", with the infinite-width limits λ and μ dashed."),
        "Middle: their spectral distance from the infinite-width matrices at the start.",
        about_training,
        about_medians(numbers, "bands (bars for trained eigenvalues)" if has_bars else "bands"),
        about_fits(numbers),
        intervals=has_slope_interval(numbers),
    )
    return Drawing(axes, numbers, text)


def _draw_eigenvalues(ax: Axes, view: View, rows: pd.DataFrame) -> None:
    # On redrawn data each run has limits of its own.
    limits = {} if has_redrawn(view.cube) else LIMITS
    values = {gram: view.cube[f"lambda_min_{gram}"].item() for gram in limits}
    top = 1.25 * max(values.values() if values else typical(rows), default=0) or 1
    grid_x(ax, rows.width)
    ax.set(ylabel="Least eigenvalue", ylim=np.array([-0.02, 1]) * top)
    for (gram, symbol), colour, marker in zip(GRAMS.items(), COLOURS, MARKERS, strict=False):
        start = rows[rows.quantity == f"lambda_min_{gram}_initial"]
        draw_medians(ax, "width", start, colour, marker=marker, label=f"{symbol} at the start")
        if len(end := rows[rows.quantity == f"lambda_min_{gram}_final"]):
            look = {"marker": marker, "mfc": "white", "linestyle": ":"}
            draw_medians(ax, "width", end, colour, bars=True, label=f"{symbol} trained", **look)
        if gram in values:
            level(ax, values[gram], color=colour)
            # The names move apart where the limits are close.
            middle, gap = np.mean([*values.values()]), 0.035 * top
            away = values[gram] - middle or {"g": -gap, "h": gap}[gram]
            side_note(ax, middle + np.sign(away) * max(abs(away), gap), LIMITS[gram], colour)
    heading(ax, view.title, columns=2)
