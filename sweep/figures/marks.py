"""The marks that several figures share. Each is drawn after its axes have their limits."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from sweep.figures.style import GREY


def inside(ax: Axes, values: ArrayLike) -> np.ndarray:
    """The values, with those beyond the vertical axis, infinite ones too, at its ends."""
    return np.clip(np.asarray(values, dtype=float), *ax.get_ylim())


def on_scale(ax: Axes, values: ArrayLike) -> np.ndarray:
    """The values, with gaps for those beyond the vertical axis."""
    values = np.asarray(values, dtype=float)
    return np.where(inside(ax, values) == values, values, np.nan)


def whiskers(ax: Axes, x: ArrayLike, rows: pd.DataFrame, colour: str, **line: Any) -> None:
    """Each row's `estimate`, with a bar from `lower` to `upper`."""
    ax.vlines(x, inside(ax, rows.lower), inside(ax, rows.upper), color=colour, linewidth=0.7)
    line = {"marker": "o", **line}
    ax.plot(x, on_scale(ax, rows.estimate), color=colour, **line)


def excluded(ax: Axes, x: ArrayLike, y: ArrayLike, colour: str) -> None:
    """Open circles, for the ends of brackets that the brackets do not include."""
    ax.plot(x, y, "o", color=colour, mfc="white", ms=3.4, zorder=2.5)


def width_brackets(ax: Axes, rows: pd.DataFrame, heights: ArrayLike, colour: str) -> None:
    """Horizontal bars from `above` to `upper`, with an arrowhead at an end that is off the grid."""
    left, right = ax.get_xlim()
    heights = np.asarray(heights)
    ends = np.clip(rows.above, left, right), np.clip(rows.upper, left, right)
    ax.hlines(heights, *ends, color=colour, linewidth=1, zorder=2)
    excluded(ax, rows.above.where(rows.above > 0), heights, colour)
    ax.plot(rows.upper.where(rows.upper < np.inf), heights, "|", color=colour, ms=7, mew=1.2)
    for edge, arrow, is_open in (left, "<", rows.above == 0), (right, ">", np.isinf(rows.upper)):
        for height in heights[is_open]:
            ax.plot(edge, height, arrow, color=colour, ms=3.6, clip_on=False)


def off_the_axis(ax: Axes, x: ArrayLike, side: Literal["above", "below"], colour: str) -> None:
    """Open triangles on the top or the bottom edge, for values that lie beyond it."""
    bottom, top = ax.get_ylim()
    height, marker = (top, "^") if side == "above" else (bottom, "v")
    if len(x := np.asarray(x)):
        ax.plot(x, [height] * len(x), marker, color=colour, mfc="white", ms=4, clip_on=False)


def band(ax: Axes, x: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str, **fill: Any) -> None:
    """A shaded band between two curves, cut at the ends of the axis."""
    fill = {"alpha": 0.16, "linewidth": 0, **fill}
    ax.fill_between(x, inside(ax, low), inside(ax, high), color=colour, **fill)


def level(ax: Axes, value: float, label: str | None = None, **line: Any) -> None:
    """A horizontal line to compare with."""
    line = {"color": GREY, "linewidth": 0.7, "linestyle": (0, (4, 2)), "zorder": 1, **line}
    ax.axhline(value, label=label, **line)


def side_note(ax: Axes, value: float, text: str, colour: str = GREY) -> None:
    """Name a level to the right of the axes."""
    ax.text(1.03, value, text, transform=ax.get_yaxis_transform(), va="center", size=8, c=colour)


def dodged(x: ArrayLike, place: int, count: int, ax: Axes) -> np.ndarray:
    """Positions on a logarithmic axis, moved a little so that the bars of series stay apart."""
    left, right = ax.get_xlim()
    step = min(0.022, 0.05 / max(count - 1, 1))
    return np.asarray(x, dtype=float) * (right / left) ** (step * (place - (count - 1) / 2))


def by_quantile(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of each quantile, from the lowest."""
    return [part.reset_index(drop=True) for _, part in rows.groupby("quantile")]
