"""Axes whose ticks stay few and readable over any range."""

import math
import re

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullFormatter, NullLocator
from numpy.typing import ArrayLike

#: Sets of leading digits for the ticks of a logarithmic axis, from the coarsest.
LADDERS = ([1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7])


def log_x(ax: Axes, values: ArrayLike, title: str) -> None:
    """A logarithmic axis that spans the values, with round ticks."""
    ax.set(xscale="log", xlim=_padded(values), xlabel=title)
    _log_ticks(ax.xaxis, values)


def log_y(ax: Axes, values: ArrayLike, title: str) -> None:
    ax.set(yscale="log", ylim=_padded(values), ylabel=title)
    _log_ticks(ax.yaxis, values)


def grid_x(ax: Axes, values: ArrayLike, title: str = "Width") -> None:
    """A logarithmic axis for values that were run, with a tick at each."""
    ax.set(xscale="log", xlim=_padded(values), xlabel=title)
    grid_ticks(ax.xaxis, values)


def grid_y(ax: Axes, values: ArrayLike, title: str) -> None:
    ax.set(yscale="log", ylim=_padded(values), ylabel=title)
    grid_ticks(ax.yaxis, values)


def grid_ticks(axis: Axis, values: ArrayLike, places: ArrayLike | None = None) -> None:
    """A tick for each value, by default at that value, with as many labels as there is room for."""
    values = np.unique(drawable(values)) if places is None else np.asarray(values, dtype=float)
    places = values if places is None else np.asarray(places, dtype=float)
    words = [_grid_label(value, values.max()) for value in values]
    across, box = axis is axis.axes.xaxis, axis.axes.bbox
    # All in points. The layout is yet to come, so the length is a guess.
    figure = axis.axes.figure
    pixels = min(1.1 * box.width, 0.62 * figure.bbox.width) if across else 0.8 * box.height
    length = pixels * 72 / figure.dpi
    scale = axis.get_transform().transform
    points = length * scale(places) / np.ptp(scale(axis.get_view_interval()))
    sizes = [4.0 * len(re.sub(r"times|[^\d.]", "", word)) + 3 if across else 9 for word in words]

    def has_room(place: int, others: list[int]) -> bool:
        return all(2 * abs(points[place] - points[i]) >= sizes[place] + sizes[i] for i in others)

    # First the powers of 2 and 10 at an even stride, then whatever else fits between them.
    is_power = (np.log2(values) % 1 == 0) | (np.log10(values) % 1 == 0)
    powers, named = np.flatnonzero(is_power).tolist(), []
    for stride in range(1, len(powers) + 1):
        named = powers[::stride]
        if all(has_room(place, named[:count]) for count, place in enumerate(named)):
            break
    for place in np.flatnonzero(~is_power).tolist():
        named += [place] * has_room(place, named)
    named.sort()
    axis.set_ticks(places[named], [words[place] for place in named])
    axis.set_minor_locator(FixedLocator(places.tolist()))
    axis.set_minor_formatter(NullFormatter())


def name_also(ax: Axes, values: ArrayLike) -> None:
    """Label these values of a `grid_x` too, on a second line, where the first had no room."""
    ticks = dict(zip(ax.get_xticks(), (t.get_text() for t in ax.get_xticklabels()), strict=True))
    room, last = np.divide(*ax.get_xlim()) ** -0.12, 0.0
    for value in np.unique(drawable(values)):
        if value not in ticks and value > room * last:
            ticks[value], last = "\n" + _grid_label(value, value), value
    ax.set_xticks(sorted(ticks), [ticks[value] for value in sorted(ticks)])


def _grid_label(value: float, largest: float) -> str:
    if value >= 1e6 or value < 1e-3 or (largest >= 1e6 and math.log10(value) % 1 == 0):
        return _scientific(value)
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def decades(axis: Axis, most: int = 4) -> None:
    """Label an axis of base-10 logarithms, whose numbers may lie beyond float64."""
    axis.set_major_locator(MaxNLocator(most, integer=True))
    axis.set_major_formatter(FuncFormatter(lambda exponent, _: f"$10^{{{round(exponent)}}}$"))


def drawable(values: ArrayLike) -> np.ndarray:
    """The values that a logarithmic axis can show. A diverged run's can overflow its ticks."""
    values = np.ravel(np.asarray(values, dtype=float))
    return values[(values > 1e-100) & (values < 1e100)]


def _padded(values: ArrayLike) -> tuple[float, float]:
    shown = drawable(values)
    least, most = (shown.min(), shown.max()) if shown.size else (1.0, 1.0)
    margin = max((most / least) ** 0.05, 1.15, math.sqrt(2.5 * least / most))
    return least / margin, most * margin


def _log_ticks(axis: Axis, values: ArrayLike) -> None:
    least, most = axis.get_view_interval()
    powers = range(math.floor(math.log10(least)), math.ceil(math.log10(most)) + 1)
    grid = np.unique(drawable(values))
    if len(grid) == 1:
        ticks = list(grid)
    else:
        for ladder in LADDERS:
            ticks = [digit * 10.0**power for power in powers for digit in ladder]
            ticks = [tick for tick in ticks if least <= tick <= most]
            if len(ticks) >= 3:
                break
        stride = math.ceil(len(ticks) / 6)
        ticks = [tick for tick in ticks if stride < 2 or round(math.log10(tick)) % stride == 0]
    ticks = ticks or list(grid[[0, -1]])
    plain = ticks[0] >= 1e-3 and ticks[-1] < 1e5
    axis.set_major_locator(FixedLocator(ticks))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:.5g}" if plain else _scientific(x)))


def _scientific(value: float) -> str:
    digits, exponent = f"{value:.1e}".split("e")
    factor = "" if float(digits) == 1 else rf"{float(digits):g}{{\times}}"
    return f"${factor}10^{{{int(exponent)}}}$"
