"""Titles and legends, in which a dataset's name stays plain text."""

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.transforms import ScaledTranslation, Transform, blended_transform_factory

from sweep.figures.style import STYLE
from sweep.wording.numbers import power_of_ten

#: A line through two points shows no law, so fewer than this get no line and no slope.
LEAST_FITTED = 3
#: Inches between a panel and what stands above it.
GAP = 0.06


def heading(ax: Axes, title: str = "", columns: int = 3, raised: float = 0) -> None:
    """A title and the legend, above the axes, where no data can be under them.

    They are `raised` by so many inches over whatever else stands there.
    """
    room = 1.12 * ax.bbox.width  # the layout will widen the axes by about this much
    for count in range(columns, 0, -1):
        legend = ax.legend(
            *ax.get_legend_handles_labels(),
            ncols=count,
            alignment="left",
            loc="lower left",
            bbox_to_anchor=(0, raised + GAP),
            bbox_transform=above(ax),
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


def above(ax: Axes) -> Transform:
    """Coordinates that run from 0 to 1 across the axes, and in inches up from their top."""
    inches = ax.figure.dpi_scale_trans + ScaledTranslation(0, 1, ax.transAxes)  # type: ignore[arg-type]
    return blended_transform_factory(ax.transAxes, inches)


def plain(name: str, most: int = 28) -> str:
    r"""A name for a legend or a label: short, and with nothing that matplotlib acts on.

    >>> plain("$5 to $9"), plain("_hidden"), plain("abcdefghij", most=7)
    ('\\$5 to \\$9', ' _hidden', 'abc…hij')
    """
    name = _printable(name)
    if len(name) > most:
        name = f"{name[: most // 2]}…{name[-(most // 2) :]}"
    # A legend leaves out an entry that starts with an underscore.
    return " " * name.startswith("_") + name.replace("$", r"\$")


def _printable(text: str) -> str:
    """The text, with the code of each character that the fonts lack."""
    paths = (font_manager.findfont(family) for family in STYLE["font.family"])
    fonts = [font_manager.get_font(path) for path in paths]
    return "".join(
        letter if any(font.get_char_index(ord(letter)) for font in fonts) else f"U+{ord(letter):X} "
        for letter in text
    )


def slope_words(slope: float, lower: float = np.nan, upper: float = np.nan) -> str:
    """A measured slope and its interval for a legend. One that has none is marked as rough.

    >>> slope_words(-0.5, -0.61, -0.4), slope_words(0.3, 0.1, np.inf), slope_words(np.nan)
    (', slope −0.50 (−0.61 to −0.40)', ', slope ≈ 0.3 (unbounded)', '')
    """
    if np.isfinite([lower, upper]).all():
        words = f"{slope:z.2f} ({lower:z.2f} to {upper:z.2f})"
    else:
        words = f"≈ {slope:z.1f} (unbounded)"
    return f", slope {words}".replace("-", "−") if np.isfinite(slope) else ""


def power_words(log10: float) -> str:
    r"""A number given by its logarithm, in mathtext.

    >>> power_words(-6.617)
    '$2.4{\\times}10^{-7}$'
    """
    digits, _, exponent = power_of_ten(log10).partition("e")
    return rf"${digits}{{\times}}10^{{{exponent}}}$"


def lane_words(width: float) -> str:
    """A smallest width in the few letters that fit beside its bracket."""
    return f"{width:.0f}" if np.isfinite(width) else "unknown" if np.isnan(width) else "not found"


def percent_words(share: float) -> str:
    """Only none and all read as 0 and 100.

    >>> [percent_words(share) for share in (0, 0.004, 0.5, 0.996, 1)]
    ['0', '<1', '50', '>99', '100']
    """
    return "<1" if 0 < share < 0.01 else ">99" if 0.99 < share < 1 else f"{100 * share:.0f}"
