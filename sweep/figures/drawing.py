"""A finished figure, and the axes on which one is drawn."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TypeAlias, cast

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweep.errors import InputError
from sweep.figures.files import staging
from sweep.figures.style import COLUMN, PAGE, styled
from sweep.tables import to_csv
from sweep.tables.formats import tex_text

#: Where to draw: one axes for each panel, one subplot to divide, or None for a new figure.
AxesArgument: TypeAlias = Axes | Sequence[Axes] | np.ndarray | None


class Unsupported(InputError):
    """The cube lacks what this figure shows."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """A figure's matplotlib axes, the numbers drawn on them, and its caption."""

    axes: list[Axes]
    numbers: pd.DataFrame
    caption: str

    @property
    def figure(self) -> Figure:
        return cast(Figure, self.axes[0].get_figure(root=True))

    def save(self, stem: str | PathLike[str], *, force: bool = False) -> None:
        """Write `stem` with the endings .pdf, .png, .csv, and .txt and .tex for the caption.

        Only files that sweep wrote are replaced: if another is in the way, nothing is written.

        Parameters
        ----------
        stem
            The path of the files, without an ending.
        force
            Whether to replace files that sweep did not write, or that have been edited since.
        """
        stem = Path(os.path.expanduser(stem))
        with staging(stem.parent, force) as drafts:
            write_drawing(self, drafts / stem.name)

    @styled
    def _repr_png_(self) -> bytes:
        """What a notebook shows."""
        image = io.BytesIO()
        self.figure.savefig(image, format="png", dpi=150)
        return image.getvalue()


@styled
def write_drawing(drawing: Drawing, stem: Path) -> None:
    """Write the five files of a figure, into a folder that holds nothing of the user's."""
    texts = {
        "csv": to_csv(drawing.numbers),
        "txt": drawing.caption + "\n",
        "tex": f"\\caption{{{tex_text(drawing.caption)}}}\n",
    }
    for ending, text in texts.items():
        Path(f"{stem}.{ending}").write_text(text, encoding="utf-8")
    drawing.figure.savefig(f"{stem}.png")
    # Both files get one layout, which is half of the work, and equal figures get equal bytes.
    layout = drawing.figure.get_layout_engine()
    drawing.figure.set_layout_engine(None)
    drawing.figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    drawing.figure.set_layout_engine(layout)


def panels(
    ax: AxesArgument, count: int = 1, *, stacked: bool = False, taller: float = 0
) -> list[Axes]:
    """`count` axes: the caller's, the place of the caller's one axes divided, or a new figure.

    A new figure is `taller` by so many inches, for what stands above its panels.
    """
    shape = (count, 1) if stacked else (1, count)
    heights = [2, 3] if stacked and count == 2 else None
    if ax is None:
        wide, high = (COLUMN, 2.9 if heights is None else 3.7) if shape[1] == 1 else (PAGE, 2.7)
        figure = Figure(figsize=(wide, high + taller), layout="constrained")
        return list(figure.subplots(*shape, squeeze=False, height_ratios=heights).flat)
    given = list(np.ravel(np.asarray(ax, dtype=object)))
    if len(given) == count:
        return given
    if len(given) != 1 or given[0].get_subplotspec() is None:
        raise InputError(f"This figure has {count} panels: pass as many axes, or one subplot.")
    grid = given[0].get_subplotspec().subgridspec(*shape, height_ratios=heights)
    parts = [given[0].figure.add_subplot(place) for place in grid]
    given[0].remove()
    return parts
