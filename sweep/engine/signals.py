"""Ctrl-C and SIGTERM, held back until the results that have arrived are saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class Interrupted(KeyboardInterrupt):
    """A study was stopped by `signal`. The message says how to continue."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal


@contextmanager
def held_signals() -> Iterator[list[int]]:
    """Collect the first signal in the list that this yields. A second one acts as usual."""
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
        restore()

    for number in usual:
        signal.signal(number, hold)
    try:
        yield received
    finally:
        restore()
