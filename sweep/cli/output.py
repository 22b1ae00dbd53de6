"""Results go to standard output or to a file, and all else to standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import typer

from sweep.cli.parameters import Format
from sweep.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr


def say(message: str) -> None:
    """Print a message to standard error."""
    # The progress bar swaps the stream while it is shown, so it is looked up each time.
    print(message, file=sys.stderr, flush=True)


class StderrHandler(logging.Handler):
    """Prints the library's notes and warnings."""

    def emit(self, record: logging.LogRecord) -> None:
        say("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage())


def show(text: str) -> None:
    """Print a result to standard output."""
    print(text, end="", flush=True)


def show_table(table: "pd.DataFrame", style: Format) -> None:
    """Print the table, with its caption wherever the format leaves room for one."""
    from sweep.tables import formats

    caption = table.attrs.get("caption", "")
    if style is Format.table:
        show((formats.paragraph(caption) + "\n") * bool(caption) + formats.to_text(table))
    elif style is Format.latex:
        show(f"% {caption}\n" * bool(caption) + formats.to_latex(table))
    else:
        show(formats.to_csv(table) if style is Format.csv else formats.to_json(table))
        if caption:
            say(formats.paragraph(caption).rstrip())


def exit_on_errors(cube: "xr.Dataset") -> None:
    from sweep.core.deciding.verdict import Verdict

    if (cube.verdict == Verdict.ERROR).any():
        raise typer.Exit(1)


@contextmanager
def new_file(path: Path, force: bool) -> Iterator[BinaryIO]:
    """A file that appears whole or not at all, and replaces another only by `force`."""
    path = Path(os.path.expanduser(path))
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is not a file. Give a file's name.")
    if path.exists() and not force:
        raise InputError(f"{path} exists already. Give another name, or --force to replace it.")
    partial = path.with_name(f".sweep-{os.getpid()}.partial")
    try:
        file = partial.open("xb")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    try:
        with file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
