"""The runs that wait, and how they are cut into batches.

A run's cost differs a thousandfold between cells and cannot be known beforehand. So one run of
each cell goes first. Then come the dearest cells, which leaves short runs for the end, and batches
shrink with the work that remains, so that all workers finish together.
"""

import heapq
import itertools
import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from sweep.core.arrays import Floats, Integers

#: A batch takes a second, or longer on a cluster so large that the driver could not keep up.
BATCH_SECONDS = 1.0
SECONDS_PER_THREAD = 0.02
SHORTEST_SECONDS = 0.05
MOST_RUNS = 4096

#: Runs quicker than this go in the store's order, a strip of seeds of each η in turn.
#: They then share their starts, and few chunks are written twice.
CHEAP_SECONDS = 0.002
STRIP = 256
#: So do slower runs, up to the first of these times, if their whole cell takes at most the second.
#: Thousands of such cells in the order of their cost would have each flush rewrite the whole store.
SMALL_CELL_RUN_SECONDS, SMALL_CELL_SECONDS = 0.1, 4.0


def batch_seconds(threads: int) -> float:
    """How long a batch should take."""
    return max(BATCH_SECONDS, SECONDS_PER_THREAD * threads)


class _Turn(IntEnum):
    """The kinds of cell, in the order in which their runs are handed out."""

    UNTRIED = 0
    DEAR = 1
    CHEAP = 2
    BEING_TIMED = 3


@dataclass(eq=False, slots=True)
class _Cell:
    runs: Integers
    handed_out: int = 0
    seconds: float = 0.0
    timed_runs: float = 0.0
    estimate: float = 0.0  #: from a run under way, for use until one has ended
    ticket: int = -1  #: marks its newest entry in the heap; older entries are skipped

    @property
    def cost(self) -> float:
        return self.seconds / self.timed_runs if self.timed_runs else self.estimate

    @property
    def is_cheap(self) -> bool:
        share = SMALL_CELL_SECONDS / (self.handed_out + len(self.runs))
        return self.cost <= max(CHEAP_SECONDS, min(share, SMALL_CELL_RUN_SECONDS))


class Backlog:
    """Runs that no worker has yet, as flat indices into a (dataset, width, eta, seed) grid."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        _, self._widths, self._etas, self._seeds = shape
        self._cells: dict[int, _Cell] = {}
        self._heap: list[tuple[tuple[float, ...], int, int]] = []
        self._tickets = itertools.count()
        self._runs = self._untimed_runs = 0
        self._seconds = 0.0
        self._guess = math.inf  # The cost of the cell that was last timed for the first time.

    def __len__(self) -> int:
        return self._runs

    def seconds(self) -> float | None:
        """The workers' time that the waiting runs need, or None while most are untimed."""
        timed = self._runs - self._untimed_runs
        if self._untimed_runs > timed:
            return None
        return max(self._seconds, 0) * self._runs / max(timed, 1)

    def add(self, runs: Integers) -> None:
        """Take on these runs, which are in ascending order."""
        while len(runs):
            number = int(runs[0]) // self._seeds
            end = runs.searchsorted((number + 1) * self._seeds)
            part, runs = runs[:end], runs[end:]
            cell = self._cells.setdefault(number, _Cell(part[:0]))
            self._count(cell, -1)
            # Low seeds go first, since analyses count only a cell's unbroken prefix of seeds.
            cell.runs = np.sort(np.concatenate([part, cell.runs])) if len(cell.runs) else part
            self._enter(number, cell)

    def take(self, threads: int) -> Integers:
        """The next batch for a cluster of this many threads: one or more runs on one dataset."""
        share = max(self._seconds / (4 * threads), SHORTEST_SECONDS)
        seconds = min(batch_seconds(threads), share)
        room = min(math.ceil(self._runs / (2 * threads)), MOST_RUNS)
        parts: list[Integers] = []
        dataset = None
        while self._heap:
            _, ticket, number = self._heap[0]
            cell = self._cells[number]
            if cell.ticket != ticket:
                heapq.heappop(self._heap)
                continue
            cost = cell.cost or self._guess
            size = int(min(seconds / cost, room, STRIP if cell.cost else 1))
            if dataset is None:
                dataset, size = number // (self._widths * self._etas), max(size, 1)
            if size < 1 or dataset != number // (self._widths * self._etas):
                break
            self._count(cell, -1)
            part, cell.runs = cell.runs[:size], cell.runs[size:]
            cell.handed_out += len(part)
            self._enter(number, cell)
            parts.append(part)
            seconds, room = max(seconds - len(part) * cost, 0), room - len(part)
        return np.concatenate(parts)

    def cost(self, runs: Integers) -> float:
        """The expected time of runs that were added. Those of untimed cells count as 0."""
        numbers, counts = np.unique(runs // self._seeds, return_counts=True)
        return float(counts @ [self._cells[number].cost for number in numbers.tolist()])

    def expect(self, run: int, seconds: float) -> None:
        """Note the estimated time of a run under way. It counts until its cell has been timed."""
        cell = self._cells[number := run // self._seeds]
        if not cell.timed_runs:
            self._count(cell, -1)
            cell.estimate = seconds
            self._enter(number, cell)

    def learn(self, runs: Integers, seconds: Floats) -> None:
        """Note the times of runs. Older times count less, as the first includes loading code."""
        numbers, places, counts = np.unique(
            runs // self._seeds, return_inverse=True, return_counts=True
        )
        totals = np.bincount(places, seconds) + 1e-9  # A cost of 0 would mean untimed.
        timings = zip(numbers.tolist(), counts.tolist(), totals.tolist(), strict=True)
        for number, count, total in timings:
            cell = self._cells[number]
            self._count(cell, -1)
            if not cell.timed_runs:
                self._guess = total / count
            cell.seconds = cell.seconds / 4 + total
            cell.timed_runs = cell.timed_runs / 4 + count
            self._enter(number, cell)

    def _enter(self, number: int, cell: _Cell) -> None:
        """Count and rank a cell anew, after `_count(cell, -1)` and a change to it."""
        self._count(cell, +1)
        cell.ticket = next(self._tickets)
        if not len(cell.runs):
            return
        rank: tuple[float, ...]
        if not cell.cost:
            rank = (_Turn.BEING_TIMED if cell.handed_out else _Turn.UNTRIED, cell.handed_out)
        elif not cell.is_cheap:
            rank = (_Turn.DEAR, -cell.cost)
        else:
            rank = (_Turn.CHEAP, number // self._etas, int(cell.runs[0]) % self._seeds)
        heapq.heappush(self._heap, (rank, cell.ticket, number))

    def _count(self, cell: _Cell, sign: int) -> None:
        """Add the cell's waiting runs to the totals, or take them out."""
        runs = sign * len(cell.runs)
        self._runs += runs
        self._untimed_runs += 0 if cell.cost else runs
        self._seconds += runs * cell.cost
