"""The loss along training, beside the envelope and the kernel's prediction."""

import xarray as xr

from sweep.analysis import loss_quantiles
from sweep.analysis.inference import Interval
from sweep.cube.draws import has_redrawn
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.marks import band, by_quantile, heading, on_scale
from sweep.figures.scales import drawable, log_y
from sweep.figures.style import GREY, RED, ramp, styled
from sweep.figures.view import curve_view, table

#: Runs that have stopped leave a quantile known only between two values. It is drawn while those
#: differ by less than this factor.
LOOSEST = 3


@styled
def plot_loss(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """Quantiles of E(n)/E(0) at up to four widths.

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
    numbers = table(loss_quantiles(view.cube, **view.intervals))
    numbers["known"] = numbers.estimate_high < LOOSEST * numbers.estimate_low
    medians = numbers.query("quantile == 0.5 and known")
    if not (medians.step > 0).any():
        raise Unsupported("Too many runs stopped at their start. Set stop_early = false.")
    numbers = numbers[numbers.step <= medians.step.max()]
    envelope = numbers.groupby("step").envelope.first()

    [ax] = panels(ax)
    drawn_envelope = [] if view.options.is_fit else envelope.tolist()
    heights = drawable([*medians.estimate_low, *medians.estimate_high, *drawn_envelope])
    log_y(ax, heights, "Loss $E(n)\\,/\\,E(0)$")
    ax.set(xlabel="Step $n$", xlim=(0, envelope.index[-1]))
    ax.locator_params("x", nbins=5, integer=True)
    ax.ticklabel_format(axis="x", scilimits=(0, 5), useMathText=True)
    widths = numbers.groupby("width")
    for (width, rows), colour in zip(widths, ramp(len(widths)), strict=True):
        low, median, high = by_quantile(rows)
        band(
            ax, low.step, low.estimate_low, high.estimate_high, colour, where=low.known & high.known
        )
        for end, name in (median.estimate_low, None), (median.estimate_high, f"Width {width}"):
            ax.plot(median.step, end.where(median.known), color=colour, label=name)
        ax.plot(median.step, on_scale(ax, median.kernel), ":", color=colour, linewidth=0.9)
    ax.plot([], [], ":", color=GREY, linewidth=0.9, label="Kernel")
    has_envelope = not (view.options.is_fit or has_redrawn(view.cube))
    if has_envelope:
        ax.plot(envelope.index, envelope, color=RED, linestyle=(0, (4, 2)), label="Envelope")
    heading(ax, view.title)

    caption = view.caption(
        "The median loss (solid) and the range from the 10% to the 90% quantile (shaded), beside",
        "the envelope (dashed) and" if has_envelope else "",
        "the median predicted by the kernel at the start (dotted).",
        "Runs that have stopped stay in the sample: a line forks into the two values between which",
        f"they leave the median, and a quantile ends when those differ by a factor of {LOOSEST}.",
    )
    return Drawing([ax], numbers.drop(columns="known"), caption)
