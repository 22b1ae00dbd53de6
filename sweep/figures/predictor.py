"""The width that each dataset needs, against the measure of the data that predicts it best."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from matplotlib.axes import Axes

from sweep.analysis.arguments import Rate
from sweep.analysis.crossing import crossing_widths
from sweep.analysis.inference import Interval
from sweep.analysis.predictors import (
    PREDICTORS,
    correlation_interval,
    predictor_ranks,
    predictor_values,
)
from sweep.cube.draws import FEW_DRAWS
from sweep.errors import InputError
from sweep.figures.captions import caption, joined, what_fails
from sweep.figures.crossings import about_crossings, draw_crossings, width_axis
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported, panels
from sweep.figures.legends import heading
from sweep.figures.marks import side_note
from sweep.figures.scales import log_x
from sweep.figures.style import BLUE, GREY, PALE, styled
from sweep.figures.view import by_quantity, table, view_of
from sweep.tables.results import percent
from sweep.wording.numbers import label


class Words(NamedTuple):
    axis: str
    sentence: str


#: The predicted width is for this ε, at rate 1.
PREDICTED_EPSILON = 0.1
WORDS = {
    "predicted_width": Words(
        f"Width predicted for ε = {PREDICTED_EPSILON}",
        f"the width for ε = {PREDICTED_EPSILON} that a formula, fitted beforehand, predicts from "
        "the infinite-width kernel and the labels",
    ),
    "inverse_eigenvalue": Words("1 / (λ + μ)", "the theorem’s 1/(λ+μ)"),
    "label_complexity": Words(
        r"Label complexity $y^\top \Theta^{-1} y$", "the labels’ norm in the inverse kernel"
    ),
    "closest_cosine": Words("Cosine of the closest inputs", "the cosine of the two closest inputs"),
}


@styled
def plot_predictor(
    cube: xr.Dataset,
    against: str | None = None,
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The width that each dataset needs, against a measure of its data that takes no training.

    Parameters
    ----------
    cube
        A cube, or a selection of one, with six or more datasets, such as the draws of a family.
    against
        "predicted_width", "inverse_eigenvalue", "label_complexity" or "closest_cosine". By default,
        the one whose rank correlation with the widths is highest.
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate, confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    if against not in (None, *PREDICTORS):
        raise InputError(f"against is one of {', '.join(map(repr, PREDICTORS))}, not {against!r}.")
    view = view_of(cube, rate, confidence, interval).one_eta().one_epsilon()
    view.needs("width", "widths")
    if len(view.labels("dataset")) <= FEW_DRAWS:
        raise Unsupported(f"It needs more than {FEW_DRAWS} datasets.")
    ranks = table(predictor_ranks(view.cube, rate, **view.intervals))
    ranks = ranks[ranks.correlation.notna() & (ranks.datasets > FEW_DRAWS)]
    ranks = ranks.sort_values("correlation", ascending=False, kind="stable").set_index("predictor")
    if ranks.empty or against not in (None, *ranks.index):
        raise Unsupported("Too few datasets have a width and a measure, or they do not differ.")
    chosen = against or str(ranks.index[0])
    widths = crossing_widths(view.cube, rate, **view.intervals).rename(estimate="crossing")
    rows = table(widths.assign(predictor_values(view.cube).to_dataset("predictor")))
    rows = rows.dropna(subset=["crossing", chosen])

    [ax] = panels(ax)
    if chosen == "closest_cosine":
        ax.set_xlabel(WORDS[chosen].axis)
    else:
        log_x(ax, rows[chosen], WORDS[chosen].axis)
    grid, epsilon = view.labels("width"), label(view.labels("epsilon")[0])
    width_axis(ax, grid)
    ax.set_ylabel(f"Width needed for ε = {epsilon}")
    _shade_beyond(ax, grid, rows)
    correlation = _correlation(ranks, chosen)
    ends = correlation_interval(rows[chosen].to_numpy(), rows.crossing.to_numpy(), confidence)
    ranks.loc[chosen, ["lower", "upper"]] = ends
    # Resamples of a perfect order are all perfect, which bounds nothing.
    has_interval = ends[1] - ends[0] > 1e-9
    reach = f" ({ends[0]:z.2f} to {ends[1]:z.2f})".replace("-", "−") if has_interval else ""
    name = f"Rank correlation {correlation}{reach}"
    draw_crossings(ax, rows[chosen], rows, BLUE, label=name, alpha=0.7)
    is_like = rate == 1 and view.labels("epsilon") == [PREDICTED_EPSILON]
    if has_diagonal := chosen == "predicted_width" and is_like:
        span = grid[0], grid[-1]
        ax.plot(span, span, color=GREY, lw=0.7, zorder=1, label="Equal widths")
    heading(ax, view.title)

    others = [
        f"{_correlation(ranks, name)} for {WORDS[name].sentence}"
        for name in ranks.index.drop(chosen)
    ]
    text = caption(
        view,
        f"The width that each of {len(rows)} datasets needs for runs to fail with probability at",
        f"most ε = {epsilon}, against {WORDS[chosen].sentence}. That takes no training.",
        what_fails(view),
        about_crossings(rows),
        "On the line, the two widths are equal." if has_diagonal else "",
        f"Spearman’s rank correlation is {correlation}" + ("," if others else "."),
        f"against {joined(others)}." if others else "",
        f"The legend has a {percent(confidence)} bootstrap interval over the datasets."
        if has_interval
        else "",
        "The best measure was chosen on these same datasets, which flatters its correlation."
        if others and not against
        else "",
        intervals=False,
    )
    numbers = by_quantity({"width": rows, "rank correlation": ranks.reset_index()})
    return Drawing([ax], numbers, text)


def _shade_beyond(ax: Axes, grid: list[int], rows: pd.DataFrame) -> None:
    """Strips for the datasets outside the grid, so that their heights do not read as widths."""
    (bottom, top), room = ax.get_ylim(), (grid[-1] / grid[0]) ** 0.07
    if np.isinf(rows.crossing).any():
        ax.set_ylim(top=top * room)
        ax.axhspan(top, top * room, color=PALE, linewidth=0, zorder=0)
        side_note(ax, top * room**0.5, f"> {grid[-1]}")
    if (rows.crossing == 0).any():
        ax.set_ylim(bottom=bottom / room)
        ax.axhspan(bottom / room, bottom, color=PALE, linewidth=0, zorder=0)
        side_note(ax, bottom / room**0.5, f"≤ {grid[0]}")


def _correlation(ranks: pd.DataFrame, predictor: str) -> str:
    return f"{ranks.correlation[predictor]:z.2f}".replace("-", "−")
