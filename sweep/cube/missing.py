"""What a store lacks of a study. Every chunk is checked, and nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.core.deciding.verdict import StopReason, Verdict, classify
from sweep.core.options import RunOptions
from sweep.cube.accounting import require_accounted_for
from sweep.cube.arrays import Array, Chunk
from sweep.cube.chunks import DamageError, outer, read_chunks
from sweep.cube.folders import Folder
from sweep.cube.layout import Layout
from sweep.cube.provenance import other_starts
from sweep.cube.study import Study
from sweep.cube.variables import CELL, EVENTS, MEASURED, RUNS, START, Variable
from sweep.errors import InputError

#: The variables that say whether a run is to be done again.
DECIDING = ("verdict", "stop_reason", "steps", "rate_low", "rate_high", "rerun")


@dataclass(frozen=True, eq=False)
class Missing:
    """The work that is left, over the spec's own grid, and the plan to do it under."""

    runs: Booleans  #: (dataset, width, eta, seed): pending, damaged, in error or due for a rerun
    events: Booleans  #: (dataset, width, seed): starts that lack the events of some ε
    plan: RunOptions


@dataclass(eq=False)
class Survey:
    """A pass over the store, whose findings say how to mend it."""

    folder: Folder
    old: Layout | None
    asked: Study
    #: The chunks of each damaged block, with its seal last.
    damaged: list[list[str]] = field(default_factory=list)
    #: Chunks to write: those of `rerun` if there is a new rate, and blank ones that Zarr dropped.
    marks: dict[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.study = joined(self.folder, self.old, self.asked)
        self.plan = working_plan(self.study, self.asked)
        runs = np.ones(self.asked.shape(CELL), bool)
        events = np.full(self.asked.shape(START[:3]), self.study.setting.is_papers)
        self._keys = set(self.folder.array_files())
        require_accounted_for(self.folder, self.old, self._keys)
        if self.old:
            self._strike(runs, self.old.study, CELL, self._finished_runs(self.old))
            self._strike(events, self.old.study, START[:3], self._finished_starts(self.old))
        self.missing = Missing(runs, events, self.plan)

    @property
    def damaged_keys(self) -> frozenset[str]:
        return frozenset(key for keys in self.damaged for key in keys)

    def _finished_runs(self, old: Layout) -> Booleans:
        finished = np.zeros(old.study.shape(CELL), bool)
        seal, rerun = old.arrays["verdict"], old.arrays["rerun"]
        for block, found in self._sound_blocks(old, RUNS):
            runs = {
                array.variable.name: array.decode(data)
                for array, data in found.items()
                if array.variable.name in DECIDING
            }
            ended = has_result(runs["verdict"])
            if self.plan.rates != old.study.plan.rates:
                runs["rerun"] = ended & undecided(runs["rate_low"], runs["rate_high"], self.plan)
                self.marks[rerun.key(block)] = rerun.encode(runs["rerun"])
            # A run is never replaced under a limit that it has passed: that could undo a verdict.
            cut_short = runs["stop_reason"] == StopReason.STEP_LIMIT
            due = cut_short & (runs["steps"] < self.plan.max_steps)
            due |= runs["rerun"] & (runs["steps"] <= self.plan.max_steps)
            finished[seal.region(block)] = seal.trim(block, ended & ~due)
        return finished

    def _finished_starts(self, old: Layout) -> Booleans:
        known = np.zeros(old.study.shape(START), bool)
        seal = old.arrays["events_known"]
        for block, found in self._sound_blocks(old, EVENTS):
            known[seal.region(block)] = seal.trim(block, seal.decode(found[seal]))
        no_new_epsilon = len(self.study.epsilon) == len(old.study.epsilon)
        return np.logical_and(known.all(axis=-1), no_new_epsilon)

    def _sound_blocks(
        self, old: Layout, group: tuple[Variable, ...]
    ) -> Iterator[tuple[Chunk, dict[Array, bytes | None]]]:
        arrays = old.group(group)
        for block in arrays[-1].all_chunks():
            keys = [array.key(block) for array in arrays]
            if self._keys.isdisjoint(keys):
                continue
            try:
                found = read_chunks(self.folder, old, arrays, block)
            except DamageError:
                self.damaged.append(keys)
            else:
                if found[-1] is not None:
                    for array, data in zip(arrays, found, strict=True):
                        if data is None:
                            self.marks[array.key(block)] = array.encode(array.blank())
                    yield block, dict(zip(arrays, found, strict=True))

    def _strike(
        self, missing: Booleans, stored: Study, dims: Sequence[str], finished: Booleans
    ) -> None:
        """Strike off what is finished, from the store's grid onto the spec's."""
        positions = [stored.find(dim, self.asked.axes[dim]) for dim in dims]
        shared = [np.flatnonzero(axis >= 0) for axis in positions]
        missing[outer(shared)] &= ~finished[outer([axis[axis >= 0] for axis in positions])]


def joined(folder: Folder, old: Layout | None, asked: Study) -> Study:
    """The study that the store will hold. A change that would alter its results is refused."""
    if old is None:
        return asked.sorted()
    if old.study.stream and asked.stream and old.study.stream != asked.stream:
        raise other_starts(folder, old.versions)
    if differences := "; ".join(old.study.differences(asked)):
        raise InputError(
            f"{folder} holds results for {differences}. Undo that change or use another store; "
            "other data may also take another name."
        )
    plans = (*asked.plans[:-1], working_plan(old.study, asked))
    return old.study.union(replace(asked, plans=plans))


def working_plan(stored: Study, asked: Study) -> RunOptions:
    """The plan for the runs still to do: the spec's `max_steps`, and all rates ever asked for."""
    return replace(asked.plan, rates=tuple(sorted({*stored.plan.rates, *asked.plan.rates})))


def has_result(verdict: np.ndarray) -> Booleans:
    return (verdict != Verdict.PENDING) & (verdict != Verdict.ERROR)


def undecided(rate_low: Floats, rate_high: Floats, plan: RunOptions) -> Booleans:
    """Whether any of the plan's rates is left open."""
    verdicts = [classify(rate_low, rate_high, rate) for rate in plan.rates]
    return (np.array(verdicts) == Verdict.UNDECIDED).any(axis=0)


def store_bytes(runs: int, plan: RunOptions) -> int:
    """The size of a store of so many runs before compression, the training data aside."""
    lengths = {"seed": 1, "step": len(plan.loss_steps), "probe": len(plan.probe_steps)}
    return 2**17 + runs * sum(8 * lengths[variable.dims[-1]] for variable in MEASURED)
