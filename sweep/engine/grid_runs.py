"""The workload of a grid: which runs are missing, their batches, and storing their results."""

import logging

import numpy as np

from sweep.core.arrays import Booleans, Integers
from sweep.cube import Writer
from sweep.datasets import Redrawn
from sweep.engine.batch import Results
from sweep.engine.grid_batch import GridBatch, GridOutput
from sweep.engine.loading import LoadedSpec
from sweep.engine.workload import Shipment

logger = logging.getLogger("sweep")


class GridRuns:
    """The `Workload` of a spec's grid, whose results go to a store.

    The events of a start are computed along with the first of its missing runs. A start may also
    lack its events alone, as when the spec gains an ε. For those, `shape` has one more place on the
    η axis than the grid has, whose runs compute the events and do not train.
    """

    def __init__(self, study: LoadedSpec, writer: Writer) -> None:
        self.study, self._writer = study, writer
        grid, missing = study.spec.grid, writer.missing
        self._names = list(study.problems)
        self._widths, self._seeds = np.array(grid.width), np.array(grid.seeds)
        self._eta_labels = np.array(grid.eta)
        self._etas = [
            np.append(grid.eta if isinstance(shared, Redrawn) else study.etas(shared), 0.0)
            for shared in study.problems.values()
        ]
        self._unclaimed = np.concatenate([missing.runs, missing.events[:, :, None]], axis=2)
        self._with_events = np.zeros_like(self._unclaimed)
        self.shape = self._unclaimed.shape
        self.errors = 0

    def claim(self, wanted: Booleans, events: bool = True) -> Integers:
        """Those of the wanted runs that are missing, and were not claimed before."""
        starts = wanted.any(axis=2, keepdims=True) & events
        due = self._unclaimed & np.concatenate([wanted, starts], axis=2)
        self._unclaimed &= ~due
        # If a start's events are due, they go with the first of its due runs along the η axis. The
        # run in the extra place is needed only if it is that first one.
        first = due & due[:, :, -1:]
        first[:, :, 1:] &= ~np.logical_or.accumulate(due, axis=2)[:, :, :-1]
        self._with_events |= first
        due[:, :, -1] = first[:, :, -1]
        return np.flatnonzero(due)

    def prepare(self, runs: Integers) -> Shipment:
        """Runs that share a start or a draw go side by side, so that the worker makes it once."""
        datasets, widths, etas, seeds = np.unravel_index(runs, self.shape)
        shared = self.study.problems[self._names[datasets[0]]]
        redrawn = isinstance(shared, Redrawn)
        order = np.lexsort([widths, seeds] if redrawn else [seeds, widths])
        batch = GridBatch(
            widths=self._widths[widths[order]],
            etas=self._etas[datasets[0]][etas[order]],
            etas_are_relative=redrawn and self.study.spec.train.eta_unit == "stability",
            seeds=self._seeds[seeds[order]],
            trains=self._trains(runs[order]),
            with_events=self._with_events.flat[runs[order]],
            epsilon=np.asarray(self._writer.epsilon),
            options=self._writer.options,
        )
        return Shipment(runs[order], shared, batch)

    def record(self, runs: Integers, results: Results[GridOutput]) -> None:
        outcomes, events = results.output
        sound = np.delete(runs, list(results.errors))
        trained = sound[self._trains(sound)]
        if len(trained):
            self._write_runs(trained, outcomes)
        if len(with_events := sound[self._with_events.flat[sound]]):
            dataset, widths, _, seeds = np.unravel_index(with_events, self.shape)
            self._writer.write_events(
                self._names[dataset[0]], self._widths[widths], self._seeds[seeds], events
            )
        for place, message in results.errors.items():
            self._write_error(runs[place : place + 1], message)

    def _write_runs(self, runs: Integers, outcomes: dict[str, np.ndarray]) -> None:
        self._writer.write_runs(*self._labels(runs), outcomes)

    def _write_error(self, run: Integers, message: str) -> None:
        if not self.errors:
            logger.warning(f"A run ended in an error, and the others go on. {message}")
        self.errors += 1
        if self._trains(run).all():
            self._writer.write_errors(*self._labels(run), message)

    def _trains(self, runs: Integers) -> Booleans:
        return np.unravel_index(runs, self.shape)[2] < len(self._eta_labels)

    def _labels(self, runs: Integers) -> tuple[str, Integers, np.ndarray, Integers]:
        datasets, widths, etas, seeds = np.unravel_index(runs, self.shape)
        name = self._names[datasets[0]]
        return name, self._widths[widths], self._eta_labels[etas], self._seeds[seeds]
