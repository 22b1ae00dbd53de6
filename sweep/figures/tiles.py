"""A table of failure probabilities as coloured tiles, one for each cell that was run."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.ticker import PercentFormatter

from sweep.figures.legends import percent_words
from sweep.figures.scales import grid_ticks
from sweep.figures.style import INK

#: Tiles have room for their numbers up to so many columns and rows.
MOST_COLUMNS, MOST_ROWS = 12, 14
#: The palest is not white, which is kept for cells that were not run.
SHADES = ListedColormap(colormaps["Oranges"](np.linspace(0.08, 1, 256)))


def draw_tiles(ax: Axes, shares: pd.DataFrame, title: str) -> None:
    """Shares with a column for each width, as tiles at whole positions. Dark is a high share.

    The tiles stand apart and are equal in size, as they say nothing of the values between them.
    """
    rows, columns = shares.shape
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(-0.5, rows - 0.5), xlabel="Width")
    grid_ticks(ax.xaxis, shares.columns, range(columns))
    ax.spines[:].set_visible(False)
    ax.tick_params(which="both", length=0)
    mesh = ax.pcolormesh(
        *(np.arange(count + 1) - 0.5 for count in (columns, rows)),
        shares,
        cmap=SHADES,
        vmin=0,
        vmax=1,
        edgecolors="white",
        linewidth=1.2 if has_numbers(shares) else 0.3,
    )
    bar = ax.figure.colorbar(mesh, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label=title)
    bar.set_ticks([0, 0.5, 1])
    bar.formatter = PercentFormatter(1)
    bar.outline.set_visible(False)
    if has_numbers(shares):
        for (row, column), share in np.ndenumerate(shares.to_numpy()):
            if not np.isnan(share):
                colour, size = "white" if share > 0.55 else INK, 7.5 if columns <= 8 else 6
                ax.text(
                    column, row, percent_words(share), c=colour, size=size, ha="center", va="center"
                )


def has_numbers(shares: pd.DataFrame) -> bool:
    return len(shares) <= MOST_ROWS and len(shares.columns) <= MOST_COLUMNS


def about_tiles(shares: pd.DataFrame) -> str:
    numbers = ", and its number is that percentage" * has_numbers(shares)
    gaps = " Nothing was run where there is no tile." * bool(shares.isna().any(axis=None))
    return f"A darker tile has more runs that fail{numbers}.{gaps}"
