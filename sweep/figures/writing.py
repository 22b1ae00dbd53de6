"""Every figure that a cube supports, and the report, in one folder."""

import logging
import os
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.rare import has_estimates
from sweep.cube import Store, open_cube
from sweep.cube.draws import families_of, shown_singly
from sweep.errors import InputError
from sweep.figures.drawing import Drawing, Unsupported, write_drawing
from sweep.figures.draws import plot_draws
from sweep.figures.estimates import plot_laws
from sweep.figures.failure_curves import plot_failure, plot_horizon
from sweep.figures.files import staging
from sweep.figures.lazy_training import plot_gram, plot_movement, plot_training
from sweep.figures.loss import plot_loss
from sweep.figures.phase import plot_phase
from sweep.figures.proof_slack import plot_events, plot_proof
from sweep.figures.rate import plot_rate
from sweep.figures.report import Exhibit, render_report
from sweep.figures.smallest_widths import plot_scaling, plot_threshold
from sweep.figures.view import view_of

logger = logging.getLogger("sweep")

Plot = Callable[..., Drawing]


@dataclass(frozen=True)
class Written:
    """What `write_figures` made, and why it left out the rest."""

    report: Path
    figures: list[Path]  #: the PDF files; each has its other files beside it
    skipped: dict[str, str]


def dataset_figures(rate: Rate) -> dict[str, Plot]:
    """The figures of one dataset, in the report's order. A new figure is a new row."""
    return {
        "failure": partial(plot_failure, rate=rate),
        "horizon": plot_horizon,
        "threshold": partial(plot_threshold, rate=rate),
        "phase": partial(plot_phase, rate=rate),
        "loss": plot_loss,
        "rate": plot_rate,
        "proof": plot_proof,
        "events": partial(plot_events, rate=rate),
        "gram": plot_gram,
        "movement": plot_movement,
        "training": plot_training,
    }


def comparisons(rate: Rate) -> dict[str, Plot]:
    """The figures that compare datasets."""
    return {
        "scaling-samples": partial(plot_scaling, against="samples", rate=rate),
        "scaling-dim": partial(plot_scaling, against="dim", rate=rate),
        "scaling-eigenvalue": partial(plot_scaling, against="inverse_eigenvalue", rate=rate),
    }


def write_figures(
    store: Store | xr.Dataset,
    out: str | PathLike[str],
    *,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
    force: bool = False,
) -> Written:
    """Draw every figure of a store or a cube into the folder `out`, with report.html.

    A figure that the cube cannot support is skipped, and the reason is logged and returned.
    Only files that sweep wrote are replaced: if another is in the way, nothing is written.

    Parameters
    ----------
    store
        A path or an `s3://` URL, or a cube or any selection of one.
    out
        The folder to write in. It is made if need be.
    rate, confidence, interval
        As for `sweep.failure_probability`.
    force
        Whether to replace files that sweep did not write, or that have been edited since.

    Returns
    -------
    Written
        The paths of the report and the figures, and the reason for each figure left out.
    """
    cube = store if isinstance(store, xr.Dataset) else open_cube(store)
    view_of(cube, rate, confidence, interval)  # refuses bad arguments and an empty cube at once
    folder = Path(os.path.expanduser(out))
    exhibits, skipped = [], {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    with staging(folder, force) as drafts:
        for section, name, draw in _jobs(cube, rate):
            try:
                drawing = draw(confidence=confidence, interval=interval)
            except Unsupported as reason:
                skipped[name] = str(reason)
                logger.info(f"Skipped {name}. {reason}")
            else:
                write_drawing(drawing, drafts / name)
                exhibits.append(Exhibit(section, drafts / f"{name}.png", drawing.caption))
        report = render_report(cube, exhibits, skipped, rate, confidence, interval)
        (drafts / "report.html").write_text(report, "utf-8")
    figures = [folder / exhibit.image.with_suffix(".pdf").name for exhibit in exhibits]
    return Written(folder / "report.html", figures, skipped)


def _jobs(cube: xr.Dataset, rate: Rate) -> Iterator[tuple[str, str, Plot]]:
    """Each figure's section of the report, its file name, and the call that draws it."""
    datasets = np.atleast_1d(cube.dataset.values).tolist()
    compared = comparisons(rate) if len(datasets) > 1 else {"scaling": plot_scaling}
    for name, plot in compared.items():
        yield "Across the datasets", name, partial(plot, cube)
    families = {name: draws for name, draws in families_of(cube).items() if len(draws) > 1}
    singles = shown_singly(cube)
    prefixes = file_names([*singles, *families])
    for (family, draws), prefix in zip(families.items(), prefixes[len(singles) :], strict=True):
        yield family, f"{prefix}-draws", partial(plot_draws, cube.sel(dataset=draws), rate=rate)
    for dataset, prefix in zip(singles, prefixes, strict=False):
        part = cube.sel(dataset=[dataset]) if len(datasets) > 1 else cube
        laws = {"laws": partial(plot_laws, rate=rate)} if has_estimates(part, rate) else {}
        for name, plot in (dataset_figures(rate) | laws).items():
            yield dataset, f"{prefix}-{name}" if len(datasets) > 1 else name, partial(plot, part)


def file_names(datasets: list[str]) -> list[str]:
    """Names that a shell, LaTeX and any file system take as they are, and keep apart.

    >>> file_names(["a/b $x$", "Rosé", "rosé", "..", "near-angle0.01"])
    ['a-b-x', 'Rosé', 'rosé-2', 'dataset', 'near-angle0_01']
    """
    names: dict[str, str] = {}
    for dataset in datasets:
        text = re.sub(r"(?<=\d)\.(?=\d)", "_", unicodedata.normalize("NFC", dataset))
        name = stem = re.sub(r"\W+", "-", text)[:50].strip("-") or "dataset"
        number = 1
        while name.casefold() in names:
            number += 1
            name = f"{stem}-{number}"
        names[name.casefold()] = name
    return list(names.values())
