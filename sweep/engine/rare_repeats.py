"""The workload of splitting: the repeats that are due, their batches, and storing their results."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.core.arrays import Integers
from sweep.core.model.problem import Problem
from sweep.cube import Writer
from sweep.cube.variables import ESTIMATES, TEXT
from sweep.engine.batch import Results
from sweep.engine.events import CellEstimate, Estimates
from sweep.engine.loading import LoadedSpec
from sweep.engine.rare_batch import RareBatch, Task
from sweep.engine.workload import Shipment
from sweep.errors import InputError
from sweep.splitting.estimate import LOOKS, Estimate, Precision
from sweep.splitting.networks import Networks, options_at
from sweep.splitting.pilot import PilotResult
from sweep.splitting.record import Record
from sweep.splitting.repeats import Repeat
from sweep.splitting.schedule import Splitting, resumed, within_budget
from sweep.splitting.status import Status
from sweep.wording.numbers import label


class _Labels(NamedTuple):
    dataset: str
    width: int
    eta: float


def stored_records(writer: Writer, rate: float) -> dict[int, Record]:
    """The records of the spec's cells, by their flat index. Those of another rate are refused."""
    texts = writer.read("rare_record").ravel()
    records = {cell: Record.from_json(text) for cell, text in enumerate(texts) if text}
    if others := {record.rate for record in records.values()} - {rate}:
        raise InputError(
            f"The store holds estimates at rate {label(min(others))}, and a cell has room for one. "
            f"Ask for that rate, or use another store for rate {label(rate)}."
        )
    return records


class RareRepeats:
    """The `Workload` of the cells that their plain seeds do not settle.

    The last axis of `shape` has a place for the pilot, and one for each repeat.
    """

    def __init__(
        self,
        study: LoadedSpec,
        writer: Writer,
        plain: xr.Dataset,
        rate: float,
        precision: Precision,
    ) -> None:
        """`plain` is the `failure_probability` of the spec's cells, in the spec's order."""
        self._study, self._writer, self._rate = study, writer, rate
        self.shape = (*plain.runs.shape, 1 + LOOKS[-1])
        self.errors = 0
        self._plain_runs = plain.runs.values.ravel()
        self._claimed: set[int] = set()
        self.cells: dict[int, Splitting] = {}
        records, options = stored_records(writer, rate), study.spec.options
        bounds = (plain[name].values.ravel().tolist() for name in ("estimate", "lower", "upper"))
        for cell, (estimate, lower, upper) in enumerate(zip(*bounds, strict=True)):
            if cell not in records and precision.reached(lower, upper):
                self._write(cell, Estimate(Status.PLAIN, estimate, lower, upper))
                continue
            fresh = Record(rate, options.max_steps, seed=study.spec.grid.seeds[0])
            self.cells[cell] = resumed(records.get(cell), fresh, self._target(cell), precision)
            self._save(cell)

    def claim(self, budget: int | None) -> Integers:
        """The pilots and repeats that are due, and were not claimed before."""
        cells = list(self.cells.values())
        allowed = set(cells if budget is None else within_budget(cells, budget))
        due = {
            cell * self.shape[-1] + number
            for cell, splitting in self.cells.items()
            if splitting in allowed
            for number in splitting.due
        }
        due -= self._claimed
        self._claimed |= due
        return np.array(sorted(due), np.int64)

    def prepare(self, runs: Integers) -> Shipment:
        places = [divmod(run, self.shape[-1]) for run in runs.tolist()]
        problem = self._study.problems[self._labels(places[0][0]).dataset]
        return Shipment(runs, problem, RareBatch([self._task(*place) for place in places]))

    def record(self, runs: Integers, results: Results[list[PilotResult | Repeat]]) -> None:
        values = iter(results.output)
        for place, run in enumerate(runs.tolist()):
            cell, number = divmod(run, self.shape[-1])
            if place in results.errors:
                # To leave the repeat out would bias the estimate, so its cell ends here.
                self.cells[cell].record.error = results.errors[place]
                self.errors += 1
            else:
                self.cells[cell].add(number, next(values))
        for cell in set((runs // self.shape[-1]).tolist()):
            self._save(cell)

    def estimates(self) -> Estimates:
        rows = ((self._labels(cell), each.estimate) for cell, each in self.cells.items())
        return Estimates(
            [
                CellEstimate(*labels, found.lower, found.upper, found.status.name.lower())
                for labels, found in rows
            ]
        )

    def _labels(self, cell: int) -> _Labels:
        dataset, width, eta = np.unravel_index(cell, self.shape[:-1])
        grid = self._study.spec.grid
        return _Labels(list(self._study.problems)[dataset], grid.width[width], grid.eta[eta])

    def _target(self, cell: int) -> Networks:
        dataset, width, _ = self._labels(cell)
        problem = self._study.problems[dataset]
        assert isinstance(problem, Problem)
        eta = float(self._study.etas(problem)[cell % self.shape[2]])
        return Networks(problem, width, eta, self._study.spec.options)

    def _task(self, cell: int, number: int) -> Task:
        splitting, target = self.cells[cell], self._target(cell)
        record = splitting.record
        return Task(
            width=target.width,
            eta=target.eta,
            options=options_at(target.options, record.rate, record.max_steps),
            seed=record.seed,
            epsilon=splitting.precision.epsilon,
            plan=record.plan,
            number=number,
            most_runs=record.plan.runs if record.plan else splitting.most_runs(0),
        )

    def _save(self, cell: int) -> None:
        splitting = self.cells[cell]
        # Until a new pilot has ended, the store keeps the estimate that it is to replace.
        if splitting.record.plan or splitting.record.error:
            self._write(cell, splitting.estimate, splitting)

    def _write(self, cell: int, found: Estimate, splitting: Splitting | None = None) -> None:
        values: dict[str, ArrayLike] = {
            "rare_estimate": [found.estimate],
            "rare_lower": [found.lower],
            "rare_upper": [found.upper],
            "rare_runs": [self._plain_runs[cell] + (splitting.runs if splitting else 0)],
            "rare_rate": [self._rate],
            "rare_starts": [len(splitting.record.kept_starts()) if splitting else 0],
            "rare_record": np.array([splitting.record.to_json() if splitting else ""], TEXT),
            "rare_status": [found.status],
        }
        self._writer.write(ESTIMATES, self._labels(cell), values)
