"""One failing run: where its loss is held back, and by what."""

import math

import xarray as xr

from sweep.analysis import failed_seeds
from sweep.analysis.inference import Interval
from sweep.engine.full_runs import require_same_start
from sweep.engine.replaying import Replay, replay
from sweep.errors import InputError
from sweep.figures.anatomy_panels import draw_kernels, draw_loss, draw_mode
from sweep.figures.captions import caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.style import styled
from sweep.figures.view import View, by_quantity, curve_view, table
from sweep.wording.numbers import counted
from sweep.wording.rows import RowNames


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
        "loss": draw_loss(left, again),
        "slowest mode": draw_mode(centre, again, names),
        "kernel": draw_kernels(right, again),
    }
    heading(left, view.title)
    heading(centre, f"Mode with {why.loss_share:.0%} of the loss")

    cell = table(view.keep(width=[stored.width.item()]).failure).iloc[0]
    when = "at the start" if why.at_start else f"at step {run.steps:,}"
    has_crossed = not (view.options.is_fit or math.isnan(run.first_violation))
    kind = "that is seen to cross the envelope" if has_crossed else "that fails"
    undecided = f", and undecided: {cell.undecided:,}" * bool(cell.undecided)
    shown = len(numbers["slowest mode"])
    is_renumbered = names.rows is not None and max(names.rows) > len(names.rows)
    text = caption(
        view,
        f"The anatomy of one failure: seed {stored.seed.item()} at width {cell.width}",
        f"(failures at that width: {cell.failures:,} of {counted(cell.runs, 'run')}{undecided}).",
        f"It is the first seed {kind}, at the widest width that has one."
        if width is None and seed is None
        else "",
        what_fails(view),
        f"Left: its loss{_about_ending(again)}, beside the loss that its initial kernel",
        f"predicts. Middle: the {counted(shown, names.noun)} with the largest shares of the",
        f"slowest mode of its kernel {when}; that mode holds {why.loss_share:.0%} of the loss.",
        "Rows are numbered as in the whole source: in a file, by line." if is_renumbered else "",
        "Beside each bar are the neurons that slide along their ReLU’s kink there."
        if numbers["slowest mode"].neurons_sliding.any()
        else "",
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
