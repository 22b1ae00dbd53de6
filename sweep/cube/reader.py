"""Opening a store as a cube whose every chunk is checked as it is read."""

import asyncio
from typing import Any

import xarray as xr
from zarr.abc.buffer import Buffer
from zarr.buffer import cpu
from zarr.storage import MemoryStore

from sweep.core.model.problem import Problem, make_problem
from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.cube.arrays import Chunk
from sweep.cube.chunks import DamageError, read_chunks, translate
from sweep.cube.folders import ROOT, Folder
from sweep.cube.layout import Layout, parse_layout, read_layout, read_root
from sweep.cube.places import Store, folder_at
from sweep.cube.study import Study
from sweep.errors import InputError, SweepError


def open_cube(store: Store) -> xr.Dataset:
    """The cube in a store, which a sweep may still be writing.

    The axes and `verdict` are those of this moment. Other variables are read when they are used,
    and stay right if the store grows meanwhile. Use `.chunk()` for Dask arrays.
    """
    return read_cube(folder_at(store))


def read_cube(folder: Folder) -> xr.Dataset:
    if (layout := read_layout(folder)) is None:
        raise InputError(f"There is no store at {folder}. Check the path, or run a study first.")
    cube = xr.open_zarr(CheckedStore(folder, layout), chunks=None, consolidated=True, zarr_format=3)
    # Read first, the verdicts never announce a run that another variable has not yet got.
    cube.variables["verdict"].load()
    return cube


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


class CheckedStore(MemoryStore):
    """Serves Zarr the layout of one moment, out of whichever layout the store has by now."""

    def __init__(self, folder: Folder, layout: Layout) -> None:
        super().__init__(read_only=True)
        self._folder, self._opened = folder, layout
        self._current = layout.root, layout

    def __eq__(self, other: object) -> bool:
        return self is other

    async def get(self, key: str, *args: Any, **kwargs: Any) -> Buffer | None:
        return await asyncio.to_thread(self.get_sync, key)

    def get_sync(self, key: str, **kwargs: Any) -> Buffer | None:
        name, _, indices = key.partition("/")
        data = self._opened.root if key == ROOT else None
        if name in self._opened.arrays:
            data = self._chunk(name, tuple(map(int, indices.removeprefix("c.").split("."))))
        return None if data is None else cpu.Buffer.from_bytes(data)

    def _chunk(self, name: str, chunk: Chunk) -> bytes | None:
        """What was read counts only if the layout was still the store's afterwards."""
        array, layout = self._opened.arrays[name], self._current[1]
        while True:
            try:
                if layout.arrays[name] == array:
                    (data,) = read_chunks(self._folder, layout, [array], chunk)
                else:
                    data = array.encode(translate(self._folder, layout, self._opened, name, chunk))
            except (DamageError, RuntimeError):  # Zstd's answer to a chunk of a later generation.
                if (latest := self._latest()) is layout:
                    raise
            else:
                if (latest := self._latest()) is layout:
                    return data
            layout = latest

    def _latest(self) -> Layout:
        known, layout = self._current
        if self._folder.read([ROOT]) == [known] or (root := read_root(self._folder)) == known:
            return layout
        if root is None or not (latest := parse_layout(root, self._folder)):
            raise self._replaced()
        if not latest.study.covers(self._opened.study):
            raise self._replaced()
        self._current = root, latest
        return latest

    def _replaced(self) -> SweepError:
        return SweepError(
            f"{self._folder} was deleted or replaced since it was opened. Open it again."
        )
