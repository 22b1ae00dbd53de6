"""Reading a large table, refusing one that is too long, and the cost of a start's events."""

import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from sweep.core.model.start import draw_start
from sweep.errors import InputError
from sweep.theory.start_events import start_events
from tests.benchmarks.rows import Row
from tests.datasets.loading import load


def measure(tiny: bool = False) -> list[Row]:
    rows, columns = (200, 4) if tiny else (60_000, 30)
    frame = pd.DataFrame(np.random.default_rng(0).standard_normal((rows, columns)))
    problem = load(kind="sphere", samples=32, dim=16).problem()
    start = draw_start(problem, 256, 0)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        frame.add_prefix("x").assign(y=1.0).to_csv(path, index=False)

        def refuse() -> None:
            with suppress(InputError):
                load(path=path)

        refusing, reading = _seconds(refuse), _seconds(lambda: load(path=path, samples=100))

    epsilon = np.array([0.05, 0.1])
    events = _seconds(lambda: [start_events(problem, start, epsilon) for _ in range(rows // 60)])
    return [
        Row(f"Refuse a {rows:,} × {columns} CSV file", refusing, "s", "quickly"),
        Row(f"Check a {rows:,} × {columns} CSV file and take 100 rows", reading, "s"),
        Row("Events A1–A6 of one start, m = 32, width 256", 1e6 * events / (rows // 60), "µs"),
    ]


def _seconds(work: Callable[[], object]) -> float:
    before = time.process_time()
    work()
    return time.process_time() - before
