"""The store alone: writing, checking, opening and growing it, with values that do not compress."""

import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

from sweep.core.deciding.verdict import Verdict
from sweep.cube import open_cube, store_bytes
from sweep.cube.variables import MEASURED
from tests.benchmarks.rows import Row
from tests.cube.studies import fill, opened, study

BATCH = 1000
DEFAULT_STEPS = {"max_steps": 10_000_000}


def measure(tiny: bool = False) -> list[Row]:
    seeds, side = (40, 3) if tiny else (100_000, 500)
    etas = np.arange(1, side + 1) / 1000
    many_seeds = study(DEFAULT_STEPS, width=range(8, 48, 8), seeds=seeds)
    few_seeds = study(DEFAULT_STEPS, width=range(1, side + 1), eta=etas, seeds=4)
    with tempfile.TemporaryDirectory() as folder:
        fill(None, study())  # Imports are not the store's time.
        small = _seconds(lambda: fill(Path(folder, "small"), study()))
        huge = study(DEFAULT_STEPS, width=range(8, 48, 8), seeds=10 * seeds)
        rows = [
            Row("small store created, written and opened", small, "s", "a few tenths"),
            Row("ten million runs ready to write", _opening(Path(folder, "huge"), huge), "s", "1"),
            *_writing(Path(folder, "few"), few_seeds, "few seeds"),
        ]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder)
        wider = study(DEFAULT_STEPS, width=[12], seeds=seeds)
        return [
            *rows,
            *_writing(store, many_seeds, "many seeds"),
            Row("finished million runs checked", _opening(store, many_seeds), "s", "< 5"),
            Row("open_cube on a million runs", _seconds(lambda: open_cube(store)), "s", "< 1"),
            Row("width inserted among a million runs", _opening(store, wider), "s"),
        ]


def _writing(store: Path, spec, shape: str) -> list[Row]:
    width, eta, seed = map(np.array, (spec.grid.width, spec.grid.eta, spec.grid.seeds))
    process = psutil.Process()
    resident = [process.memory_info().rss]
    start = time.process_time()
    with opened(store, spec) as writer:
        pool = _random_runs(writer.options, 8 * BATCH)
        # Widths in turn, and all η of a seed together, as runs that share a start arrive.
        w, s, e = np.nonzero(writer.missing.runs[0].transpose(0, 2, 1))
        for first in range(0, len(w), BATCH):
            batch = slice(first, first + BATCH)
            rows = slice(first % (8 * BATCH), first % (8 * BATCH) + len(w[batch]))
            runs = {name: column[rows].copy() for name, column in pool.items()}
            writer.write_runs("sphere", width[w[batch]], eta[e[batch]], seed[s[batch]], runs)
            new = e[batch] == 0
            events = np.ones((new.sum(), 1, 6))
            writer.write_events("sphere", width[w[batch]][new], seed[s[batch]][new], events)
            resident.append(process.memory_info().rss)
    seconds = time.process_time() - start
    sizes = [file.stat().st_size for file in store.rglob("*") if file.is_file()]
    return [
        Row(f"{shape}: runs written", len(w) / seconds, "per CPU second", "≥ 50,000"),
        Row(f"{shape}: files for a million runs", len(sizes), "files", "< 20,000"),
        Row(f"{shape}: writer's memory", (max(resident) - resident[0]) / 1e6, "MB", "< 1,000"),
        Row(
            f"{shape}: size over its estimate",
            sum(sizes) / store_bytes(len(w), writer.options),
            "×",
        ),
    ]


def _random_runs(plan, count: int) -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    tails = {"seed": (), "step": plan.loss_steps.shape, "probe": plan.probe_steps.shape}
    runs = {each.name: rng.random((count, *tails[each.dims[-1]])) for each in MEASURED}
    return runs | dict.fromkeys(["verdict", "stop_reason"], np.full(count, Verdict.HOLDS))


def _opening(store: Path, spec) -> float:
    def enter() -> None:
        with opened(store, spec):
            pass

    return _seconds(enter)


def _seconds(action) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start
