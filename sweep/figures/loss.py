"""The loss of single runs along training, beside the envelope."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from scipy.special import xlog1py

from sweep.analysis.inference import Interval
from sweep.analysis.inputs import loaded
from sweep.core.deciding.verdict import has_result
from sweep.cube.draws import has_redrawn, of_each_run
from sweep.cube.selection import with_axes
from sweep.engine.full_runs import first_runs
from sweep.engine.replay_cost import last_step
from sweep.figures.captions import about_undecided, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading, percent_words
from sweep.figures.replays import Training, first_seeds
from sweep.figures.scales import drawable, log_y
from sweep.figures.style import INK, styled, width_colours
from sweep.figures.view import View, by_quantity, table

ENVELOPE: dict[str, Any] = {"color": INK, "linestyle": (0, (4, 2)), "linewidth": 1.1, "zorder": 3}
CROSS: dict[str, Any] = {"marker": "X", "linestyle": "", "ms": 5.6, "mec": "white", "mew": 0.4}
#: By default no more runs of a width are drawn, as they would hide each other.
MOST_CURVES = 10
#: The axis ends here, where runs have converged, and here if only some of them diverge.
FLOOR, CEILING = 1e-20, 1e3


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
        As for `write_figures`. Without replays, each run is drawn as far as it is stored.
    confidence, interval
        Taken like every figure's. This one has no intervals.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    training = Training.of(cube, confidence, interval, replays)
    view = training.view.some_widths()
    try:
        full = training.full_runs(view.labels("width"))
        source, how = full.cube, ", replayed without stopping early." if full.replayed else "."
    except Unsupported as reason:
        source, how = with_axes(view.cube), f", as far as they are stored. {reason}"
    runs = first_runs(source, replays or MOST_CURVES)
    curves, crossings, kernel = _curves(view, runs)
    if not (curves.step > 0).any():
        raise Unsupported("No run has a loss beyond its start.")
    end = min(curves.step.max(), float(last_step(runs, view.options).max()))
    limit = _limit(view, end)
    cells = table(view.failure).set_index("width")

    [ax] = panels(ax)
    heights = drawable(curves.loss[curves.step <= end])
    most = CEILING if heights.min() < 1 / CEILING else np.inf
    unit = "mean of $y^2$" if _has_target(view) else "$E(0)$"
    log_y(ax, np.clip([*heights, *limit.loss], FLOOR, most), f"Loss $E(n)$ / {unit}")
    step_axis(ax, end)
    for (width, cell), colour in zip(cells.iterrows(), width_colours(len(cells)), strict=True):
        for _, run in curves[curves.width == width].groupby("seed"):
            ax.plot(run.step, run.loss.clip(1e-99, 1e99), color=colour, linewidth=0.6, alpha=0.8)
        crossed = crossings[(crossings.width == width) & (crossings.step <= end)]
        ax.plot(crossed.step, crossed.loss.clip(lower=FLOOR), color=colour, zorder=4, **CROSS)
        ax.plot([], [], color=colour, label=f"Width {width}: {percent_words(cell.estimate)}% fail")
    if len(limit):
        name = "Target" if view.options.is_fit else "Envelope"
        ax.plot(limit.step, limit.loss.clip(lower=1e-99), label=name, **ENVELOPE)
    ax.plot(kernel.step, kernel.loss.clip(1e-99, 1e99), ":", color=INK, label="Kernel’s prediction")
    heading(ax, view.title, columns=2)

    text = caption(
        view,
        f"The loss of single runs along training: {first_seeds(runs)}{how} {what_fails(view)}",
        "A cross marks where a run first does." if (crossings.step <= end).any() else "",
        "The legend gives the share of all the study’s runs that fail. The dotted line is the",
        f"median loss that the kernel at the start predicts at width {cells.index[-1]}.",
        about_undecided(cells),
        intervals=False,
    )
    parts = {"loss": curves, "crossing": crossings, "kernel": kernel, "limit": limit}
    shares = cells[["runs", "failures", "undecided", "estimate"]].reset_index()
    numbers = by_quantity(parts | {"failure probability": shares})
    where = {axis: view.labels(axis)[0] for axis in ("dataset", "eta")}
    return Drawing([ax], numbers.assign(**where), text)


def envelope(steps: ArrayLike, shrink: ArrayLike) -> np.ndarray:
    """(1 − ρ)ⁿ, also where ρ is far below rounding."""
    return np.exp(xlog1py(steps, -np.minimum(shrink, 1)))


def step_axis(ax: Axes, end: float, ticks: int = 5) -> None:
    ax.set(xlabel="Step $n$", xlim=(0, end))
    ax.locator_params("x", nbins=ticks, integer=True)
    ax.ticklabel_format(axis="x", scilimits=(0, 5), useMathText=True)


def _has_target(view: View) -> bool:
    """Whether all runs aim at one loss."""
    return view.options.is_fit and not has_redrawn(view.cube)


def _curves(view: View, runs: xr.Dataset) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Each run's losses, where runs cross the envelope, and the widest width's frozen kernel."""
    shrink = of_each_run(runs, "eta_absolute") * of_each_run(runs, "decay")
    names = ["verdict", "loss", "loss_kernel", "loss_initial", "loss_final", "steps"]
    runs = loaded(runs[[*names, "first_violation"]].assign(shrink=shrink))
    runs = runs.where(has_result(runs.verdict) & (runs.loss_initial > 0))
    unit = (view.cube.label_norm**2 / view.cube.samples).item() if _has_target(view) else None

    def relative(losses: xr.DataArray) -> xr.DataArray:
        return losses / (unit or runs.loss_initial)

    columns = ["width", "seed", "step", "loss"]
    along = table(xr.Dataset({"loss": relative(runs.loss)}))
    ends = table(xr.Dataset({"step": runs.steps, "loss": relative(runs.loss_final)}))
    curves = pd.concat([along[columns], ends[columns]]).dropna().drop_duplicates(columns[:3])
    crossed = table(runs[["first_violation", "shrink"]]).dropna()
    crossed = crossed.assign(step=crossed.first_violation)[: 0 if view.options.is_fit else None]
    crossed["loss"] = envelope(crossed.step, crossed.shrink)
    frozen = table(xr.Dataset({"loss": relative(runs.loss_kernel)})).dropna()
    frozen = frozen[frozen.width == frozen.width.max()]
    kernel = frozen.groupby(["width", "step"], as_index=False).loss.median()
    kernel = kernel[kernel.step.shift(fill_value=0) <= curves.step.max()]
    return curves.sort_values(columns[:3]), crossed[columns], kernel


def _limit(view: View, end: float) -> pd.DataFrame:
    """The envelope, or a fit's target. Redrawn data have one for each run, and none is drawn."""
    steps = np.linspace(0, end, 0 if has_redrawn(view.cube) else 2)
    if view.options.is_fit:
        return pd.DataFrame({"step": steps, "loss": view.options.fit_tolerance})
    shrink = (view.cube.eta_absolute * view.cube.decay).item()
    return pd.DataFrame({"step": steps, "loss": envelope(steps, shrink)})
