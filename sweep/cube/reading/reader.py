"""Opening a store as a cube whose every chunk is checked as it is read."""

from functools import lru_cache

import xarray as xr

from sweep.core.arrays import Floats
from sweep.core.deciding.verdict import StopReason
from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.cube.additions import with_additions
from sweep.cube.format.accounting import array_metadata, require_own_arrays
from sweep.cube.format.layout import Layout
from sweep.cube.format.roots import NotAStoreError, read_layout
from sweep.cube.format.zarr_view import open_view, with_object_text
from sweep.cube.manifest import Manifest
from sweep.cube.reading.checked_files import CheckedFiles
from sweep.cube.reading.chunked_array import read_directly
from sweep.cube.reading.copies import open_copy
from sweep.cube.storage.folder import Folder
from sweep.cube.storage.places import Store, folder_at, local_file
from sweep.cube.variables import RUNS
from sweep.datasets import Redrawn, Shared, TrainingData, problem_at
from sweep.errors import InputError
from sweep.wording.numbers import listing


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
    read = CheckedFiles(folder, layout, without).read
    cube = with_object_text(open_view(read))
    if not folder.is_remote:  # Over a network Zarr is faster, as it asks for many chunks at once.
        runs = {name: array for name, array in layout.arrays.items() if array.variable in RUNS}
        cube.update({name: read_directly(cube.variables[name], runs[name], read) for name in runs})
    # A verdict is written last. If it is read first, each finished run has all its values.
    cube.variables["verdict"].load()
    return cube


def possible_options(run: xr.Dataset) -> list[RunOptions]:
    """The options under which this one run may have been made, the lowest `max_steps` first."""
    all_options = sorted(read_manifest(run).all_options, key=lambda options: options.max_steps)
    if "steps" not in run:
        return all_options
    steps = float(run["steps"])
    if run.get("stop_reason") == StopReason.STEP_LIMIT:
        return [options for options in all_options if options.max_steps == steps] or all_options[
            -1:
        ]
    return [options for options in all_options if options.max_steps >= steps] or all_options[-1:]


def read_options(cube: xr.Dataset) -> RunOptions:
    """All the rates that the store was ever asked for, and the largest `max_steps`."""
    return read_manifest(cube).options


def read_setting(cube: xr.Dataset) -> Setting:
    return read_manifest(cube).setting


def read_manifest(cube: xr.Dataset) -> Manifest:
    return _parsed(cube.attrs["study"])


#: With a thousand datasets, parsing it again for each of them would take seconds.
_parsed = lru_cache(maxsize=2)(Manifest.from_json)


def read_problem(cube: xr.Dataset, dataset: str, seed: int | None = None) -> Problem:
    """A dataset's problem, from the training data in the cube. A redrawn one needs the `seed`."""
    shared = read_shared(cube, dataset)
    if isinstance(shared, Redrawn) and seed is None:
        raise InputError(f"Each seed of the dataset {dataset!r} has its own data. Say which seed.")
    return problem_at(shared, seed or 0)


def read_shared(cube: xr.Dataset, dataset: str) -> Shared:
    """What all runs on a dataset share: its problem, or the way in which each draws its own."""
    manifest = read_manifest(cube)
    if (entry := manifest.datasets.get(dataset)) is None:
        names = listing([repr(name) for name in manifest.datasets])
        raise InputError(f"The store has no dataset {dataset!r}, only {names}.")
    data = cube[["x", "y"]].sel(dataset=dataset)
    data = data.isel(sample=slice(entry.stored_rows), feature=slice(entry.dim))
    return restored(manifest, dataset, data["x"].values, data["y"].values)


def restored(manifest: Manifest, dataset: str, x: Floats, y: Floats) -> Shared:
    """`read_shared`, from the dataset's part of `x` and `y` without the padding."""
    entry = manifest.datasets[dataset]
    if not entry.recipe:
        return make_problem(x, y, manifest.setting)
    pool = None if entry.rows is None else TrainingData(dataset, x, y, entry.rows)
    return Redrawn.from_recipe(dataset, entry.recipe, manifest.setting, pool)
