"""One failing run: where its loss is held back, and by what."""

import math

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import failed_seeds
from sweep.analysis.inference import Interval
from sweep.cube.draws import of_each_run
from sweep.engine.full_runs import require_same_start
from sweep.engine.replaying import Replay, replay
from sweep.errors import InputError
from sweep.figures.captions import caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.loss import CROSS, ENVELOPE, envelope, step_axis
from sweep.figures.scales import drawable, log_y
from sweep.figures.style import BLUE, GREY, RED, styled
from sweep.figures.view import View, by_quantity, curve_view, table
from sweep.wording.numbers import counted, rounded
from sweep.wording.rows import MOST_NAMED, RowNames

#: In the order of `ByKernel`.
KERNELS = (
    "Infinite\nwidth",
    "At the\nstart",
    "At the end,\nno sliding",
    "At the end,\nwith sliding",
)
CURVE_POINTS = 300


@styled
def plot_anatomy(
    cube: xr.Dataset,
    *,
    width: int | None = None,
    seed: int | None = None,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """One failing run, replayed: its loss, the samples that hold it back, and its kernels' rates.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with one dataset.
    width, seed
        The run. By default, the first seed that is seen to fail at the widest width that has one.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    confidence, interval
        Taken like every figure's. This one has no intervals.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    view = curve_view(cube, 1.0, confidence, interval)
    again = _replay(view, width, seed)
    names = RowNames(None if again.rows is None else again.rows.tolist())
    run, stored, why = again.run, again.stored, again.explanation

    axes = left, centre, right = panels(ax, 3)
    numbers = {
        "loss": _draw_loss(left, again),
        "slowest mode": _draw_mode(centre, again, names),
        "kernel": _draw_kernels(right, again),
    }
    heading(left, view.title)
    heading(centre, "Where the loss is left")

    cell = table(view.keep(width=[stored.width.item()]).failure).iloc[0]
    when = "at the start" if why.at_start else f"at step {run.steps:,}"
    text = caption(
        view,
        f"The anatomy of one failure: seed {stored.seed.item()} at width {cell.width}, where",
        f"{cell.failures:,} of {counted(cell.runs, 'run')} fail.",
        "It is the first seed seen to fail at the widest width that has one."
        if width is None and seed is None
        else "",
        what_fails(view),
        f"Left: its loss{_about_ending(again)}, beside the loss that its initial kernel",
        f"predicts. Middle: the {names.noun}s that carry the slowest mode of its kernel {when};",
        f"that mode holds {why.loss_share:.0%} of the loss.",
        ""
        if why.at_start
        else "Beside each bar are the neurons that slide along their ReLU’s kink there.",
        f"Right: how fast the slowest mode decays under each kernel. {_cause(again)}",
        intervals=False,
    )
    labels = {axis: stored[axis].item() for axis in ("dataset", "width", "eta", "seed")}
    return Drawing(axes, by_quantity(numbers).assign(**labels), text)


def _replay(view: View, width: int | None, seed: int | None) -> Replay:
    runs = failed_seeds(view.cube)
    if runs.empty:
        raise Unsupported("No run failed.")
    for axis, wanted in {"width": width, "seed": seed}.items():
        runs = runs if wanted is None else runs[runs[axis] == wanted]
    if runs.empty:
        raise InputError("No run fails there. `sweep.failed_seeds` lists those that do.")
    # A run that fails by its tail alone has no crossing to show.
    if len(seen := runs.dropna(subset="first_violation")) and not view.options.is_fit:
        runs = seen
    first = runs[runs.width == runs.width.max()].iloc[0]
    try:
        again = replay(view.cube, width=int(first.width), seed=int(first.seed))
        require_same_start(again.run.loss[0], float(again.stored.loss_initial))
    except InputError as reason:
        raise Unsupported(str(reason)) from None
    if not again.confirmed:
        raise Unsupported("The replay of its failing run does not reach the stored verdict.")
    return again


def _draw_loss(ax: Axes, again: Replay) -> pd.DataFrame:
    run, options = again.run, again.stored_options
    evenly = np.linspace(0, 1, CURVE_POINTS)
    wanted = np.concatenate([run.steps * evenly, max(run.steps, 1) ** evenly]).round()
    if isinstance(run.loss_steps, range):
        places = steps = np.unique(wanted.clip(max=run.steps)).astype(np.int64)
    else:
        places = np.unique(run.loss_steps.searchsorted(wanted).clip(max=len(run.loss) - 1))
        steps = run.loss_steps[places]
    loss = pd.DataFrame({"step": steps, "loss": run.loss[places] / run.loss[0]})
    frozen = pd.DataFrame({"step": options.loss_steps, "kernel": run.outcome.loss_kernel})
    frozen = frozen.assign(kernel=frozen.kernel / run.loss[0])
    frozen = frozen[frozen.step.shift(fill_value=0) < run.steps]
    if options.is_fit:
        name = "Target"
        loss["limit"] = (options.fit_tolerance or 0) * np.mean(again.problem.y**2) / run.loss[0]
    else:
        name, eta = "Envelope", of_each_run(again.stored, "eta_absolute").item()
        loss["limit"] = envelope(loss.step, eta * again.problem.decay)

    heights = drawable(loss[["loss", "limit"]])
    log_y(ax, [*heights, heights.min() / 30], "Loss $E(n)\\,/\\,E(0)$")
    step_axis(ax, 1.04 * max(run.steps, 1), ticks=4)
    ax.plot(
        loss.step, loss.loss.clip(upper=1e99), color=RED, label=f"Width {again.stored.width.item()}"
    )
    ax.plot(frozen.step, frozen.kernel.clip(1e-99, 1e99), ":", color=BLUE, label="Kernel")
    ax.plot(loss.step, loss.limit.clip(lower=1e-99), label=name, **ENVELOPE)
    if not options.is_fit and not math.isnan(step := run.first_violation):
        ax.plot(step, np.interp(step, loss.step, loss.loss), color=RED, **CROSS)
    return loss.merge(frozen, how="outer")


def _draw_mode(ax: Axes, again: Replay, names: RowNames) -> pd.DataFrame:
    why = again.explanation
    samples = np.argsort(-(why.mode**2), kind="stable")[:MOST_NAMED].tolist()
    rows = pd.DataFrame(
        {
            names.noun: [names.number(sample) for sample in samples],
            "share_of_mode": why.mode[samples] ** 2,
            "neurons_sliding": [len(why.neurons_sliding_on(sample)) for sample in samples],
        }
    )
    words = [f"{names.noun.capitalize()} {number}" for number in rows[names.noun]]
    bars = ax.barh(words, rows.share_of_mode, 0.65, color=RED)
    if not why.at_start:
        ax.bar_label(
            bars, [f"{count:,} sliding" for count in rows.neurons_sliding], padding=3, size=8
        )
    ax.set(xlabel="Share of the slowest mode", xlim=(0, 1.6 * rows.share_of_mode.max()))
    ax.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    ax.locator_params("x", nbins=4)
    ax.invert_yaxis()
    ax.tick_params("y", length=0)
    return rows


def _draw_kernels(ax: Axes, again: Replay) -> pd.DataFrame:
    why, options = again.explanation, again.stored_options
    count = 2 if why.at_start else len(KERNELS)
    if options.is_fit:
        kept = 1 - np.array(why.shrinks[:count])
        speeds = -options.max_steps * np.log10(kept.clip(min=1e-300)) + 0
        title = f"Decades in {options.max_steps:,} steps"
    else:
        speeds, title = np.array(why.rates[:count]), "Rate / theorem’s rate"
        ax.axvline(1, label="Needed for the envelope", **ENVELOPE)
    heading(ax, "Speed of the kernel")
    colours = [GREY, BLUE, GREY, RED][:count]
    ax.barh(KERNELS[:count], speeds, 0.65, color=colours)
    for place, speed in enumerate(speeds):
        words = rounded(speed, 2).replace("-", "−")
        clear = max(speed, 0 if options.is_fit else 1)  # of the bar, and of the line at 1
        ax.annotate(words, (clear, place), (3, 0), textcoords="offset points", va="center", size=8)
    ax.margins(x=0.25)
    ax.set_xlabel(title)
    ax.locator_params("x", nbins=4)
    ax.invert_yaxis()
    ax.tick_params("y", length=0)
    kernels = why.rates._fields[:count]
    return pd.DataFrame({"which_kernel": kernels, "decades" if options.is_fit else "rate": speeds})


def _about_ending(again: Replay) -> str:
    if again.stored_options.is_fit:
        return ""
    if math.isnan(step := again.run.first_violation):
        return ", which at the end falls too slowly to stay under the envelope"
    return f", which crosses the envelope at step {step:,.0f} (cross)"


def _cause(again: Replay) -> str:
    """What the kernels say, in a sentence."""
    why = again.explanation
    if why.overshoots:
        return "The step size is too large for this mode, which overshoots."
    if why.at_start:
        return "The start was stable, and the kernel then grew until the run diverged."
    held = "A sliding neuron drops out of the kernel for that sample."
    if again.stored_options.is_fit:
        return held
    if why.rates.pinned >= 1:
        return f"{held} Even so the last kernel is fast enough, so the run fell behind earlier."
    if why.rates.free >= 1:
        return f"{held} That alone takes the rate under 1, and so makes this run fail."
    if why.rates.start >= 1:
        return f"{held} Here the kernel had already become too slow as activations flipped."
    return f"{held} Here the kernel was too slow from the start."
