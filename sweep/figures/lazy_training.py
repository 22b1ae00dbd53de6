"""How far the Gram matrices, the weights and the activations are from the lazy limit."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import diagnostic_quantiles, width_slopes
from sweep.analysis.inference import Interval
from sweep.cube.draws import has_redrawn
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.marks import band, by_quantile, fit_words, heading, level, on_scale, side_note
from sweep.figures.scales import drawable, log_x, log_y
from sweep.figures.style import BLUE, GREY, MARKERS, RED, ramp, styled
from sweep.figures.view import View, curve_view, table

GRAMS = {"g": r"$\mathcal{G}$", "h": r"$\mathcal{H}$"}
MOVEMENT, FLIPS = "Largest movement of a neuron", "Share of activations flipped"
SUMMARY = "Lines are medians over the seeds, and bands run from the 10% to the 90% quantile."
SLOPES = "The grey line has slope −1/2; fitted slopes have their confidence intervals in brackets."
END = "The end of a run is the step at which it stopped."


@styled
def plot_gram(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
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
    confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    view = curve_view(cube, 1.0, confidence, interval)
    distances = {f"distance_{gram}_initial": symbol for gram, symbol in GRAMS.items()}
    drifts = {f"drift_{gram}_final": symbol for gram, symbol in GRAMS.items()}
    least = [f"lambda_min_{gram}_{when}" for gram in GRAMS for when in ("initial", "final")]
    numbers = _against_width(view, [*least, *distances, *drifts])

    axes = left, centre, right = panels(ax, 3)
    log_x(left, numbers.width, "Width")
    limits = {gram: view.cube[f"lambda_min_{gram}"].item() for gram in GRAMS}
    redrawn = has_redrawn(view.cube)  # Then each run has limits of its own.
    top = numbers.estimate[numbers.quantity.isin(least)].max() if redrawn else max(limits.values())
    left.set(ylabel="Least eigenvalue", ylim=np.array([-0.02, 1.25]) * (top if top > 0 else 1))
    for (gram, symbol), colour, marker in zip(GRAMS.items(), (BLUE, RED), MARKERS, strict=False):
        start, end = (numbers[numbers.quantity == name] for name in least if f"_{gram}_" in name)
        _medians(left, "width", start, colour, marker=marker, label=f"{symbol} at the start")
        _medians(left, "width", end, colour, marker=marker, mfc="white", ls=":", label="at the end")
        if not redrawn:
            level(left, limits[gram], color=colour)
            side_note(left, limits[gram], {"g": "λ", "h": "μ"}[gram], colour)
    heading(left, view.title, columns=2)
    _power_laws(centre, numbers, distances, "Distance from the limit at the start")
    _power_laws(right, numbers, drifts, "Drift from the start to the end")

    caption = view.caption(
        "The two Gram matrices against the width. Left: their least",
        "eigenvalues." if redrawn else "eigenvalues, with the limits λ and μ dashed.",
        "Middle: their spectral distance from the limiting matrices at the start.",
        f"Right: their spectral distance from the start at the end. {SUMMARY} {SLOPES} {END}",
    )
    return Drawing(axes, numbers, caption)


@styled
def plot_movement(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The largest movement of a neuron and the share of flipped activations, against the width.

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
    moved = {"weight_movement_final": "Weights", "bias_movement_final": "Biases"}
    flipped = {"flipped_share_final": "Activations"}
    numbers = _against_width(view, [*moved, *flipped])
    _needs_movement(numbers)

    axes = left, right = panels(ax, 2)
    _power_laws(left, numbers, moved, MOVEMENT, view.title)
    _power_laws(right, numbers, flipped, FLIPS)
    caption = view.caption(
        "How far training takes the network from its start, against the width. Left: the largest",
        "movement of one neuron’s weights or bias. Right: the share of (neuron, sample) pairs",
        f"whose activation at the end differs from that at the start. {SUMMARY} {SLOPES} {END}",
    )
    return Drawing(axes, numbers, caption)


@styled
def plot_training(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The share of flipped activations and the largest movement against the step.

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
    view = curve_view(cube, 1.0, confidence, interval).some_widths()
    titles = {"flipped_share_probe": FLIPS, "weight_movement_probe": MOVEMENT}
    numbers = table(diagnostic_quantiles(view.cube, titles, **view.intervals))
    numbers = numbers[numbers.probe.between(1, view.cube.steps.max().item())]
    _needs_movement(numbers)

    axes = panels(ax, 2)
    for panel, (name, title) in zip(axes, titles.items(), strict=True):
        rows = numbers[numbers.quantity == name]
        log_x(panel, rows.probe, "Step $n$")
        log_y(panel, _typical(rows), title)
        widths = rows.groupby("width")
        for (width, part), colour in zip(widths, ramp(len(widths)), strict=True):
            _medians(panel, "probe", part, colour, marker="o", ms=2.4, label=f"Width {width}")
    heading(axes[0], view.title, columns=2)
    caption = view.caption(
        "The network along training. Left: the share of (neuron, sample) pairs whose activation",
        "differs from that at the start. Right: the largest movement of one neuron’s weights.",
        f"{SUMMARY} A run that has stopped keeps its last value.",
    )
    return Drawing(axes, numbers, caption)


def _against_width(view: View, names: list[str]) -> pd.DataFrame:
    view.needs("width", "widths")
    quantiles = table(diagnostic_quantiles(view.cube, names, **view.intervals))
    if quantiles.estimate.isna().all():
        raise Unsupported("Too many runs ended in an error.")
    fitted = [name for name in names if not name.startswith("lambda_min")]
    slopes = table(width_slopes(view.cube, fitted, **view.intervals)).set_index("quantity")
    return quantiles.join(slopes[["estimate", "lower", "upper"]].add_prefix("slope_"), "quantity")


def _needs_movement(numbers: pd.DataFrame) -> None:
    if not drawable(numbers.estimate).size:
        raise Unsupported("The runs stopped before they moved. Set stop_early = false.")


def _typical(rows: pd.DataFrame) -> np.ndarray:
    """The values that set an axis: the medians, and the other quantiles unless they diverged."""
    values, medians = drawable(rows.estimate), drawable(rows.estimate[rows["quantile"] == 0.5])
    return values[values <= 10 * medians.max()] if medians.size else values


def _medians(ax: Axes, x: str, rows: pd.DataFrame, colour: str, **line: Any) -> None:
    low, median, high = by_quantile(rows)
    band(ax, low[x], low.estimate_low, high.estimate_high, colour)
    ax.plot(median[x], on_scale(ax, median.estimate), color=colour, **line)


def _power_laws(
    ax: Axes, numbers: pd.DataFrame, names: Mapping[str, str], ylabel: str, title: str = ""
) -> None:
    rows = numbers[numbers.quantity.isin(names)]
    widths, guide = _guide(rows[(rows["quantile"] == 0.5) & (rows.estimate > 0)])
    log_x(ax, rows.width, "Width")
    log_y(ax, [*_typical(rows), *guide], ylabel)
    for (name, word), colour, marker in zip(names.items(), (BLUE, RED), MARKERS, strict=False):
        part = rows[rows.quantity == name]
        if drawable(part.estimate).size:
            _medians(ax, "width", part, colour, marker=marker, label=word + fit_words(part))
    if drawable(guide).size:
        ax.plot(widths, guide, color=GREY, linewidth=0.7)
        ax.text(widths[1], guide[1], " −1/2", va="bottom", size=8, color=GREY)
    else:
        ax.text(0.5, 0.5, "Zero or diverged", ha="center", transform=ax.transAxes)
    heading(ax, title, columns=1)


def _guide(medians: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Three points of slope −1/2 over the wider half of the medians, just above them."""
    widths = np.geomspace(medians.width.min(), medians.width.max(), 5)[2:]
    wide = medians[medians.width >= np.floor(widths[0])]
    return widths, 1.5 * (wide.estimate * np.sqrt(wide.width)).max() / np.sqrt(widths)
