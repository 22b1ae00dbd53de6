"""The store's one writer: it knows what is missing, and takes results by their labels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.core.fingerprints import stream_digest
from sweep.cube.format.chunks import gather
from sweep.cube.format.roots import read_layout
from sweep.cube.manifest import DatasetEntry, Manifest
from sweep.cube.provenance import installed_versions, joined_versions, require_same_starts
from sweep.cube.reading.reader import cube_of, read_cube, read_manifest, read_shared
from sweep.cube.storage.folder import ROOT, SPARE_ROOT, Folder
from sweep.cube.storage.places import Store, folder_at
from sweep.cube.variables import EVENTS, RUNS, TEXT, VARIABLES, Variable
from sweep.cube.writing.blocks import Rows
from sweep.cube.writing.buffer import Buffer
from sweep.cube.writing.growth import prepare
from sweep.cube.writing.missing import Missing, Survey, joined
from sweep.datasets import Dataset, Shared
from sweep.errors import SweepError

if TYPE_CHECKING:  # Readers import this module too, and need neither pydantic nor a spec.
    from sweep.spec import Spec


class Writer:
    """Takes results in any order. It keeps their arrays without copying, so do not change them.

    `missing` is the work that was left when it opened, and `options` are those to do it under.
    """

    def __init__(self, buffer: Buffer, found: Survey) -> None:
        self.missing = found.missing
        self.options = found.options
        self.epsilon = found.manifest.epsilon
        self._buffer, self._asked = buffer, found.asked
        self._folder, self._layout = buffer.folder, buffer.layout

    def write_runs(
        self,
        dataset: str,
        width: ArrayLike,
        eta: ArrayLike,
        seeds: ArrayLike,
        values: Mapping[str, ArrayLike],
    ) -> None:
        """Store n runs: `seeds` is (n,), `width` and `eta` are () or (n,), and values (n, ...)."""
        self.write(RUNS, [dataset, width, eta, seeds], values)

    def write_errors(
        self, dataset: str, width: ArrayLike, eta: ArrayLike, seeds: ArrayLike, message: str
    ) -> None:
        count = np.size(seeds)
        values = {
            "verdict": np.full(count, Verdict.ERROR),
            "stop_reason": np.full(count, StopReason.ERROR),
            "error": np.full(count, message, TEXT),
        }
        self.write_runs(dataset, width, eta, seeds, values)

    def write_events(
        self, dataset: str, width: ArrayLike, seeds: ArrayLike, events: ArrayLike
    ) -> None:
        """Store the events of n starts, as (n, len(self.epsilon), 6)."""
        columns = np.reshape(events, (-1, len(EVENTS) - 1)).T
        values = zip(EVENTS, [*columns, np.ones(columns.shape[1], bool)], strict=True)
        labels = (dataset, np.reshape(width, (-1, 1)), np.reshape(seeds, (-1, 1)), self.epsilon)
        self.write(EVENTS, labels, {variable.name: column for variable, column in values})

    def write(
        self,
        group: tuple[Variable, ...],
        labels: Sequence[ArrayLike],
        values: Mapping[str, ArrayLike],
    ) -> None:
        """Buffer the values of the runs, starts or cells that the labels broadcast to."""
        seal, manifest = group[-1], self._layout.manifest
        on_axes = [manifest.find(*axis) for axis in zip(seal.dims, labels, strict=True)]
        positions = np.array(np.broadcast_arrays(*on_axes)).reshape(len(labels), -1)
        if (positions < 0).any():
            raise ValueError(f"The store has no run at {labels}.")
        arrays = {name: np.asarray(column) for name, column in values.items()}
        curves = {"step": self.options.loss_steps.shape, "probe": self.options.probe_steps.shape}
        for name, column in arrays.items():
            shape = (positions.shape[1], *curves.get(VARIABLES[name].dims[-1], ()))
            if column.shape != shape:
                raise ValueError(f"{name} must have shape {shape}, not {column.shape}.")
        if positions.size:
            self._buffer.add(Rows(group, positions, arrays))

    def flush(self) -> None:
        """Write all that is buffered now, without waiting for the timer."""
        self._buffer.flush()

    def read(self, name: str) -> np.ndarray:
        """A variable with one value a run or a cell, over the spec's own grid."""
        self.flush()
        labels = [self._asked.axes[dim] for dim in VARIABLES[name].dims]
        return gather(self._folder, self._layout, name, labels)

    def cube(self) -> xr.Dataset:
        self.flush()
        cube = read_cube(self._folder)
        if not read_manifest(cube).covers(self._layout.manifest):
            raise self._folder.lost()
        return cube


