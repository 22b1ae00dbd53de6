"""The widths at which failure curves cross ε, as points over a vertical axis of the width."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from sweep.figures.captions import about_brackets
from sweep.figures.marks import excluded, inside, off_the_axis, on_scale
from sweep.figures.scales import grid_y


def width_axis(ax: Axes, widths: Sequence[float]) -> None:
    grid_y(ax, widths, "Width needed")


def draw_crossings(ax: Axes, x: ArrayLike, rows: pd.DataFrame, colour: str, **line: Any) -> None:
    """Each row's `crossing`, or a triangle at the edge of the panel if it is outside the grid."""
    x, line = np.asarray(x, dtype=float), {"marker": "o", "linestyle": "", "zorder": 3, **line}
    ax.plot(x, on_scale(ax, rows.crossing), color=colour, **line)
    off_the_axis(ax, x[rows.crossing == 0], "below", colour)
    off_the_axis(ax, x[np.isinf(rows.crossing)], "above", colour)


def draw_brackets(ax: Axes, x: ArrayLike, rows: pd.DataFrame, colour: str) -> None:
    """Vertical bars from `above` to `upper`. One that is open ends in an arrowhead at the edge."""
    ax.vlines(x, inside(ax, rows.above), inside(ax, rows.upper), color=colour, linewidth=0.7)
    excluded(ax, x, on_scale(ax, rows.above), colour)
    ax.plot(x, on_scale(ax, rows.upper), "_", color=colour, ms=5)
    ends = (rows.above == 0) & (rows.crossing != 0), np.isinf(rows.upper) & ~np.isinf(rows.crossing)
    for edge, arrow, is_open in zip(ax.get_ylim(), "v^", ends, strict=True):
        places = np.asarray(x)[is_open]
        ax.plot(places, [edge] * len(places), arrow, color=colour, ms=2.4, clip_on=False)


def about_crossings(rows: pd.DataFrame) -> str:
    sentences = {
        "A point is where the failure probability crosses ε, interpolated as a power law between "
        "two widths that were run, so it is usually under the smallest that suffices.": (
            np.isfinite(rows.crossing) & (rows.crossing > 0)
        ).any(),
        "An open triangle at the top needs more than the widest width.": np.isinf(
            rows.crossing
        ).any(),
        "An open triangle at the bottom needs no more than the narrowest.": (
            rows.crossing == 0
        ).any(),
        "There is no point where the seeds are too few to resolve ε.": rows.crossing.isna().any(),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def about_bars(rows: pd.DataFrame) -> str:
    return "A bar is a bracket, which holds the smallest width. " + about_brackets(rows)
