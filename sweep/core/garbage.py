"""Python's search for reference cycles, in the processes that are sweep's own."""

import atexit
import gc


def collect_seldom() -> None:
    """Importing and compiling make millions of objects that stay, and each search visits them."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # So does the last search, for memory that is about to be given up.
