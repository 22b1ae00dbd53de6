"""Where the proof of Theorem 4.3 loses its orders of magnitude."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import event_frequencies, proof_trajectory
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.marks import heading, level, on_scale
from sweep.figures.phase import shares
from sweep.figures.scales import decades, drawable, log_x, log_y
from sweep.figures.style import BLUE, GREEN, INK, MARKERS, ORANGE, PURPLE, RED, styled
from sweep.figures.view import View, curve_view, table
from sweep.tables.answer import estimate_in_words
from sweep.tables.results import bracket_in_words, title_of
from sweep.theory.start_events import EVENTS
from sweep.wording.numbers import label

SUBJECTS = {
    "A1": "Residual",
    "A2": "Largest weight",
    "A3": "Gram matrix",
    "A4": "Flips’ effect",
    "A5": "Flips’ weight",
    "A6": "Weights’ norm",
}
#: The steps of the proof that limit a quantity from above: (quantity, limit) and the name.
STEPS = {
    ("weight_movement", "radius"): "Movement (4.2)",
    ("weight_movement", "bound"): "Movement (3.6)",
    ("distance_g", "bound"): r"Start of $\mathcal{G}$ (3.16)",
    ("drift_g", "bound"): r"Drift of $\mathcal{G}$ (3.19)",
    ("drift_h", "bound"): r"Drift of $\mathcal{H}$ (3.19)",
}


@styled
def plot_events(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """How often starts meet A1–A6 at each width, and the widths that the paper's results demand.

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
    view = _papers_view(cube, rate, confidence, interval)
    events = table(event_frequencies(view.cube, **view.intervals))
    if not events.runs.any():
        raise Unsupported("The events have not been computed yet.")
    ladder = _ladder(view, events.concentration_width.iloc[0])
    epsilon = label(view.labels("epsilon")[0])

    axes = left, right = panels(ax, 2)
    mesh = shares(left, events, "event", np.arange(len(EVENTS) + 1) - 0.5, "Share of the starts")
    left.set_yticks(range(len(EVENTS)), [f"{SUBJECTS[each.name]}, {each.name}" for each in EVENTS])
    mesh.set(edgecolor="white", linewidth=0.8)
    left.tick_params("y", length=0)
    left.set_ylim(len(EVENTS) - 0.5, -0.5)
    heading(left, f"{view.title}, ε = {epsilon}")
    _draw_ladder(right, ladder)

    reach = np.fmax(events.upper - events.estimate, events.estimate - events.lower).max()
    meanings = "; ".join(f"{event.name}, {event.meaning}" for event in EVENTS)
    caption = view.caption(
        f"Left: how often a start meets each event of Theorem 4.3’s proof at ε = {epsilon}",
        f"({meanings}). The confidence bounds lie within {reach:.2g} of the value shown.",
        "Right: the measured smallest width with its bracket, the width from which Lemma 3.15",
        "guarantees A3, and the widths that the paper’s results demand.",
    )
    numbers = pd.concat([events.drop(columns=["applies", "concentration_width"]), ladder])
    return Drawing(axes, numbers, caption)


def _papers_view(cube: xr.Dataset, rate: Rate, confidence: float, interval: Interval) -> View:
    view = curve_view(cube, rate, confidence, interval).one_epsilon()
    theorem = view.cube.sel(result="theorem_4_3")
    if not theorem.applies.item():
        raise Unsupported(f"Theorem 4.3 does not apply: {theorem.binding.item()}.")
    return view


def _ladder(view: View, concentration: float) -> pd.DataFrame:
    measured = table(view.smallest_width())
    with np.errstate(divide="ignore"):
        estimate, *bracket = np.log10(measured[["estimate", "lower", "upper", "above"]].iloc[0])
    demands = table(view.cube[["log10_width_min"]]).dropna()
    ladder = pd.DataFrame(
        {
            "source": ["Measured", "Lemma 3.15", *map(title_of, demands.result)],
            "log10_width": [estimate, np.log10(concentration), *demands.log10_width_min],
        }
    )
    ladder.loc[0, ["log10_lower", "log10_upper", "log10_above"]] = bracket
    return ladder


def _draw_ladder(ax: Axes, ladder: pd.DataFrame) -> None:
    finite = ladder.log10_width.where(np.isfinite(ladder.log10_width))
    bars = ax.barh(ladder.source, finite.fillna(0), 0.6, color=[BLUE] + [RED] * (len(ladder) - 1))
    measured, end = ladder.iloc[0], 1.22 * finite.max()
    first = estimate_in_words(10**measured.log10_width).capitalize()
    words = [f"$10^{{{exponent:.1f}}}$" for exponent in finite[1:]]
    bracket = bracket_in_words(10**measured.log10_above, 10**measured.log10_upper)
    ax.bar_label(bars, [f"{first} ({bracket})", *words], padding=3, size=8)
    ax.set(xlabel="Width", xlim=(0, end), ylim=(len(ladder) - 0.5, -0.5))
    ax.tick_params("y", length=0)
    decades(ax.xaxis, most=5)


@styled
def plot_proof(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """Measured movement and drift as multiples of what the proof allows, against the width.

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
    view = _papers_view(cube, 1.0, confidence, interval)
    view.needs("width", "widths")
    medians = proof_trajectory(view.cube, 0.5, **view.intervals).isel(quantile=0)
    largest = medians[["bound", "radius"]].assign(median=medians.estimate.max("probe"))
    parts = {}
    for (quantity, limit), name in STEPS.items():
        rows = table(largest.sel(quantity=[quantity]))
        lemma = largest.lemma.sel(quantity=quantity).item()
        rows["result"] = "Proposition 4.2" if limit == "radius" else lemma
        rows["limit"], rows["ratio"] = rows[limit], rows["median"] / rows[limit]
        if drawable(rows.ratio).size:
            parts[name] = rows
    if not parts:
        raise Unsupported("Too many runs ended in an error.")
    numbers = pd.concat(parts.values()).drop(columns=["bound", "radius"])

    [ax] = panels(ax)
    log_x(ax, numbers.width, "Width")
    log_y(ax, [1, *numbers.ratio], "Measured / allowed by the proof")
    looks = zip(parts.items(), (RED, ORANGE, BLUE, GREEN, PURPLE), MARKERS, strict=False)
    for (name, rows), colour, marker in looks:
        ax.plot(rows.width, on_scale(ax, rows.ratio), color=colour, marker=marker, label=name)
    level(ax, 1, color=INK)
    heading(ax, view.title, columns=2)
    caption = view.caption(
        "The largest median along training of each quantity that Theorem 4.3’s proof limits, as a",
        f"multiple of its limit at ε = {label(view.labels('epsilon')[0])}: the weights’ movement",
        "(Proposition 4.2 and Lemma 3.6), and the Gram matrices’ distance from their limit at the",
        "start (Lemma 3.16) and their drift (Lemma 3.19). A limit is promised only under its",
        "result’s hypotheses, so a value above 1 contradicts nothing: it shows a demand of the",
        "proof that these runs do without.",
    )
    return Drawing([ax], numbers, caption)
