"""Which events of Theorem 4.3's proof the starts miss, and the widths that the paper demands."""

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis import event_frequencies
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.figures.captions import about_reach, about_theorem_step, caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading, power_words
from sweep.figures.scales import decades, grid_x
from sweep.figures.style import BLUE, GREEN, INK, MARKERS, ORANGE, PURPLE, RED, SKY, styled
from sweep.figures.view import View, by_quantity, curve_view, table
from sweep.tables.answer import estimate_in_words
from sweep.tables.results import bracket_in_words, title_of
from sweep.theory.start_events import EVENTS
from sweep.wording.numbers import label

#: Blue is for what the runs did.
COLOURS = {"A1": GREEN, "A2": PURPLE, "A3": RED, "A4": ORANGE, "A5": INK, "A6": SKY}


@styled
def plot_events(
    cube: xr.Dataset,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """How often starts miss A1–A6 at each width, and the widths that the paper's results demand.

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
    view = curve_view(cube, rate, confidence, interval).one_epsilon()
    view.needs_theorem()
    met = table(event_frequencies(view.cube, **view.intervals)).query("runs > 0")
    if met.empty:
        raise Unsupported("The events have not been computed yet.")
    missed = met.drop(columns=["applies", "concentration_width", "guaranteed"])
    missed = missed.assign(estimate=1 - met.estimate, lower=1 - met.upper, upper=1 - met.lower)
    failing = table(view.failure).query("runs > 0")
    ladder = _ladder(view, met.concentration_width.iloc[0])
    epsilon = label(view.labels("epsilon")[0])

    axes = left, right = panels(ax, 2)
    _draw_shares(left, missed, failing)
    heading(left, f"{view.title}, ε = {epsilon}", columns=2)
    _draw_ladder(right, ladder)

    meanings = "; ".join(f"{event.name}, {event.meaning}" for event in EVENTS)
    text = caption(
        view,
        f"What the proof of Theorem 4.3 asks for at ε = {epsilon}, beside what runs need.",
        "Left: the share of the random starts that miss each of its six events, and the share",
        f"whose runs fail. The proof covers only a start that meets them all: {meanings}.",
        what_fails(view),
        about_reach(pd.concat([missed, failing])),
        "Right: the smallest width tried that suffices, with its bracket in parentheses, the width",
        "from which Lemma 3.15 guarantees A3, and the widths that the paper’s results demand.",
        about_theorem_step(view),
    )
    parts = {"starts that miss": missed, "failure probability": failing, "width": ladder}
    return Drawing(axes, by_quantity(parts), text)


def _draw_shares(ax: Axes, missed: pd.DataFrame, failing: pd.DataFrame) -> None:
    """Events that are missed equally often share one line, as they would hide each other."""
    grid_x(ax, [*missed.width, *failing.width])
    ax.set(ylim=(-0.04, 1.04), ylabel="Share of the starts")
    ax.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    ax.plot(failing.width, failing.estimate, "o-", color=BLUE, label="Its run fails", zorder=3)
    curves = missed.pivot(index="width", columns="event", values="estimate")
    alike: dict[bytes, list[str]] = {}
    for event, curve in curves.items():
        alike.setdefault(curve.to_numpy().tobytes(), []).append(str(event))
    for place, (first, *others) in enumerate(alike.values(), 1):
        if (curve := curves[first]).any():
            look, colour = MARKERS[place % len(MARKERS)] + "-", COLOURS[first]
            name = f"Misses {first}" + f" (same share: {', '.join(others)})" * bool(others)
            ax.plot(curve.index, curve, look, color=colour, mfc="none", ms=4.4, label=name)
    if len(never := curves.columns[~curves.any()]):
        ax.plot([], [], " ", label=f"Never missed: {', '.join(never)}")


def _ladder(view: View, concentration: float) -> pd.DataFrame:
    measured = table(view.smallest_width())
    with np.errstate(divide="ignore"):
        estimate, *bracket = np.log10(measured[["estimate", "lower", "upper", "above"]].iloc[0])
    demands = table(view.cube[["log10_width_min"]]).dropna()
    ladder = pd.DataFrame(
        {
            "source": ["Measured on the grid", "Lemma 3.15", *map(title_of, demands.result)],
            "log10_width": [estimate, np.log10(concentration), *demands.log10_width_min],
        }
    )
    ladder.loc[0, ["log10_lower", "log10_upper", "log10_above"]] = bracket
    return ladder


def _draw_ladder(ax: Axes, ladder: pd.DataFrame) -> None:
    finite = ladder.log10_width.where(np.isfinite(ladder.log10_width))
    names = ladder.source.str.replace(" on ", "\non ")
    bars = ax.barh(names, finite.fillna(0), 0.6, color=[BLUE] + [RED] * (len(ladder) - 1))
    measured, end = ladder.iloc[0], 1.36 * finite.max()
    first = estimate_in_words(10**measured.log10_width).capitalize()
    words = map(power_words, finite[1:])
    bracket = bracket_in_words(10**measured.log10_above, 10**measured.log10_upper)
    ax.bar_label(bars, [f"{first} ({bracket})", *words], padding=3, size=8)
    ax.set(xlabel="Width", xlim=(0, end), ylim=(len(ladder) - 0.5, -0.5))
    ax.tick_params("y", length=0)
    decades(ax.xaxis, most=5)