def open_writer(
    store: Store | None,
    spec: "Spec",
    datasets: Sequence[Dataset],
    problems: Mapping[str, Shared],
    *,
    adaptive: bool = False,
) -> AbstractContextManager[Writer]:
    """Lock the store, and create, mend or grow it to hold the spec.

    Parameters
    ----------
    store
        A path or an ``s3://`` address, or None for a store in memory.
    spec
        The study whose runs are to be stored.
    datasets, problems
        The spec's training data, and the problem of each by its name.
    adaptive
        Whether a search will choose the seeds. That marks the store for good.
    """
    asked = manifest_of(spec, datasets, adaptive)
    # A store may be published, and the cluster's account and job script are not for that.
    return writing(folder_at(store), asked, spec.model_dump_json(exclude={"cluster"}), problems)


@contextmanager
def writing(
    folder: Folder, asked: Manifest, spec: str, problems: Mapping[str, Shared]
) -> Iterator[Writer]:
    joined(folder, read_layout(folder), asked)  # Refuse before even the lock is written.
    with folder.lock():
        found = _survey_to_resume(folder, asked, problems)
        with writer_after(found, spec, [], problems) as writer:
            yield writer


@contextmanager
def writer_after(
    found: Survey, spec: str, versions: list[dict[str, str]], problems: Mapping[str, Shared]
) -> Iterator[Writer]:
    """Prepare a store that is locked and surveyed. `versions` are those of stores merged in."""
    earlier = [found.old.versions] if found.old else []
    all_versions = joined_versions([*earlier, *versions, installed_versions()])
    with closing(Buffer(found.folder, prepare(found, spec, all_versions, problems))) as buffer:
        yield Writer(buffer, found)


def survey(store: Store | None, spec: "Spec", datasets: Sequence[Dataset]) -> Missing:
    """What a writer would find missing, or refuse. Takes no lock and writes nothing."""
    folder, asked = folder_at(store), manifest_of(spec, datasets, False)
    while True:
        roots = folder.read([ROOT, SPARE_ROOT])
        try:
            return _survey_to_resume(folder, asked, {}).missing
        except SweepError:
            if folder.read([ROOT, SPARE_ROOT]) == roots:  # Otherwise a writer was growing it.
                raise


def _survey_to_resume(folder: Folder, asked: Manifest, problems: Mapping[str, Shared]) -> Survey:
    found = Survey(folder, read_layout(folder), asked)
    if found.old and found.old.manifest.stream is None:
        cube = cube_of(folder, found.old, without=found.damaged_keys)
        require_same_starts(
            cube, folder, lambda name: problems.get(name) or read_shared(cube, name)
        )
    return found


def manifest_of(spec: "Spec", datasets: Sequence[Dataset], adaptive: bool) -> Manifest:
    return Manifest(
        datasets={data.name: DatasetEntry.of(data) for data in datasets},
        width=np.array(spec.grid.width, np.int64),
        eta=np.array(spec.grid.eta, float),
        seed=np.fromiter(spec.grid.seeds, np.int64, len(spec.grid.seeds)),
        epsilon=np.array(spec.grid.epsilon, float),
        all_options=(spec.options,),
        setting=spec.setting,
        eta_unit=spec.train.eta_unit,
        adaptive=adaptive,
        stream=stream_digest(),
    )
