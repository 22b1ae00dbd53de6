"""Between run numbers and the cube: which runs are missing, what they are, where results go."""

import logging

import numpy as np

from sweep.core.arrays import Booleans, Integers
from sweep.cube import Writer
from sweep.engine.batch import Batch, Results, code_version
from sweep.engine.study import Study

logger = logging.getLogger("sweep")


class Ledger:
    """A run is a flat index into the spec's (dataset, width, eta, seed) grid.

    A start's events come with the first of its missing runs. The grid has one more η, which
    trains nothing, for the starts that lack only their events.
    """

    def __init__(self, study: Study, writer: Writer) -> None:
        self.study, self._writer = study, writer
        grid, missing = study.spec.grid, writer.missing
        self._names = list(study.problems)
        self._widths, self._seeds = np.array(grid.width), np.array(grid.seeds)
        self._eta_labels = np.array(grid.eta)
        self._etas = [np.append(study.etas(name), np.nan) for name in self._names]
        self._unclaimed = np.concatenate([missing.runs, missing.events[:, :, None]], axis=2)
        self._with_events = np.zeros_like(self._unclaimed)
        self.shape = self._unclaimed.shape
        self.errors = 0

    def claim(self, wanted: Booleans, events: bool = True) -> Integers:
        """Those of the wanted runs that are missing, and were not claimed before."""
        starts = wanted.any(axis=2, keepdims=True) & events
        due = self._unclaimed & np.concatenate([wanted, starts], axis=2)
        self._unclaimed &= ~due
        # Where a start's events are due, its first due η brings them. The extra η is that first
        # one only if nothing is to be trained, and is dropped otherwise.
        first = due & due[:, :, -1:]
        first[:, :, 1:] &= ~np.logical_or.accumulate(due, axis=2)[:, :, :-1]
        self._with_events |= first
        due[:, :, -1] = first[:, :, -1]
        return np.flatnonzero(due)

    def batch(self, runs: Integers, seconds: float) -> tuple[Integers, str, Batch]:
        """The runs, with those of a start side by side; their dataset; and what a worker needs."""
        datasets, widths, etas, seeds = np.unravel_index(runs, self.shape)
        order = np.lexsort([seeds, widths])
        batch = Batch(
            widths=self._widths[widths[order]],
            etas=self._etas[datasets[0]][etas[order]],
            seeds=self._seeds[seeds[order]],
            with_events=self._with_events.flat[runs[order]],
            epsilon=np.asarray(self._writer.epsilon),
            plan=self._writer.plan,
            seconds=seconds,
            code=code_version(),
        )
        return runs[order], self._names[datasets[0]], batch

    def record(self, runs: Integers, results: Results) -> None:
        sound = np.delete(runs, list(results.errors))
        trained = sound[self._trains(sound)]
        if len(trained):
            self._write_runs(trained, results.outcomes)
        if len(with_events := sound[self._with_events.flat[sound]]):
            dataset, widths, _, seeds = np.unravel_index(with_events, self.shape)
            self._writer.write_events(
                self._names[dataset[0]], self._widths[widths], self._seeds[seeds], results.events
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
