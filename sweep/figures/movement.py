"""How far training takes the weights and the activations from their start."""

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.inference import Interval
from sweep.figures.captions import about_chosen_widths, caption
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.power_laws import (
    about_fits,
    about_medians,
    draw_medians,
    draw_power_laws,
    has_slope_interval,
    quantiles_of,
    typical,
    with_fits,
)
from sweep.figures.replays import Training, same_moment
from sweep.figures.scales import drawable, log_x, log_y
from sweep.figures.style import MARKERS, styled, width_colours

MOVEMENT, FLIPS = "Largest movement of a neuron", "Share of activations flipped"


@styled
def plot_movement(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    replays: int | None = None,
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
    moved = {"weight_movement_final": "Weights", "bias_movement_final": "Biases"}
    flipped = {"flipped_share_final": "Activations"}
    runs, which = training.stable_runs()
    numbers = with_fits(runs.cube, [*moved, *flipped], view.intervals)
    _needs_movement(numbers)

    axes = left, right = panels(ax, 2)
    draw_power_laws(left, numbers, moved, MOVEMENT, view.title)
    draw_power_laws(right, numbers, flipped, FLIPS)
    has_biases = drawable(numbers.estimate[numbers.quantity == "bias_movement_final"]).size > 0
    text = caption(
        view,
        "How far training takes the network from its start, against the width. Left: the largest",
        f"movement of one neuron’s weights{' or bias' * has_biases}. Right: the share of (neuron,",
        "sample) pairs whose activation differs from that at the start.",
        which,
        same_moment(runs),
        about_medians(numbers),
        about_fits(numbers),
        intervals=has_slope_interval(numbers),
    )
    return Drawing(axes, numbers, text)


@styled
def plot_training(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    replays: int | None = None,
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
    view = training.view.some_widths()
    titles = {"flipped_share_probe": FLIPS, "weight_movement_probe": MOVEMENT}
    runs, which = training.stable_runs(view.labels("width"))
    numbers = quantiles_of(runs.cube, list(titles), view.intervals)
    # The first probe after the runs' end holds their last values, and no later one adds to it.
    longest, probes = runs.cube.steps.max().item(), np.unique(numbers.probe)
    numbers = numbers[numbers.probe.between(1, min(probes[probes >= longest], default=longest))]
    numbers = numbers.assign(probe=numbers.probe.clip(upper=longest))
    _needs_movement(numbers)

    axes = panels(ax, 2)
    for panel, (name, title) in zip(axes, titles.items(), strict=True):
        rows = numbers[numbers.quantity == name]
        log_x(panel, rows.probe, "Step $n$")
        log_y(panel, typical(rows), title)
        widths = rows.groupby("width")
        for (width, part), colour, marker in zip(
            widths, width_colours(len(widths)), MARKERS, strict=False
        ):
            draw_medians(panel, "probe", part, colour, marker=marker, label=f"Width {width}")
    heading(axes[0], view.title, columns=2)
    text = caption(
        view,
        "The network along training. Left: the share of (neuron, sample) pairs whose activation",
        "differs from that at the start. Right: the largest movement of one neuron’s weights.",
        which,
        about_chosen_widths(view, training.view),
        about_medians(numbers),
        "A run that has converged keeps its last value.",
        intervals=False,
    )
    return Drawing(axes, numbers, text)


def _needs_movement(numbers: pd.DataFrame) -> None:
    if not drawable(numbers.estimate).size:
        raise Unsupported("The runs did not move.")
