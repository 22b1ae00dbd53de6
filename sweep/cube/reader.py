"""Opening a store as a cube whose every chunk is checked as it is read."""

import xarray as xr

from sweep.core.deciding.verdict import StopReason
from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.cube.accounting import array_metadata, require_own_arrays
from sweep.cube.additions import with_additions
from sweep.cube.copies import open_copy
from sweep.cube.folders import Folder
from sweep.cube.layout import Layout
from sweep.cube.places import Store, folder_at, local_file
from sweep.cube.roots import NotAStoreError, read_layout
from sweep.cube.snapshot import Snapshot
from sweep.cube.study import Study
from sweep.cube.zarr_view import open_view, with_object_text
from sweep.errors import InputError


def open_cube(store: Store) -> xr.Dataset:
    """Open the cube in a store, which a sweep may still be writing.

    Parameters
    ----------
    store
        The path or ``s3://`` address of a store, or of a copy that xarray saved as Zarr or netCDF.

    Returns
    -------
    xarray.Dataset
        The axes and `verdict` are those of this moment. Other variables are read when they are
        used, and stay right if the store grows meanwhile. Use ``.chunk()`` for Dask arrays.
    """
    if file := local_file(store):
        return open_copy(str(file), zarr=False)
    folder = folder_at(store)
    try:
        return read_cube(folder)
    except NotAStoreError as refusal:
        return open_copy(folder.location, zarr=True, refusal=refusal)


def read_cube(folder: Folder) -> xr.Dataset:
    # A writer updates an array's own metadata last, so what is read first cannot be the newer.
    verdict_metadata = array_metadata(folder, ["verdict"])
    if (layout := read_layout(folder)) is None:
        raise InputError(f"There is no store at {folder}. Check the path, or run a study first.")
    require_own_arrays(folder, layout, verdict_metadata)
    return with_additions(cube_of(folder, layout), folder, layout)


def cube_of(folder: Folder, layout: Layout, without: frozenset[str] = frozenset()) -> xr.Dataset:
    """Sweep's own variables. The chunks with the keys in `without` read as not yet written."""
    cube = with_object_text(open_view(Snapshot(folder, layout, without).read))
    # Read first, the verdicts never announce a run that another variable has not yet got.
    cube.variables["verdict"].load()
    return cube


def possible_plans(run: xr.Dataset) -> list[RunOptions]:
    """The store's plans under which this one run can have been made, the shortest first."""
    plans = sorted(read_study(run).plans, key=lambda plan: plan.max_steps)
    steps = float(run["steps"])
    if run["stop_reason"] == StopReason.STEP_LIMIT:
        return [plan for plan in plans if plan.max_steps == steps] or plans[-1:]
    return [plan for plan in plans if plan.max_steps >= steps] or plans[-1:]


def read_plan(cube: xr.Dataset) -> RunOptions:
    """The store's plan: all the rates it was ever asked for, and the largest `max_steps`."""
    return read_study(cube).plan


def read_setting(cube: xr.Dataset) -> Setting:
    return read_study(cube).setting


def read_study(cube: xr.Dataset) -> Study:
    return Study.from_json(cube.attrs["study"])


def read_problem(cube: xr.Dataset, dataset: str) -> Problem:
    """A dataset's problem, from the training data in the cube."""
    study = read_study(cube)
    if (content := study.datasets.get(dataset)) is None:
        raise InputError(f"The store has no dataset {dataset!r}, only {list(study.datasets)}.")
    data = cube[["x", "y"]].sel(dataset=dataset)
    data = data.isel(sample=slice(content.samples), feature=slice(content.dim))
    return make_problem(data["x"].values, data["y"].values, study.setting)
