"""The images of docs/results.md, each made of figures drawn side by side."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import xarray as xr
from matplotlib.figure import Figure
from PIL import Image

from sweep import figures
from sweep.analysis.inference import Interval
from sweep.figures.style import PAGE, styled

#: A study, the function that draws it, and how many columns of the image that takes.
Part = tuple[str, Callable[..., figures.Drawing], int]


def _of(dataset: str, plot: Callable[..., figures.Drawing]) -> Callable[..., figures.Drawing]:
    return lambda cube, **options: plot(cube.sel(dataset=dataset), **options)


IMAGES: dict[str, list[Part]] = {
    "draws": [("draws", figures.plot_draws, 1), ("redraw", figures.plot_failure, 1)],
    "headline": [("threshold", figures.plot_failure, 1), ("threshold", figures.plot_threshold, 1)],
    "rare": [
        ("rare", _of("draws-seed0", plot), 1) for plot in (figures.plot_failure, figures.plot_laws)
    ],
    "horizon": [("threshold", figures.plot_horizon, 1), ("phase", figures.plot_phase, 1)],
    "rate": [("wide", figures.plot_loss, 1), ("wide", figures.plot_rate, 1)],
    "gram": [("wide", figures.plot_gram, 3)],
    "movement": [("wide", figures.plot_movement, 2)],
    "events": [("small-eta", figures.plot_events, 2)],
    "proof": [("wide", figures.plot_proof, 1), ("small-eta", figures.plot_phase, 1)],
    "parallel": [
        ("parallel", _of("near-angle0.3", figures.plot_failure), 1),
        ("parallel", partial(figures.plot_scaling, against="inverse_eigenvalue"), 1),
    ],
    "scaling": [
        ("scaling", partial(figures.plot_scaling, against="samples"), 1),
        ("scaling", partial(figures.plot_scaling, against="dim"), 1),
    ],
    "real": [("real", _of(name, figures.plot_failure), 1) for name in ("wine", "breast-cancer")],
    "du": [("du", figures.plot_loss, 1), ("du", figures.plot_training, 2)],
}


@styled
def write_gallery(cubes: Mapping[str, xr.Dataset], folder: Path, interval: Interval) -> None:
    """Write each image whose studies are among `cubes`."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, parts in IMAGES.items():
        if all(study in cubes for study, _, _ in parts):
            figure = Figure(figsize=(PAGE, 3.1), layout="constrained")
            places = figure.subplots(
                1, len(parts), squeeze=False, width_ratios=[columns for _, _, columns in parts]
            )
            for ax, (study, plot, _) in zip(places.flat, parts, strict=True):
                plot(cubes[study], ax=ax, interval=interval)
            path = folder / f"{name}.png"
            figure.savefig(path, dpi=220)
            # A palette makes the file a third of the size.
            with Image.open(path) as image:
                small = image.convert("RGB").quantize(256, Image.Quantize.MAXCOVERAGE)
            small.save(path, optimize=True)
