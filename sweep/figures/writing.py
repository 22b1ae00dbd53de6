"""Every figure that a cube supports, and the report, in one folder."""

import logging
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.rare import has_estimates
from sweep.cube import Store, open_cube
from sweep.cube.draws import FEW_DRAWS, families_of, shown_singly
from sweep.cube.selection import options_of, with_axes
from sweep.errors import InputError
from sweep.figures.anatomy import plot_anatomy
from sweep.figures.drawing import Drawing, Unsupported, write_drawing
from sweep.figures.draws import plot_draws
from sweep.figures.estimates import plot_laws
from sweep.figures.events import plot_events
from sweep.figures.failure_curves import plot_failure
from sweep.figures.files import file_names, staging
from sweep.figures.fitting import plot_fitting
from sweep.figures.gram import plot_gram
from sweep.figures.horizon import plot_horizon
from sweep.figures.loss import plot_loss
from sweep.figures.movement import plot_movement, plot_training
from sweep.figures.phase import plot_phase
from sweep.figures.predictor import plot_predictor
from sweep.figures.proof import plot_proof
from sweep.figures.rare import plot_rare
from sweep.figures.rate import plot_rate
from sweep.figures.replays import check_replays, seeds_with, spare_cycles
from sweep.figures.report import Exhibit, render_report
from sweep.figures.scaling import plot_comparable, plot_scaling
from sweep.figures.style import MOST_OVERLAID
from sweep.figures.threshold import plot_threshold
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
        "threshold": partial(plot_threshold, rate=rate),
        "phase": partial(plot_phase, rate=rate),
        "horizon": plot_horizon,
        "loss": plot_loss,
        "rate": plot_rate,
        "anatomy": plot_anatomy,
        "events": partial(plot_events, rate=rate),
        "gram": plot_gram,
        "movement": plot_movement,
        "training": plot_training,
        "proof": plot_proof,
    }


def comparisons(rate: Rate) -> dict[str, Plot]:
    """The figures that compare datasets."""
    return {
        "scaling-samples": partial(plot_comparable, against="samples", rate=rate),
        "scaling-dim": partial(plot_comparable, against="dim", rate=rate),
        "scaling-eigenvalue": partial(plot_scaling, against="inverse_eigenvalue", rate=rate),
    }


def write_figures(
    store: Store | xr.Dataset,
    out: str | PathLike[str],
    *,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
    replays: int | None = None,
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
    replays
        How many seeds of each width to replay without stopping early, for the figures that show all
        of training. By default, as many as a tenth of the study's cost pays for, and at most 21.
        With 0, nothing is trained. A study with `stop_early = false` needs none.
    force
        Whether to replace files that sweep did not write, or that have been edited since.

    Returns
    -------
    Written
        The paths of the report and the figures, and the reason for each figure left out.
    """
    cube = store if isinstance(store, xr.Dataset) else open_cube(store)
    view_of(cube, rate, confidence, interval)  # refuses bad arguments and an empty cube at once
    check_replays(replays)
    folder = Path(os.path.expanduser(out))
    exhibits, skipped = [], {}
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    with staging(folder, force) as drafts:
        for section, name, draw in _jobs(cube, rate, replays):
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


def _jobs(cube: xr.Dataset, rate: Rate, replays: int | None) -> Iterator[tuple[str, str, Plot]]:
    """Each figure's section of the report, its file name, and the call that draws it."""
    cube = with_axes(cube, ["dataset"])
    families = {name: draws for name, draws in families_of(cube).items() if len(draws) > 1}
    singles, several = shown_singly(cube), cube.sizes["dataset"] > 1
    for name, plot in _across(cube, singles, rate):
        yield "Across the datasets" if several else singles[0], name, plot
    prefixes = file_names([*singles, *families])
    for (family, draws), prefix in zip(families.items(), prefixes[len(singles) :], strict=True):
        part = cube.sel(dataset=draws)
        yield family, f"{prefix}-draws", partial(plot_draws, part, rate=rate)
        if len(draws) > FEW_DRAWS:
            yield family, f"{prefix}-predictor", partial(plot_predictor, part, rate=rate)
    spare = spare_cycles(cube)
    for dataset, prefix in zip(singles, prefixes, strict=False):
        part = cube.sel(dataset=[dataset]) if several else cube
        laws = {"laws": partial(plot_laws, rate=rate)} if has_estimates(part, rate) else {}
        seeds = seeds_with(spare, part) if replays is None and spare else replays
        for name, plot in (laws | dataset_figures(rate)).items():
            if "replays" in signature(plot).parameters:
                plot = partial(plot, replays=seeds)
            elif plot is plot_anatomy and replays == 0:
                plot = _not_replayed
            yield dataset, f"{prefix}-{name}" if several else name, partial(plot, part)


def _not_replayed(cube: xr.Dataset, **options: object) -> Drawing:
    raise Unsupported("It replays a run, and no replays were asked for.")


def _across(cube: xr.Dataset, singles: list[str], rate: Rate) -> Iterator[tuple[str, Plot]]:
    """The figures that take several datasets. Those of a special kind of study need that kind."""
    if options_of(cube).is_fit:
        yield "fitting", partial(plot_fitting, cube)
    groups = np.array_split(singles, math.ceil(len(singles) / MOST_OVERLAID)) if singles else []
    for number, group in enumerate(groups, 1):
        part, suffix = cube.sel(dataset=group.tolist()), f"-{number}" * (len(groups) > 1)
        if len(group) > 1:
            yield f"failure{suffix}", partial(plot_failure, part, rate=rate)
        if has_estimates(part, rate):
            yield f"rare{suffix}", partial(plot_rare, part, rate=rate)
    if len(singles) > FEW_DRAWS:
        yield "predictor", partial(plot_predictor, cube.sel(dataset=singles), rate=rate)
    compared = comparisons(rate) if cube.sizes["dataset"] > 1 else {"scaling": plot_scaling}
    for name, plot in compared.items():
        yield name, partial(plot, cube)
