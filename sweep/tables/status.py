"""A store's progress, errors and provenance."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from enum import IntEnum
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from sweep.analysis.counting import finished, verdicts_at
from sweep.analysis.inputs import ABSENT
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube import read_manifest
from sweep.cube.draws import large_families, shown_singly
from sweep.cube.selection import AXES, with_axes, with_constants
from sweep.tables.answer import heading
from sweep.tables.formats import paragraph, to_text
from sweep.wording.numbers import counted, listing

MOST_ERRORS = 10


class Status(NamedTuple):
    progress: str
    tables: dict[str, pd.DataFrame]  #: by their titles
    notes: list[list[str]]  #: on errors, on degenerate draws and on the provenance


def status(cube: xr.Dataset) -> str:
    """What `sweep status` prints."""
    progress, tables, notes = status_parts(cube)
    parts = [
        paragraph(progress),
        *(f"{title}\n{to_text(table)}" for title, table in tables.items()),
        *("".join(paragraph(line, indent="  ") for line in lines) for lines in notes),
    ]
    return "\n".join(filter(None, parts))


def status_parts(cube: xr.Dataset) -> Status:
    cube = with_axes(with_constants(cube))
    verdict = verdicts_at(cube, 1)
    done, asked = finished(verdict), int((verdict != ABSENT).sum())
    progress = f"{int(done.sum()):,} of {counted(asked, 'run')} finished."
    if cube.adaptive.any():
        progress += " A search has chosen the seeds, and leaves pending those it does not need."
    reasons = _by_family(_counts(cube.stop_reason.where(done, 0), StopReason), cube)
    unused = [name for name in reasons.columns[1:] if not reasons[name].any()]
    verdicts = "Verdicts" if read_manifest(cube).options.is_fit else "Verdicts at rate 1"
    tables = {
        verdicts: _by_family(verdict_table(cube), cube),
        "Why the runs stopped": reasons.drop(columns=["pending", "error", *unused]),
    }
    notes = [list(lines(cube)) for lines in (_errors, _degenerate_draws, _provenance)]
    return Status(progress, tables, notes)


def verdict_table(cube: xr.Dataset) -> pd.DataFrame:
    """The number of runs with each verdict, for each dataset."""
    return _counts(verdicts_at(cube, 1), Verdict)


def _counts(codes: xr.DataArray, flags: type[IntEnum]) -> pd.DataFrame:
    rest = [dim for dim in codes.dims if dim != "dataset"]
    counts = {flag.name.lower(): (codes == flag).sum(rest).values for flag in flags}
    return pd.DataFrame({"dataset": codes.dataset.values.tolist(), **counts})


def _by_family(counts: pd.DataFrame, cube: xr.Dataset) -> pd.DataFrame:
    """The counts, with one row for all draws of a large family."""
    family_of = {draw: name for name, draws in large_families(cube).items() for draw in draws}
    names = [family_of.get(name, name) for name in counts.dataset]
    return counts.assign(dataset=names).groupby("dataset", sort=False, as_index=False).sum()


def _degenerate_draws(cube: xr.Dataset) -> Iterator[str]:
    for name in cube.dataset.values[cube.redraw.values == 1]:
        runs = cube[["verdict", "stop_reason", "error"]].sel(dataset=name)
        done = finished(runs.verdict)
        degenerate = done & (runs.stop_reason == StopReason.DEGENERATE)
        if count := int(degenerate.any(["width", "eta"]).sum()):
            first = runs.error[tuple(np.argwhere(degenerate.values)[0])]
            draws = int(done.any(["width", "eta"]).sum())
            yield (
                f"Degenerate draws of {name}, whose runs are undecided: {count:,} of {draws:,}. "
                f"At seed {first.seed.item()}: {first.item()}"
            )


def _errors(cube: xr.Dataset) -> Iterator[str]:
    runs = np.argwhere(cube.verdict.values == Verdict.ERROR)
    if len(runs):
        yield f"{counted(len(runs), 'run')} ended in an error. Run the study again to retry."
    for position in runs[:MOST_ERRORS]:
        run = cube.error[tuple(position)]
        where = ", ".join(f"{axis} {run[axis].item()}" for axis in cube.verdict.dims)
        yield f"* {where}: {run.item()}"
    if len(runs) > MOST_ERRORS:
        yield "* `sweep export` has the messages of the others."


def _provenance(cube: xr.Dataset) -> Iterator[str]:
    study = read_manifest(cube)
    for family, draws in large_families(cube).items():
        data = study.datasets[draws[0]]
        title = heading(family, data.samples, data.dim, len(draws))
        yield (
            f"Family {title}, hash {data.family_hash[:12]}. "
            f"Preprocessing of {draws[0]}: {data.preprocessing or 'none'}."
        )
    for name in shown_singly(cube):
        data = study.datasets[name]
        title = heading(name, data.samples, data.dim, redrawn=bool(data.recipe))
        yield (
            f"Dataset {title}, hash {data.hash[:12]}. "
            f"Preprocessing: {data.preprocessing or 'none'}."
        )
    for axis in AXES[1:]:
        yield f"{axis.capitalize()}: {listing(cube[axis].values.tolist())}"
    train = {"eta_unit": study.eta_unit, **asdict(study.options)}
    train = {key: value for key, value in train.items() if value is not None}
    for title, table in (("Train", train), ("Network", asdict(study.setting))):
        yield f"{title}: " + ", ".join(f"{key} = {json.dumps(table[key])}" for key in table)
    versions = json.loads(cube.attrs["versions"]) | {"store format": cube.attrs["format_version"]}
    yield "Versions: " + ", ".join(f"{name}\xa0{version}" for name, version in versions.items())
