"""What a store lacks of a study. Every chunk is checked, and nothing is written."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.core.deciding.verdict import StopReason, Verdict, classify, has_result
from sweep.core.options import RunOptions
from sweep.cube.format.accounting import require_accounted_for
from sweep.cube.format.chunks import DamageError, outer, read_chunks
from sweep.cube.format.layout import Layout
from sweep.cube.format.stored_array import Chunk, StoredArray
from sweep.cube.manifest import DatasetEntry, Manifest
from sweep.cube.provenance import other_starts
from sweep.cube.storage.folder import Folder
from sweep.cube.variables import (
    ESTIMATES,
    EVENTS,
    MEASURED,
    OF_DRAW,
    RUN_DIMS,
    RUNS,
    START_DIMS,
    Variable,
)
from sweep.datasets import Dataset
from sweep.errors import InputError

#: The variables that say whether a run is to be done again.
DECIDING = ("verdict", "stop_reason", "steps", "rate_low", "rate_high", "rerun")
#: About what a dataset takes in the two roots and in the tables of constants.
ENTRY_BYTES = 1500


@dataclass(frozen=True, eq=False)
class Missing:
    """The work that is left, over the spec's own grid, and the options to do it under."""

    runs: Booleans  #: (dataset, width, eta, seed): pending, damaged, in error or due for a rerun
    events: Booleans  #: (dataset, width, seed): starts that lack the events of some ε
    options: RunOptions


@dataclass(eq=False)
class Survey:
    """Reads a whole store, to find what is missing of the `asked` runs and what is damaged."""

    folder: Folder
    old: Layout | None
    asked: Manifest
    #: The chunks of each damaged block, with its seal last.
    damaged: list[list[str]] = field(default_factory=list)
    #: Chunks to write: those of `rerun` if there is a new rate, and blank ones that Zarr dropped.
    repairs: dict[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.manifest = joined(self.folder, self.old, self.asked)
        self.options = working_options(self.manifest, self.asked)
        runs = np.ones(self.asked.shape(RUN_DIMS), bool)
        events = np.full(self.asked.shape(START_DIMS[:3]), self.manifest.setting.is_papers)
        self._keys = set(self.folder.all_keys())
        require_accounted_for(self.folder, self.old, self._keys)
        if self.old:
            self._clear_finished(runs, self.old.manifest, RUN_DIMS, self._finished_runs(self.old))
            self._clear_finished(
                events, self.old.manifest, START_DIMS[:3], self._finished_starts(self.old)
            )
            if self.old.group(ESTIMATES):  # Going through their blocks notes the damaged ones.
                list(self._sound_blocks(self.old, ESTIMATES))
        self.missing = Missing(runs, events, self.options)

    @property
    def damaged_keys(self) -> frozenset[str]:
        return frozenset(key for keys in self.damaged for key in keys)

    def _finished_runs(self, old: Layout) -> Booleans:
        finished = np.zeros(old.manifest.shape(RUN_DIMS), bool)
        seal, rerun = old.arrays["verdict"], old.arrays["rerun"]
        for block, found in self._sound_blocks(old, RUNS):
            runs = {
                array.variable.name: array.decode(data)
                for array, data in found.items()
                if array.variable.name in DECIDING
            }
            ended = has_result(runs["verdict"])
            if self.options.rates != old.manifest.options.rates:
                runs["rerun"] = ended & undecided(runs["rate_low"], runs["rate_high"], self.options)
                self.repairs[rerun.key(block)] = rerun.encode(runs["rerun"])
            # A run is never replaced under a limit that it has passed: that could undo a verdict.
            cut_short = runs["stop_reason"] == StopReason.STEP_LIMIT
            due = cut_short & (runs["steps"] < self.options.max_steps)
            due |= runs["rerun"] & (runs["steps"] <= self.options.max_steps)
            finished[seal.region(block)] = seal.trim(block, ended & ~due)
        return finished

    def _finished_starts(self, old: Layout) -> Booleans:
        known = np.zeros(old.manifest.shape(START_DIMS), bool)
        seal = old.arrays["events_known"]
        for block, found in self._sound_blocks(old, EVENTS):
            known[seal.region(block)] = seal.trim(block, seal.decode(found[seal]))
        no_new_epsilon = len(self.manifest.epsilon) == len(old.manifest.epsilon)
        return np.logical_and(known.all(axis=-1), no_new_epsilon)

    def _sound_blocks(
        self, old: Layout, group: tuple[Variable, ...]
    ) -> Iterator[tuple[Chunk, dict[StoredArray, bytes | None]]]:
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
                            self.repairs[array.key(block)] = array.encode(array.blank())
                    yield block, dict(zip(arrays, found, strict=True))

    def _clear_finished(
        self, missing: Booleans, stored: Manifest, dims: Sequence[str], finished: Booleans
    ) -> None:
        """Clear in `missing`, on the spec's grid, what is `finished` on the store's grid."""
        positions = [stored.find(dim, self.asked.axes[dim]) for dim in dims]
        shared = [np.flatnonzero(axis >= 0) for axis in positions]
        missing[outer(shared)] &= ~finished[outer([axis[axis >= 0] for axis in positions])]


def joined(folder: Folder, old: Layout | None, asked: Manifest) -> Manifest:
    """The manifest that the store will have. A change that would alter its results is refused."""
    if old is None:
        return asked.sorted()
    if old.manifest.stream and asked.stream and old.manifest.stream != asked.stream:
        raise other_starts(folder, old.versions)
    if differences := "; ".join(old.manifest.differences(asked)):
        raise InputError(
            f"{folder} holds results for {differences}. Undo that change or use another store; "
            "other data may also take another name."
        )
    all_options = (*asked.all_options[:-1], working_options(old.manifest, asked))
    return old.manifest.union(replace(asked, all_options=all_options))


def working_options(stored: Manifest, asked: Manifest) -> RunOptions:
    """For the runs still to do: the spec's `max_steps`, and all the rates ever asked for."""
    return replace(
        asked.options, rates=tuple(sorted({*stored.options.rates, *asked.options.rates}))
    )


def undecided(rate_low: Floats, rate_high: Floats, options: RunOptions) -> Booleans:
    """Whether the runs are undecided at any of the rates."""
    verdicts = [classify(rate_low, rate_high, rate) for rate in options.rates]
    return (np.array(verdicts) == Verdict.UNDECIDED).any(axis=0)


def store_bytes(runs: int, options: RunOptions, datasets: Sequence[Dataset] = ()) -> int:
    """The size of a store of so many runs and these training data, before compression."""
    entries = [DatasetEntry.of(data) for data in datasets]
    data_bytes = sum(8 * entry.stored_rows * (entry.dim + 2) + ENTRY_BYTES for entry in entries)
    lengths = {"seed": 1, "step": len(options.loss_steps), "probe": len(options.probe_steps)}
    of_draw = OF_DRAW if any(entry.recipe for entry in entries) else ()
    run_bytes = sum(8 * lengths[variable.dims[-1]] for variable in (*MEASURED, *of_draw))
    return 2**17 + data_bytes + runs * run_bytes
