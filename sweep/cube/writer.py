"""The store's one writer: it knows what is missing, and buffers results for a moment."""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.core.problem import Problem
from sweep.core.verdict import StopReason, Verdict
from sweep.cube.chunks import gather
from sweep.cube.flush import Results, write_results
from sweep.cube.folders import Folder
from sweep.cube.growth import prepare
from sweep.cube.layout import Layout, read_layout
from sweep.cube.missing import Missing, Survey, joined
from sweep.cube.places import Store, folder_at
from sweep.cube.reader import read_cube
from sweep.cube.study import Content, Study
from sweep.cube.variables import CELL, EVENTS, RUNS, TEXT, Variable
from sweep.errors import SweepError

if TYPE_CHECKING:  # Readers import this module too, and need neither pydantic nor a spec.
    from sweep.datasets import Dataset
    from sweep.spec import Spec

#: A result waits in the buffer for this long at most, or until so many bytes are waiting.
FLUSH_SECONDS = 2.0
FLUSH_BYTES = 64 * 2**20
#: What Python spends on each array of a batch, besides its values.
ARRAY_BYTES = 160


class Writer:
    """Takes results by their labels, in any order. The arrays are kept, not copied."""

    def __init__(self, folder: Folder, layout: Layout, asked: Study, missing: Missing) -> None:
        self.missing = missing
        self.plan = layout.study.plan
        self.epsilon = layout.study.epsilon
        self._folder, self._layout, self._asked = folder, layout, asked
        self._buffer: list[tuple[tuple[Variable, ...], Results]] = []
        self._bytes = 0
        self._timer: threading.Timer | None = None
        self._turn = threading.RLock()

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
        labels = [dataset, np.reshape(width, (-1, 1)), np.reshape(seeds, (-1, 1)), self.epsilon]
        self.write(EVENTS, labels, {variable.name: column for variable, column in values})

    def write(
        self,
        group: tuple[Variable, ...],
        labels: Sequence[ArrayLike],
        values: Mapping[str, ArrayLike],
    ) -> None:
        """Buffer the values of the cells that the labels broadcast to."""
        seal, study = group[-1], self._layout.study
        positions = [study.find(*axis) for axis in zip(seal.dims, labels, strict=True)]
        cells = np.array(np.broadcast_arrays(*positions)).reshape(len(labels), -1)
        if (cells < 0).any():
            raise ValueError(f"The store has no cell at {labels}.")
        arrays = {name: np.asarray(column) for name, column in values.items()}
        for name, column in arrays.items():
            if column.shape != (shape := (cells.shape[1], *self._layout.arrays[name].shape[4:])):
                raise ValueError(f"{name} must have shape {shape}, not {column.shape}.")
        if not cells.size:
            return
        with self._turn:
            self._buffer.append((group, Results(cells, arrays)))
            self._bytes += sum(column.nbytes + ARRAY_BYTES for column in (cells, *arrays.values()))
            if self._timer is None:
                self._timer = threading.Timer(FLUSH_SECONDS, self._flush_quietly)
                self._timer.daemon = True
                self._timer.start()
            if self._bytes > FLUSH_BYTES or self._timer.finished.is_set():
                self.flush()

    def _flush_quietly(self) -> None:
        """After a failure the results stay buffered. The next write tries again, and raises."""
        with suppress(SweepError):
            self.flush()

    def flush(self) -> None:
        """Write all that is buffered."""
        with self._turn:
            if self._timer:
                self._timer.cancel()
            for group in (EVENTS, RUNS):
                if batches := [batch for kind, batch in self._buffer if kind is group]:
                    write_results(self._folder, self._layout, group, batches)
            self._buffer, self._bytes, self._timer = [], 0, None

    def read(self, name: str) -> np.ndarray:
        """A variable with one value a run, over the spec's own grid."""
        with self._turn:
            self.flush()
            return gather(self._folder, self._layout, name, [self._asked.axes[dim] for dim in CELL])

    def cube(self) -> xr.Dataset:
        self.flush()
        return read_cube(self._folder)


def open_writer(
    store: Store | None,
    spec: "Spec",
    datasets: Sequence["Dataset"],
    problems: Mapping[str, Problem],
    *,
    adaptive: bool = False,
) -> AbstractContextManager[Writer]:
    """Lock the store, and create, mend or grow it to hold the spec. None is a store in memory."""
    asked = _study_of(spec, datasets, adaptive)
    return writing(folder_at(store), asked, spec.model_dump_json(), problems)


@contextmanager
def writing(
    folder: Folder, asked: Study, spec: str, problems: Mapping[str, Problem]
) -> Iterator[Writer]:
    joined(folder, read_layout(folder), asked)  # Refuse before even the lock is written.
    with folder.lock():
        found = Survey(folder, read_layout(folder), asked)
        writer = Writer(folder, prepare(found, spec, problems), asked, found.missing)
        try:
            yield writer
        finally:
            writer.flush()


def survey(store: Store | None, spec: "Spec", datasets: Sequence["Dataset"]) -> Missing:
    """What a writer would find missing, or refuse. Takes no lock and writes nothing."""
    folder = folder_at(store)
    return Survey(folder, read_layout(folder), _study_of(spec, datasets, False)).missing


def _study_of(spec: "Spec", datasets: Sequence["Dataset"], adaptive: bool) -> Study:
    return Study(
        datasets={
            data.name: Content(data.content_hash, len(data.x), data.x.shape[1], data.preprocessing)
            for data in datasets
        },
        width=np.array(spec.grid.width, np.int64),
        eta=np.array(spec.grid.eta, float),
        seed=np.fromiter(spec.grid.seeds, np.int64, len(spec.grid.seeds)),
        epsilon=np.array(spec.grid.epsilon, float),
        plans=(spec.plan,),
        setting=spec.setting,
        eta_unit=spec.train.eta_unit,
        adaptive=adaptive,
    )
