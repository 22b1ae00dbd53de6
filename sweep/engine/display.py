"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from typing import Any

from rich.console import Console, Group
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from sweep.engine.events import Brackets, Estimates, Event, Listener, Progress
from sweep.wording.estimates import probability
from sweep.wording.numbers import counted

REDRAW_SECONDS = 0.25
FIRST_LINE_SECONDS = 10
MOST_DETAILS = 12


@contextmanager
def listening(progress: bool | Listener) -> Iterator[Listener]:
    """The listener that a caller's `progress` stands for."""
    if callable(progress):
        yield progress
    elif not progress:
        yield lambda event: None
    else:
        with closing(Display(Console(stderr=True))) as shown:
            yield shown


class Display:
    def __init__(self, console: Console) -> None:
        self._console = console
        self._live = Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=False
        )
        self._animated = console.is_interactive and not console.is_jupyter
        self._output: Any = None
        self._details: list[str] = []
        self._began = time.monotonic()
        is_log = not (self._animated or console.is_jupyter)
        self._due = self._began + (FIRST_LINE_SECONDS if is_log else 0)

    def __call__(self, event: Event) -> None:
        if isinstance(event, Brackets):
            self._details = _bracket_lines(event)
        elif isinstance(event, Estimates):
            self._details = _estimate_lines(event)
        elif (now := time.monotonic()) >= self._due:
            self._due = now + self._draw(event, now - self._began)

    def close(self) -> None:
        self._live.stop()
        if self._output:
            self._output.update({"text/plain": ""}, raw=True)

    def _draw(self, progress: Progress, elapsed: float) -> float:
        """Show the state, and return the seconds until it is worth showing again."""
        lines = [_summary(progress), *self._details]
        if self._console.is_jupyter:
            # Rich's own live display needs ipywidgets, which a notebook may lack.
            from IPython.display import display

            self._output = self._output or display({"text/plain": ""}, raw=True, display_id=True)
            self._output.update({"text/plain": "\n".join(lines)}, raw=True)
        elif self._animated:
            top = Table.grid(padding=(0, 1))
            top.add_row(ProgressBar(progress.total, progress.done, width=20), Text(lines[0]))
            self._live.start()
            self._live.update(Group(top, *map(Text, lines[1:])), refresh=True)
        else:
            self._console.print(Text("\n".join(lines)), soft_wrap=True)
            return min(elapsed / 2, 300)
        return REDRAW_SECONDS


def _summary(progress: Progress) -> str:
    parts = [f"{progress.done:,} of {progress.total:,} {progress.unit}s"]
    if progress.errors:
        parts.append(f"{progress.errors:,} in error")
    parts.append(counted(progress.workers, "worker") if progress.workers else "waiting for workers")
    long = progress.long_runs
    if long:
        parts.append(
            f"{counted(long.runs, 'long ' + progress.unit)} at {math.floor(100 * long.share_done)}%"
        )
    if progress.compiling:
        parts.append("compiling (on first use only)")
    elif progress.seconds_left is not None:
        parts.append(f"{_clock(progress.seconds_left)} left")
    elif long and long.seconds_left is not None:
        parts.append(f"at least {_clock(long.seconds_left)} left")
    elif progress.workers and not (progress.done or long):
        parts.append("starting")
    return ", ".join(parts)


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=math.ceil(min(seconds, 1e12))))


def _bracket_lines(event: Brackets) -> list[str]:
    """Open brackets first, since a screen holds only a few."""
    rows = sorted(event.brackets, key=lambda bracket: bracket.closed)
    lines = [
        f"  {row.dataset}, η = {row.eta:g}, ε = {row.epsilon:g}: "
        + f"first candidate to suffice: {row.lower:,.0f} to {row.upper:,.0f}".replace("inf", "∞")
        + ", settled" * row.closed
        for row in rows
    ]
    return _first_few(lines)


def _estimate_lines(event: Estimates) -> list[str]:
    """Open cells first, likewise."""
    lines = [
        f"  {row.dataset}, width {row.width}, η = {row.eta:g}: "
        f"{probability(row.lower)} to {probability(row.upper)}, {row.status}"
        for row in sorted(event.cells, key=lambda cell: cell.status != "open")
    ]
    return _first_few(lines)


def _first_few(lines: list[str]) -> list[str]:
    rest = len(lines) - MOST_DETAILS
    return [*lines[:MOST_DETAILS], f"  and {rest:,} more"] if rest > 0 else lines
