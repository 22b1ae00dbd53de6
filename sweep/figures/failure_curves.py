"""How often runs fail: against the width, and against the steps that an observer waits."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import failure_by_step
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.estimates import CONTINUED, OPEN_SQUARE, estimated_widths, split_cells
from sweep.figures.marks import (
    BRACKETS,
    band,
    dodged,
    heading,
    level,
    side_note,
    whiskers,
    width_brackets,
)
from sweep.figures.scales import log_x, log_y
from sweep.figures.style import BLUE, GREEN, RED, ramp, styled
from sweep.figures.view import curve_view, spread, table
from sweep.wording.numbers import label

COUNTING = (
    "Undecided runs count as failing in estimates and upper bounds, and as holding in lower bounds."
)


@styled
def plot_failure(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The failure probability against the width, with each ε and its smallest width.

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
    view = curve_view(cube, rate, confidence, interval)
    view = view.keep(epsilon=spread(view.labels("epsilon"), 3))
    curve, brackets = table(view.failure), table(view.smallest_width())
    split, estimated = split_cells(view), estimated_widths(view)
    seen, unseen = curve[curve.estimate > 0], curve[curve.estimate == 0]
    unseen = unseen[~unseen.width.isin(split.width)]

    [ax] = panels(ax)
    log_x(ax, curve.width, "Width")
    heights = [*seen.estimate, *unseen.upper, *brackets.epsilon]
    heights += [*split.estimate.where(split.lower > 0, split.upper)]
    log_y(ax, [min(heights) / 2, 1], "Failure probability")
    if len(seen):
        whiskers(ax, curve.width, curve.where(curve.estimate > 0), BLUE, label="Estimate")
    if len(unseen):
        ax.plot(unseen.width, unseen.upper, "v", color=BLUE, mfc="white", label="None failed")
    _continue_curve(ax, split)
    for epsilon in brackets.epsilon:
        level(ax, epsilon)
        side_note(ax, epsilon, f"ε = {label(epsilon)}")
    width_brackets(ax, brackets, brackets.epsilon, linewidth=2.2)
    diamonds = brackets.estimate, brackets.epsilon
    ax.plot(*diamonds, "D", color=RED, mec="white", ms=4.6, label="Smallest width", zorder=3)
    if len(estimated):
        where = estimated.estimate, estimated.epsilon
        ax.plot(*where, color=RED, label="Its estimate by splitting", zorder=3, **OPEN_SQUARE)
    heading(ax, view.title)

    parts = {
        "failure probability": curve,
        "smallest width": brackets,
        "failure probability by splitting": split.drop(columns=["method", "status"]),
        "smallest width by splitting": estimated,
    }
    numbers = pd.concat(rows.assign(quantity=name) for name, rows in parts.items() if len(rows))
    columns = ["quantity", *curve.columns[:3], "epsilon", *curve.columns[3:]]
    caption = view.caption(
        f"Probability that {view.failing}, against the width, with",
        "confidence intervals. A triangle is the upper bound where no run failed. On each line ε,",
        "the diamond is the smallest grid width from which the probability is at most ε.",
        BRACKETS,
        "An arrowhead marks a bracket that is open beyond the grid. Bars end at the axis.",
        COUNTING,
        CONTINUED if len(split) else "",
    )
    return Drawing([ax], numbers[columns], caption)


def _continue_curve(ax: Axes, split: pd.DataFrame) -> None:
    located, bounded = split[split.lower > 0], split[split.lower == 0]
    if len(located):
        style = OPEN_SQUARE | {"linestyle": ":"}
        whiskers(ax, located.width, located, GREEN, label="By splitting", **style)
    if len(bounded):
        name = "Upper bound by splitting"
        ax.plot(bounded.width, bounded.upper, "v", color=GREEN, mfc="white", label=name)


@styled
def plot_horizon(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The failures seen by step n, beside the failure probability for all steps.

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
    view.needs_envelope()
    failing = table(view.failure).query("failures > 0")
    if failing.empty:
        raise Unsupported("No run failed.")
    common = failing[failing.failures / failing.runs >= 0.05]
    view = view.keep(width=spread((common if len(common) else failing).width.tolist(), 4))
    seen = table(failure_by_step(view.cube, **view.intervals))
    limits = table(view.failure)
    # From a decade before the first violation to a little after the last one.
    total = seen.groupby("step").failures.sum()
    first, last = (total > 0).idxmax(), total.idxmax() or view.cube.steps.max().item()
    seen = seen[seen.step.between(max(first / 10, 1), 3 * max(last, 1))]

    [ax] = panels(ax)
    log_x(ax, seen.step, "Steps watched")
    beyond = (seen.step.max() / seen.step.min()) ** 0.16 * 1.5 * seen.step.max()
    ticks = [tick for tick in ax.get_xticks() if tick <= seen.step.max()]
    words = [ax.xaxis.get_major_formatter()(tick) for tick in ticks]
    ax.set_xticks([*ticks, beyond], [*words, "all"])
    ax.set_xlim(right=beyond * (beyond / seen.step.max()) ** 0.4)
    ax.set_ylim(np.array([-0.02, 1.04]) * limits.upper.max())
    ax.set_ylabel("Share of runs seen to fail")
    for place, colour in enumerate(ramp(len(limits))):
        limit = limits.iloc[[place]]
        rows = seen[seen.width == limit.width.item()]
        band(ax, rows.step, rows.lower, rows.upper, colour)
        ax.plot(rows.step, rows.estimate, color=colour, label=f"{limit.width.item()}")
        whiskers(ax, dodged([beyond], place, len(limits), ax), limit, colour)
    heading(ax, f"{view.title}; by width", columns=4)

    caption = view.caption(
        "What a fixed horizon would report: the share of runs seen above the envelope within a",
        "number of steps, with pointwise confidence bands. The points at “all” are the failure",
        "probabilities for all steps. They include runs whose tail crosses the envelope only after",
        "the loss has reached the rounding floor.",
        COUNTING,
    )
    return Drawing([ax], pd.concat([seen, limits.assign(step=np.inf)[seen.columns]]), caption)
