"""How every figure looks: journal sizes, fonts that ship with matplotlib, and safe colours."""

from typing import Any

import matplotlib.style
import numpy as np
from matplotlib import colormaps
from matplotlib.colors import to_hex

#: The widths of one and of two journal columns, in inches.
COLUMN, PAGE = 3.4, 7.0

# These stay distinct under the common kinds of colour blindness.
BLUE, RED, GREEN, ORANGE, PURPLE = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7"
SKY = "#56B4E9"
INK, GREY, PALE = "#1A1A1A", "#737373", "#EDEDED"
#: Series differ in their markers too, for print in black and white.
#: Triangles are kept for bounds.
MARKERS = "osDPXp"
COLOURS = (BLUE, RED, GREEN, PURPLE, ORANGE, INK)
MOST_OVERLAID = len(COLOURS)

STYLE: dict[Any, Any] = {
    "font.family": ["STIXGeneral", "DejaVu Sans"],
    "font.size": 9,
    "mathtext.fontset": "stix",
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 300,
    "axes.linewidth": 0.6,
    "axes.labelpad": 3,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.2,
    "lines.markeredgewidth": 0.7,
    "hatch.linewidth": 0.5,
    "legend.fontsize": 8,
    "legend.title_fontsize": 9,
    "legend.frameon": False,
    "legend.borderpad": 0,
    "legend.borderaxespad": 0,
    "legend.columnspacing": 1.1,
    "legend.handlelength": 1.7,
    "legend.handletextpad": 0.5,
    "legend.labelspacing": 0.3,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "labelsize": 8,
            "major.size": 2.8,
            "major.width": 0.6,
            "major.pad": 2.5,
            "minor.size": 1.4,
            "minor.width": 0.4,
        }.items()
    },
}

#: A decorator that applies the style, whatever the user's matplotlibrc says.
styled = matplotlib.style.context(["default", STYLE])


def ramp(count: int) -> list[str]:
    """Colours for ordered series, from light to dark."""
    if count == 1:
        return [BLUE]
    return [to_hex(colormaps["viridis"](shade)) for shade in np.linspace(0.78, 0.05, count)]


def width_colours(count: int) -> list[str]:
    """Colours for up to four widths whose curves may cross, from the narrowest."""
    return [[BLUE], [RED, BLUE], [RED, GREEN, BLUE], [RED, PURPLE, GREEN, BLUE]][count - 1]
