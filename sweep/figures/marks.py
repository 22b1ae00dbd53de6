"""The marks that several figures share. Each is drawn after its axes have their limits."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from sweep.figures.style import GREY, RED, STYLE

BRACKETS = (
    "Only the grid’s widths were run, so a bracket (bar) reaches from above the widest width shown "
    "to fail too often (open circle) up to the first that is certified. There is no estimate where "
    "the seeds are too few to resolve ε."
)


def heading(ax: Axes, title: str = "", columns: int = 3) -> None:
    """A title and the legend, above the axes, where no data can be under them."""
    room = 1.12 * ax.bbox.width  # the layout will widen the axes by about this much
    for count in range(columns, 0, -1):
        legend = ax.legend(
            *ax.get_legend_handles_labels(),
            ncols=count,
            alignment="left",
            loc="lower left",
            bbox_to_anchor=(0, 1.03),
        )
        if legend.get_window_extent().width <= room:
            break
    text, title = legend.get_title(), _printable(title)
    text.set_parse_math(False)
    legend.set_title(title)
    for half in range(min(len(title) // 2, 40), 4, -2):
        if text.get_window_extent().width <= room:
            break
        text.set_text(f"{title[:half]}…{title[-half:]}")


def _printable(title: str) -> str:
    """The title, with the code of each character that the fonts lack."""
    paths = (font_manager.findfont(family) for family in STYLE["font.family"])
    fonts = [font_manager.get_font(path) for path in paths]
    return "".join(
        letter if any(font.get_char_index(ord(letter)) for font in fonts) else f"U+{ord(letter):X} "
        for letter in title
    )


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


def width_brackets(ax: Axes, rows: pd.DataFrame, heights: ArrayLike, linewidth: float) -> None:
    """Horizontal bars from `above` to `upper`, with an arrowhead at an end that is off the grid."""
    left, right = ax.get_xlim()
    heights = np.asarray(heights)
    ends = np.clip(rows.above, left, right), np.clip(rows.upper, left, right)
    ax.hlines(heights, *ends, color=RED, linewidth=linewidth, zorder=2)
    excluded(ax, rows.above.where(rows.above > 0), heights, RED)
    for edge, arrow, is_open in (left, "<", rows.above == 0), (right, ">", np.isinf(rows.upper)):
        for height in heights[is_open]:
            ax.plot(edge, height, arrow, color=RED, ms=4.2, clip_on=False)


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
    return np.asarray(x, dtype=float) * (right / left) ** (0.012 * (place - (count - 1) / 2))


def slope_words(slope: float, lower: float = np.nan, upper: float = np.nan) -> str:
    """A slope and its interval for a legend, as far as they are known."""
    interval = f" ({lower:.2f} to {upper:.2f})" if np.isfinite([lower, upper]).all() else ""
    return f", slope {slope:.2f}{interval}".replace("-", "−") if np.isfinite(slope) else ""


def fit_words(rows: pd.DataFrame) -> str:
    return slope_words(*rows[["slope_estimate", "slope_lower", "slope_upper"]].iloc[0])


def by_quantile(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """The rows of each quantile, from the lowest."""
    return [part.reset_index(drop=True) for _, part in rows.groupby("quantile")]
