"""The width that is needed against the size and the conditioning of the data."""

from typing import Any, Literal, get_args

import pandas as pd
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.cube.selection import with_constants
from sweep.errors import InputError
from sweep.figures.captions import caption, what_fails
from sweep.figures.drawing import AxesArgument, Drawing, Unsupported
from sweep.figures.growth import about_growth, draw_growth, fit_words, name_panels, points_of
from sweep.figures.legends import plain
from sweep.figures.style import GREY, styled
from sweep.figures.view import spread, table, view_of
from sweep.wording.numbers import label

Against = Literal["samples", "dim", "inverse_eigenvalue"]

WORDS = {
    "samples": "the number of samples",
    "dim": "the input dimension",
    "inverse_eigenvalue": "1/(λ+μ), through which the data enter the theorem",
}
OTHER_SIZE = {"samples": "dim", "dim": "samples"}
#: Up to so many points that are not alike in all else are named in the legend.
MOST_NAMED = 5


@styled
def plot_scaling(
    cube: xr.Dataset,
    against: Against = "samples",
    *,
    ax: AxesArgument = None,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> Drawing:
    """The width that each dataset needs, against its m, its dimension or its 1/(λ+μ).

    Parameters
    ----------
    cube
        A cube, or a selection of one, with several datasets.
    against
        "samples" for m, "dim", or "inverse_eigenvalue" for 1/(λ+μ).
    ax
        Where to draw: one axes for each panel, or one subplot. By default, a new figure.
    rate, confidence, interval
        As for `sweep.failure_probability`.

    Returns
    -------
    Drawing
        The figure, with its numbers and its caption.
    """
    if against not in get_args(Against):
        raise InputError(f"against is 'samples', 'dim' or 'inverse_eigenvalue', not {against!r}.")
    view = view_of(cube, rate, confidence, interval).one_eta().one_epsilon()
    view.needs("dataset", "datasets")
    view.needs("width", "widths")
    view.needs_a_width()
    sizes = table(view.cube[["samples", "dim"]])
    other = OTHER_SIZE.get(against)
    # Like the fit, compare datasets that agree in the other size, if there are such.
    if other and len(alike := _alike(sizes, against)):
        kept = alike[alike[other].isin(spread(sorted(set(alike[other])), 4))]
        view = view.keep(dataset=kept.dataset.tolist())
    comparable = bool(len(alike)) if other else not sizes[["samples", "dim"]].nunique().gt(1).any()
    rows = points_of(view, against, fit=comparable)
    if rows[against].nunique() < 2:
        raise Unsupported(f"The datasets do not differ in {against.replace('_', ' ')}.")

    slope = fit_words(rows)
    if other and comparable and rows[other].nunique() > 1:
        word = "$m$" if other == "samples" else "dim"
        series = {f"{word} = {size:.0f}": part for size, part in rows.groupby(other)}
    elif not comparable and rows.dataset.nunique() <= MOST_NAMED:
        series = _by_name(rows)
    else:
        series = {f"Interpolated{slope}": rows}
    axes = draw_growth(ax, view, series, against)
    if slope and len(series) > 1:
        axes[-1].plot([], [], color=GREY, linewidth=0.8, label=f"Fit{slope}")
    epsilon = label(view.labels("epsilon")[0])
    pooled = f"{len(rows)} points from " * bool((rows.draws > 1).any())
    name_panels(axes, rows, f"{pooled}{view.title}, ε = {epsilon}")

    text = caption(
        view,
        f"The width that is needed for runs to fail with probability at most ε = {epsilon},",
        f"against {WORDS[against]}. {what_fails(view)}",
        _about_families(rows, against),
        "" if comparable else "The datasets also differ in other sizes, so no law is fitted.",
        about_growth(view, series, against),
        "The lines share one slope." if slope and len(series) > 1 else "",
    )
    return Drawing(axes, rows, text)


def plot_comparable(cube: xr.Dataset, against: Against, **options: Any) -> Drawing:
    """`plot_scaling` against a size, unless the datasets that differ in it differ in both sizes."""
    sizes = table(with_constants(cube)[["samples", "dim"]])
    if sizes[against].nunique() > 1 and _alike(sizes, against).empty:
        raise Unsupported(f"No two datasets differ in {WORDS[against]} alone.")
    return plot_scaling(cube, against, **options)


def _alike(sizes: pd.DataFrame, against: str) -> pd.DataFrame:
    """The datasets that share the other size with one that differs in this."""
    return sizes[sizes.groupby(OTHER_SIZE[against])[against].transform("nunique") > 1]


def _by_name(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A series for each dataset, under its name, or a number too where short names coincide."""
    parts = {str(name): part for name, part in rows.groupby("dataset", sort=False)}
    series = {plain(name): part for name, part in parts.items()}
    if len(series) == len(parts):
        return series
    return {f"{place}: {plain(name)}": parts[name] for place, name in enumerate(parts, 1)}


def _about_families(rows: pd.DataFrame, against: str) -> str:
    if (rows.draws == 1).all():
        return "Each dataset has one point."
    if against == "inverse_eigenvalue":
        points = "The draws of a family are sorted by λ+μ and halved, and each half is one point"
    else:
        points = "The draws of a family are one point"
    return f"{points}: their median. Its bracket also allows for the draw of the data."
