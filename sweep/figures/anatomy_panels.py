"""The three panels of a failing run's anatomy. Each returns the numbers that it has drawn."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sweep.cube.draws import of_each_run
from sweep.engine.replaying import Replay
from sweep.figures.legends import heading
from sweep.figures.loss import CROSS, ENVELOPE, step_axis
from sweep.figures.loss_curves import envelope
from sweep.figures.scales import drawable, log_y
from sweep.figures.style import BLUE, GREY, RED
from sweep.wording.numbers import rounded
from sweep.wording.rows import MOST_NAMED, RowNames

#: In the order of `ByKernel`. The last two are at the run's last step.
KERNELS = (
    "Infinite\nwidth",
    "At the\nstart",
    "Step {:,},\nno sliding",
    "Step {:,},\nwith sliding",
)
CURVE_POINTS = 300


def draw_loss(ax: Axes, again: Replay) -> pd.DataFrame:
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


def draw_mode(ax: Axes, again: Replay, names: RowNames) -> pd.DataFrame:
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
    if rows.neurons_sliding.any():
        ax.bar_label(
            bars, [f"{count:,} sliding" for count in rows.neurons_sliding], padding=3, size=8
        )
    ax.set(xlabel="Share of the slowest mode", xlim=(0, 1.6 * rows.share_of_mode.max()))
    ax.xaxis.set_major_formatter(lambda share, _: f"{share:.0%}")
    ax.locator_params("x", nbins=4)
    ax.invert_yaxis()
    ax.tick_params("y", length=0)
    return rows


def draw_kernels(ax: Axes, again: Replay) -> pd.DataFrame:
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
    ax.barh([name.format(again.run.steps) for name in KERNELS[:count]], speeds, 0.65, color=colours)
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
