"""The rate that runs sustain, between the theorem's and that of an infinitely wide network."""

import numpy as np
import xarray as xr

from sweep.analysis import rate_quantiles
from sweep.analysis.inference import Interval
from sweep.core.deciding.verdict import has_result
from sweep.engine.full_runs import first_runs
from sweep.engine.replay_cost import MOST_SEEDS
from sweep.figures.captions import caption
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.marks import inside, level, off_the_axis, on_scale
from sweep.figures.replays import Training, last_step_words, which_runs
from sweep.figures.scales import grid_x
from sweep.figures.style import BLUE, GREY, INK, RED, styled
from sweep.figures.view import by_quantity, table

#: A rate that could be lower than this share of its upper bound is drawn as a bound.
TIGHT = 0.8


@styled
def plot_rate(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    replays: int | None = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The largest rate at which a run holds, against the width: single runs and their median.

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
    view.needs_envelope()
    runs, infinite = training.full_runs(), view.cube.rate_infinite_width.item()
    medians = table(rate_quantiles(runs.cube, 0.5, **view.intervals)).query("runs > 0")
    heights = medians.estimate_high
    if not (heights.gt(0) & np.isfinite(heights)).any():
        raise Unsupported("No median rate is known to be positive and finite.")
    most = max(replays or 0, MOST_SEEDS)
    few = first_runs(runs.cube, most)
    dots = table(few[["rate_low", "rate_high"]].where(has_result(few.verdict))).dropna()

    [ax] = panels(ax)
    grid_x(ax, medians.width)
    known = np.array([1, infinite, *heights, *dots.rate_high])
    ax.set(ylabel="Sustained rate / theorem’s rate", ylim=(0, 1.08 * known[known < np.inf].max()))
    if several := medians.runs.max() > 1:
        # Each width's dots stand to the left of its median, and hide neither it nor its bar.
        beside = dots.width * np.divide(*ax.get_xlim()) ** 0.018
        is_known = dots.rate_low >= TIGHT * dots.rate_high
        for rows, marker, name in (is_known, ".", "One run"), (~is_known, "1", "One run, at most"):
            if (rows := rows & (dots.rate_high >= 0)).any():
                rates, size = on_scale(ax, dots.rate_high[rows]), 2.6 if marker == "." else 3.6
                ax.plot(beside[rows], rates, marker, color=GREY, ms=size, mew=0.5, label=name)
    off_the_axis(ax, dots.width[dots.rate_high < 0], "below", GREY)
    drawn, name = medians.assign(height=on_scale(ax, heights)), "Median" if several else "One run"
    ax.plot(drawn.width, drawn.height, color=BLUE)
    is_tight = drawn.estimate_low >= TIGHT * drawn.estimate_high
    tight, bounds = (drawn[rows].dropna(subset="height") for rows in (is_tight, ~is_tight))
    if len(tight):
        ax.plot(tight.width, tight.height, "o", color=BLUE, label=name)
    if len(bounds):
        ax.plot(bounds.width, bounds.height, "v", color=BLUE, mfc="white", label=f"{name}, at most")
    is_closed = np.isfinite(medians.lower) & np.isfinite(medians.upper)
    bars, open_bars = medians[is_closed], medians[~is_closed & several]
    for part, line in (bars, "solid"), (open_bars, "dotted"):
        ends = inside(ax, part.lower), inside(ax, part.upper)
        ax.vlines(part.width, *ends, BLUE, linewidth=0.7, linestyle=line, zorder=1)
    level(ax, 1, "Theorem 4.3", color=RED, linewidth=0.9)
    if infinite > 0:
        level(ax, infinite, "Infinite width", color=INK, linestyle=":", linewidth=0.9)
    heading(ax, view.title)

    text = caption(
        view,
        "The fastest geometric decay that a run’s loss keeps at every step, as a multiple of the",
        f"rate of Theorem 4.3. A run below 1 fails. {which_runs(runs)}",
        "Each rate is known within an interval, and is drawn at its upper end.",
        f"The single runs are the first {most} of each width." if medians.runs.max() > most else "",
        f"For a run that has not converged by {last_step_words(runs)}, this is the rate kept "
        "until then, which can only fall, so it is marked “at most”."
        if np.isinf(dots.rate_low).any()
        else "",
        "A grey triangle on the axis is a run whose loss rose above its start."
        if (dots.rate_high < 0).any()
        else "",
        "An open blue triangle is only an upper bound." if len(bounds) else "",
        "Bars are intervals of the median." if several else "",
        "A dotted one is unbounded where it reaches the edge." if len(open_bars) else "",
        "“Infinite width” is the rate of the slowest mode of the infinite-width kernel."
        if infinite > 0
        else "",
        intervals=bool(several),
    )
    numbers = by_quantity({"median": medians, "run": dots})
    return Drawing([ax], numbers.assign(rate_infinite_width=infinite), text)
