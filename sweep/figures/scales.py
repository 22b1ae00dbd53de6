"""Axes whose ticks stay few and readable over any range."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

#: Sets of leading digits for the ticks of a logarithmic axis, from the coarsest.
LADDERS = ([1], [1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7])


def log_x(ax: Axes, values: ArrayLike, title: str) -> None:
    ax.set_xscale("log")
    ax.set_xlim(_padded(values))
    ax.set_xlabel(title)
    _log_ticks(ax.xaxis, values)


def log_y(ax: Axes, values: ArrayLike, title: str) -> None:
    ax.set_yscale("log")
    ax.set_ylim(_padded(values))
    ax.set_ylabel(title)
    _log_ticks(ax.yaxis, values)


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
    elif len(grid) > 1 and grid[0] >= 1 and not np.any(np.log2(grid[[0, -1]]) % 1):
        doublings = np.arange(math.log2(grid[0]), math.log2(grid[-1]) + 1)
        ticks = list(2 ** doublings[:: math.ceil(len(doublings) / 6)])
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
