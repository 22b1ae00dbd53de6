"""The images of docs/results.md, each made of figures drawn side by side."""

import io
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr
from PIL import Image

from pipelines.studies import Study
from sweep import figures
from sweep.figures.style import styled

DPI = 220


class Part(NamedTuple):
    study: str
    plot: Callable[..., figures.Drawing]


def _laws_of_the_first_draw(cube: xr.Dataset, **options: Any) -> figures.Drawing:
    return figures.plot_laws(cube.isel(dataset=0), **options)


def _failure_at_the_ordinary_eta(cube: xr.Dataset, **options: Any) -> figures.Drawing:
    return figures.plot_failure(cube.isel(eta=-1, epsilon=[0]), **options)


IMAGES = {
    "draws": [Part("draws", figures.plot_draws), Part("redraw", figures.plot_failure)],
    "predictor": [
        Part("draws", partial(figures.plot_predictor, against=measure))
        for measure in ("predicted_width", "inverse_eigenvalue")
    ],
    "rare": [Part("rare", figures.plot_rare), Part("rare", _laws_of_the_first_draw)],
    "scaling": [
        Part("samples", partial(figures.plot_scaling, against="samples")),
        Part("dimension", partial(figures.plot_scaling, against="dim")),
    ],
    "real": [Part(name, _failure_at_the_ordinary_eta) for name in ("wine-all", "cancer-all")],
    "proof": [Part("wide", figures.plot_proof), Part("wide", figures.plot_rate)],
    "fitting": [Part("fitting", figures.plot_fitting)],
}


def write_gallery(studies: Mapping[str, Study], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in IMAGES.items():
        image = _side_by_side([_drawn(part, studies[part.study]) for part in parts])
        # A palette makes the file a third of the size.
        image.quantize(256, Image.Quantize.MAXCOVERAGE).save(folder / f"{name}.png", optimize=True)


@styled
def _drawn(part: Part, study: Study) -> Image.Image:
    """The figure at its own size, as `sweep figures` would draw it."""
    file = io.BytesIO()
    part.plot(study.cube, interval=study.interval).figure.savefig(file, format="png", dpi=DPI)
    return Image.open(file)


def _side_by_side(images: list[Image.Image]) -> Image.Image:
    """Their lower edges are level, and so are their horizontal axes."""
    height = max(image.height for image in images)
    joined, left = Image.new("RGB", (sum(image.width for image in images), height), "white"), 0
    for image in images:
        joined.paste(image, (left, height - image.height))
        left += image.width
    return joined
