import io
import math

from rich.console import Console

from sweep.engine import display
from sweep.engine.events import Bracket, Brackets, Progress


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
