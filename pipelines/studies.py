"""The studies: how each is run, and when it is finished."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import xarray as xr

import sweep
from sweep.analysis.inference import Interval
from sweep.cube.selection import asked_by

SPECS = {spec.stem: spec for spec in sorted(Path(__file__).parent.glob("*.toml"))}
#: The study that `sweep.search` runs, and the factor to which it narrows the bracket.
SEARCHED, SEARCH_FACTOR = "cancer-all", 1.5
#: The study that `sweep.rare` runs, and the statuses of a cell that it has finished.
SPLIT, FINISHED_STATUSES = "rare", ["plain", "settled", "below"]


@dataclass(frozen=True, eq=False)
class Study:
    """The runs that a spec asks for, and the kind of interval that is valid for them."""

    name: str
    cube: xr.Dataset
    interval: Interval


def run_study(name: str, folder: Path, workers: int | None) -> None:
    """Compute what the study's store in `folder` lacks."""
    spec, store = SPECS[name], folder / f"{name}.zarr"
    if name == SEARCHED:
        sweep.search(spec, store, workers=workers, factor=SEARCH_FACTOR)
    elif name == SPLIT:
        sweep.rare(spec, store, workers=workers)
    else:
        sweep.run(spec, store, workers=workers)


def open_study(name: str, folder: Path, interval: Interval) -> Study:
    """The study from its store in `folder`. One that is not finished is refused."""
    cube = asked_by(sweep.load_spec(SPECS[name]), sweep.open_cube(folder / f"{name}.zarr"))
    study = Study(name, cube, "anytime" if cube.adaptive else interval)
    if not is_finished(study):
        raise sweep.SweepError(
            f"The study {name} is not finished, or has runs in error. "
            f"Run `python -m pipelines {name}`, and see `sweep status` if that does not help."
        )
    return study


def is_finished(study: Study) -> bool:
    cube = study.cube
    if (cube.verdict == sweep.Verdict.ERROR).any():
        return False
    if study.name == SEARCHED:
        found = sweep.smallest_width(cube)
        return bool((np.isfinite(found.upper) & (found.upper <= SEARCH_FACTOR * found.lower)).all())
    if study.name == SPLIT:
        return bool(sweep.rare_failure(cube).status.isin(FINISHED_STATUSES).all())
    return not (cube.verdict == sweep.Verdict.PENDING).any()
