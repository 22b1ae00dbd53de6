"""How many failures an observer sees who waits for a fixed number of steps."""

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis import failure_by_step
from sweep.analysis.inference import Interval
from sweep.engine.replay_cost import LEAST_STEPS, last_step
from sweep.figures.captions import about_undecided, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.marks import band, dodged, whiskers
from sweep.figures.scales import log_x
from sweep.figures.style import GREY, styled, width_colours
from sweep.figures.view import curve_view, spread, table
from sweep.wording.numbers import counted

#: Wider intervals would cover each other and the curves.
WIDEST_BAND = 0.3
#: Widths are drawn at which at least this share of the runs fail, if there are such.
COMMON = 0.05
#: Curves that coincide show through each other's gaps.
DASHES = ((), (5, 1.5), (2.5, 1.2), (1, 1))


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
    common = failing[failing.failures / failing.runs >= COMMON]
    eligible = (common if len(common) else failing).width.tolist()
    view = view.keep(width=spread(eligible, 4))
    # No run is watched beyond this step, so a curve that went on would be flat for no reason.
    end = int(last_step(view.cube, view.options).max())
    steps = [*view.cube.step.values[view.cube.step.values < end], end]
    seen = table(failure_by_step(view.cube, steps, **view.intervals))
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
    has_bands = (seen.upper - seen.lower).max() < WIDEST_BAND
    for place, colour in enumerate(width_colours(len(limits))):
        limit = limits.iloc[[place]]
        rows = seen[seen.width == limit.width.item()]
        if has_bands:
            band(ax, rows.step, rows.lower, rows.upper, colour)
        name = f"Width {limit.width.item()}"
        ax.plot(rows.step, rows.estimate, color=colour, dashes=DASHES[place], label=name)
        whiskers(ax, dodged([beyond], place, len(limits), ax), limit, colour)
    if at_floor := seen.step.max() == end and LEAST_STEPS < end < view.options.max_steps:
        ax.axvline(end, color=GREY, linewidth=0.6, zorder=1, label="Envelope at $10^{-20}$")
    heading(ax, view.title)

    unseen = limits.failures.sum() - seen.groupby("width").failures.max().sum()
    text = caption(
        view,
        "What a fixed horizon would report: the share of runs seen to fail within a number of",
        f"steps{', with pointwise intervals as bands' * bool(has_bands)}. {what_fails(view)}",
        f"The widths are {'spread over ' * (len(eligible) > len(limits))}those at which",
        f"at least {COMMON:.0%} of the runs fail." if len(common) else "a run fails.",
        f"The curves end at step {end:,}, where the envelope reaches 1e-20 of the initial loss, "
        "and later crossings are inferred from the final rate."
        if at_floor
        else "",
        "A band’s upper edge also counts the runs that have stopped without being shown to hold."
        if has_bands and seen.undecided.any()
        else "",
        "The points at “all” are the failure probabilities for all steps, with their intervals.",
        f"They include {counted(unseen, 'failure')} inferred from the final rate of decay, with no "
        "crossing seen."
        if unseen
        else "",
        about_undecided(limits),
    )
    return Drawing([ax], pd.concat([seen, limits.assign(step=np.inf)[seen.columns]]), text)
