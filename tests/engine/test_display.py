import io
import math

import pytest
from rich.console import Console

from sweep.engine import display
from sweep.engine.events import Bracket, Brackets, LongRuns, Progress


def shown(*events, terminal):
    console = Console(file=io.StringIO(), force_terminal=terminal, force_interactive=terminal)
    screen = display.Display(console)
    for event in events:
        screen(event)
    screen.close()
    return console.file.getvalue()


def test_a_terminal_shows_the_time_left_and_names_as_typed(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    brackets = Brackets([Bracket("[red]inf", 0.3, 0.1, 64, math.inf, False)])
    text = shown(brackets, Progress(1200, 5000, 1, 2, 75.0), terminal=True)
    assert "1,200 of 5,000 runs, 1 in error, 2 workers, 0:01:15 left" in text
    assert "[red]inf, η = 0.3, ε = 0.1: first candidate to suffice: 64 to ∞" in text


def test_a_log_gets_plain_lines_and_only_from_a_long_study(monkeypatch):
    waiting = Progress(0, 10, 0, 0, None)
    assert shown(waiting, terminal=False) == ""
    monkeypatch.setattr(display, "FIRST_LINE_SECONDS", 0)
    assert shown(waiting, terminal=False) == "0 of 10 runs, waiting for workers\n"


@pytest.mark.parametrize(
    ("state", "words"),
    [
        ({}, "starting"),
        ({"compiling": True}, "compiling (on first use only)"),
        ({"long_runs": LongRuns(2, 0.359, 70)}, "2 long runs at 35%, at least 0:01:10 left"),
        ({"long_runs": LongRuns(1, 0.5, 7), "seconds_left": 60}, "1 long run at 50%, 0:01:00 left"),
    ],
)
def test_before_a_first_run_ends(state, words, monkeypatch):
    monkeypatch.setattr(display, "FIRST_LINE_SECONDS", 0)
    progress = Progress(0, 10, 0, 2, **{"seconds_left": None} | state)
    assert shown(progress, terminal=False) == f"0 of 10 runs, 2 workers, {words}\n"
