"""Ctrl-C, SIGTERM and SIGHUP, held back until the results that have arrived are saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: Windows has no SIGHUP.
SIGNALS = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


class Interrupted(KeyboardInterrupt):
    """A study was stopped by `signal`. The message says how to continue."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Collect signals in the list that this yields.

    A second signal acts as usual, unless the first was SIGHUP.
    """
    received: list[int] = []
    usual = {}
    if threading.current_thread() is threading.main_thread():
        for number in SIGNALS:
            # An ignored signal stays ignored, and a handler from outside Python cannot be put back.
            if (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN):
                usual[number] = handler

    def restore() -> None:
        for number, handler in usual.items():
            signal.signal(number, handler)

    def hold(number: int, frame: object) -> None:
        received.append(number)
        # A terminal that closes sends SIGHUP twice: through the shell, and through the kernel.
        if signal.Signals(number).name != "SIGHUP":
            restore()

    for number in usual:
        signal.signal(number, hold)
    try:
        yield received
    finally:
        restore()
