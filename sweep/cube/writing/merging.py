"""Joining stores of one study."""

import itertools
import json
import os
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import replace
from functools import reduce

import numpy as np
import xarray as xr

from sweep.core.arrays import Booleans
from sweep.core.deciding.verdict import has_result
from sweep.core.fingerprints import stream_digest
from sweep.cube.format.chunks import DamageError
from sweep.cube.format.layout import lay_out
from sweep.cube.format.roots import read_layout
from sweep.cube.manifest import Manifest
from sweep.cube.provenance import require_same_starts
from sweep.cube.reading.reader import cube_of, open_cube, read_manifest, read_options, read_shared
from sweep.cube.storage.folder import Folder
from sweep.cube.storage.places import Store, folder_at, is_same_place
from sweep.cube.variables import EVENTS, RUNS, Variable
from sweep.cube.writing.choosing import Source, choose_results, place_of
from sweep.cube.writing.estimates import copy_estimates
from sweep.cube.writing.missing import Survey, undecided
from sweep.cube.writing.writer import Writer, writer_after
from sweep.datasets import Shared
from sweep.errors import InputError


def merge(stores: Iterable[Store], out: Store) -> xr.Dataset:
    """Put the runs of several stores of one study into one store.

    Where several hold a run, the result that decides the most rates is kept, or else the longest.
    If they contradict each other, or are not of one study, nothing is written.

    Parameters
    ----------
    stores
        The paths or ``s3://`` addresses of the stores, or of whole copies saved by xarray.
    out
        The joint store. If it exists, it keeps the runs that it has.

    Returns
    -------
    xarray.Dataset
        The cube in `out`.
    """
    target = folder_at(out)
    names = [stores] if isinstance(stores, str | os.PathLike) else list(stores)
    if not names:
        raise InputError("Name one or more stores to merge.")
    with ExitStack() as held:
        sources = []
        # The lock keeps `out` as it is compared here. A new one is made only once all is well.
        if exists := read_layout(target) is not None:
            held.enter_context(target.lock())
            sources.append(Source(str(target), _sound_part(target)))
            names = [name for name in names if not is_same_place(name, target)]
        sources += [Source(os.fspath(name), _whole_cube(name)) for name in names]
        cubes = [source.cube for source in sources]
        problems = _problems(cubes)
        manifest = _joint_manifest(sources, problems)
        winners = choose_results(manifest, sources)
        if not exists:
            held.enter_context(target.lock())
            if read_layout(target):
                raise target.busy()
        found = Survey(target, read_layout(target), manifest)
        versions = [json.loads(cube.attrs["versions"]) for cube in cubes]
        writer = held.enter_context(writer_after(found, cubes[0].attrs["spec"], versions, problems))
        for number, cube in enumerate(cubes[exists:], exists):
            _copy(writer, cube, RUNS, winners[place_of(manifest, cube)] == number)
            _copy(writer, cube, EVENTS, cube["events_known"].values)
        copy_estimates(writer, cubes)
    return writer.cube()


def _sound_part(folder: Folder) -> xr.Dataset:
    """The store's cube, with the runs of damaged blocks pending, so that others replace them."""
    layout = read_layout(folder)
    assert layout
    return cube_of(folder, layout, without=Survey(folder, layout, layout.manifest).damaged_keys)


def _whole_cube(store: Store) -> xr.Dataset:
    cube = open_cube(store)
    axes = read_manifest(cube).axes
    masked = cube["verdict"].dtype.kind == "f"
    if masked or any(cube[dim].values.tolist() != axis.tolist() for dim, axis in axes.items()):
        raise InputError(f"{store} is a selection saved from a cube. Merge the whole store.")
    return cube


def _problems(cubes: list[xr.Dataset]) -> dict[str, Shared]:
    """Each dataset's problem, from the first cube that holds its training data undamaged."""
    problems: dict[str, Shared] = {}
    damage = {}
    for cube in cubes:
        for name in set(cube["dataset"].values) - set(problems):
            try:
                problems[name] = read_shared(cube, name)
            except DamageError as error:
                damage[name] = error
    for name in damage.keys() - problems.keys():
        raise damage[name]
    return problems


def _joint_manifest(sources: list[Source], problems: dict[str, Shared]) -> Manifest:
    manifests = [read_manifest(source.cube) for source in sources]
    _require_one_study(sources, manifests)
    for number, source in enumerate(sources):
        if manifests[number].stream is None:
            require_same_starts(source.cube, source.name, problems.__getitem__)
            manifests[number] = replace(manifests[number], stream=stream_digest())
    _require_one_study(sources, manifests)
    return reduce(Manifest.union, manifests)


def _require_one_study(sources: list[Source], manifests: list[Manifest]) -> None:
    pairs = itertools.combinations(zip(sources, manifests, strict=True), 2)
    for (first, manifest), (second, other) in pairs:
        if differences := "; ".join(manifest.differences(other)):
            raise InputError(
                f"{first.name} and {second.name} are not of one study: the first has {differences}."
            )


def _copy(writer: Writer, cube: xr.Dataset, group: tuple[Variable, ...], chosen: Booleans) -> None:
    """Copy the chosen runs or starts, a block at a time."""
    dims, options = group[-1].dims, writer.options
    seal = lay_out(read_manifest(cube), None)[group[-1].name]
    source = cube[[each.name for each in group if each.name in cube]].transpose(*dims, ...)
    widened = group is RUNS and read_options(cube) != options
    new_rates = widened and read_options(cube).rates != options.rates
    for region in map(seal.region, seal.all_chunks()):
        if not chosen[region].any():
            continue
        block = source.isel(dict(zip(dims, region, strict=True)))
        if widened:
            block = block.reindex(step=options.loss_steps, probe=options.probe_steps)
        positions = np.nonzero(chosen[region])
        values = {str(name): variable.values[positions] for name, variable in block.items()}
        if new_rates:
            left_open = undecided(values["rate_low"], values["rate_high"], options)
            values["rerun"] = has_result(values["verdict"]) & left_open
        labels = [block[dim].values[index] for dim, index in zip(dims, positions, strict=True)]
        writer.write(group, labels, values)
