"""The loss of single runs along training, beside the envelope."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis.inference import Interval
from sweep.core.options import FLOOR
from sweep.cube.selection import with_axes
from sweep.engine.full_runs import first_runs
from sweep.engine.replay_cost import last_step
from sweep.figures.captions import about_chosen_widths, about_undecided, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading, percent_words
from sweep.figures.loss_curves import RUN, Curves, curves_of, has_target, limit_of
from sweep.figures.marks import inside
from sweep.figures.replays import Training, first_seeds, most_seeds
from sweep.figures.scales import drawable, log_y
from sweep.figures.style import INK, styled, width_colours
from sweep.figures.view import View, by_quantity, table

ENVELOPE: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.1, "zorder": 3}
CROSS: dict[str, Any] = {"marker": "X", "linestyle": "", "ms": 5.6, "mec": "white", "mew": 0.4}
#: Crossings all lie on the envelope, where thin ticks stay apart and crosses would not.
TICK: dict[str, Any] = {"marker": "|", "linestyle": "", "ms": 8, "mew": 0.9}
SQUARE: dict[str, Any] = {"marker": "s", "linestyle": "", "ms": 3, "mec": "white", "mew": 0.4}
CIRCLE: dict[str, Any] = {"marker": "o", "linestyle": "", "mfc": "white", "clip_on": False}
#: No more runs of a width are drawn, as they would hide each other.
MOST_CURVES = 10
#: The axis ends at the floor, and at the top here if only some runs diverge.
CEILING = 1e3


@styled
def plot_loss(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    replays: int | None = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The loss of the first seeds at up to four widths, and where each crosses the envelope.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    replays
        As for `write_figures`. A run that is not replayed is drawn as far as it is stored.
    confidence, interval
        Taken like every figure's. This one has no intervals.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    training = Training.of(cube, confidence, interval, replays)
    view = training.view.some_widths()
    stored = first_runs(with_axes(view.cube), MOST_CURVES)
    curves, how_far = _as_far_as_known(training, view, stored)
    if not (curves.loss.step > 0).any():
        raise Unsupported("No run has a loss beyond its start.")
    end = min(curves.loss.step.max(), float(last_step(stored, view.options).max()))
    cells, limit = table(view.failure).set_index("width"), limit_of(view, end)
    crossing, slow_tail = (rows[rows.step <= end] for rows in (curves.crossing, curves.slow_tail))
    stopped = _stopped_early(curves, end)[: 0 if view.options.is_fit else None]
    kernel = curves.kernel[curves.kernel.width == curves.kernel.width.max()]
    kernel = kernel.groupby(["width", "step"], as_index=False).loss.median()
    kernel = kernel[kernel.step.shift(fill_value=0) <= end]

    [ax] = panels(ax, taller=0.2)
    heights = drawable(curves.loss.loss[curves.loss.step <= end])
    most = CEILING if heights.min() < 1 / CEILING else np.inf
    unit = "mean of $y^2$" if has_target(view) else "$E(0)$"
    log_y(ax, np.clip([*heights, *limit.loss], FLOOR, most), f"Loss $E(n)$ / {unit}")
    step_axis(ax, end)
    for (width, cell), colour in zip(cells.iterrows(), width_colours(len(cells)), strict=True):
        for _, run in curves.loss[curves.loss.width == width].groupby("seed"):
            ax.plot(run.step, run.loss.clip(1e-99, 1e99), color=colour, linewidth=0.6, alpha=0.8)
        for rows, look in (crossing, TICK), (slow_tail, CIRCLE), (stopped, SQUARE):
            rows = rows[rows.width == width]
            ax.plot(rows.step, inside(ax, rows.loss), color=colour, zorder=4, **look)
        ax.plot([], [], color=colour, label=f"Width {width}: {_share_failing(cell)} fail")
    if len(limit):
        name = "Target" if view.options.is_fit else "Envelope"
        ax.plot(limit.step, limit.loss.clip(lower=1e-99), label=name, **ENVELOPE)
    ax.plot(kernel.step, kernel.loss.clip(1e-99, 1e99), ":", color=INK, label="Kernel’s prediction")
    heading(ax, view.title, columns=2)

    text = caption(
        view,
        f"The loss of single runs along training: {first_seeds(stored)}. {how_far}",
        about_chosen_widths(view, training.view),
        what_fails(view),
        "A tick marks where a run first does." if len(crossing) else "",
        "Runs end at 1e-20 of their initial loss."
        if heights.min() <= FLOOR and not view.options.is_fit
        else "",
        "A square ends a run that was stopped sooner." if len(stopped) else "",
        "A circle ends a run that fails too: it falls too slowly, and would cross only after its "
        "end."
        if len(slow_tail)
        else "",
        "The legend gives the share of all the study’s runs that fail. The dotted line is the",
        f"median loss that the kernel at the start predicts at width {kernel.width.max()}.",
        about_undecided(cells),
        intervals=False,
    )
    shares = cells[["runs", "failures", "undecided", "estimate"]].reset_index()
    parts = {"loss": curves.loss, "crossing": crossing, "slow tail": slow_tail, "kernel": kernel}
    numbers = by_quantity(
        parts | {"stopped": stopped, "limit": limit, "failure probability": shares}
    )
    where = {axis: view.labels(axis)[0] for axis in ("dataset", "eta")}
    return Drawing([ax], numbers.assign(**where), text)


def step_axis(ax: Axes, end: float, ticks: int = 5) -> None:
    ax.set(xlabel="Step $n$", xlim=(0, end))
    ax.locator_params("x", nbins=ticks, integer=True)
    ax.ticklabel_format(axis="x", scilimits=(0, 5), useMathText=True)


def _as_far_as_known(training: Training, view: View, stored: xr.Dataset) -> tuple[Curves, str]:
    """The curves of these runs, in full where they are replayed, and a sentence that says so."""
    curves = curves_of(view, stored)
    try:
        full = training.full_runs(view.labels("width"), most=MOST_CURVES)
    except Unsupported as reason:
        return curves, f"They are drawn as far as they are stored. {reason}"
    if not full.replayed:
        return curves, ""
    curves, seeds = curves_of(view, full.cube).filled_up(curves), most_seeds(full.cube)
    if seeds == most_seeds(stored):
        return curves, "They are replayed without stopping early."
    replayed = "The first is" if seeds == 1 else f"The first {seeds} are"
    return curves, f"{replayed} replayed to the end, and the others stop at their verdicts."


def _stopped_early(curves: Curves, end: float) -> pd.DataFrame:
    """The last points of the runs that end before `end`, above the floor and with no crossing."""
    last = curves.loss.groupby(RUN).tail(1)
    crossed = pd.MultiIndex.from_frame(last[RUN]).isin(
        pd.MultiIndex.from_frame(curves.crossing[RUN])
    )
    return last[(last.step < end) & (last.loss > FLOOR) & ~crossed]


def _share_failing(cell: pd.Series) -> str:
    """A range, if so many runs are undecided that one number would mislead."""
    least, most = cell.failures / cell.runs, cell.estimate
    return f"{percent_words(least)} to " * (most - least > 0.05) + f"{percent_words(most)}%"
