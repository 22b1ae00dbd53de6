"""The command that writes a first spec."""

import os
import re
import shlex
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sweep.cli import parameters
from sweep.cli.output import new_file, say, show
from sweep.errors import InputError

#: The keys that the reader's messages may advise, each with a value to show how it is typed.
EXAMPLES = {
    "encoding": "cp1252",
    "sheet": "NAME",
    "header": "true",
    "decimal": ",",
    "ignore": "COLUMN",
    "features": "NAME",
    "classes": '["cat", "dog"]',
}


def init(
    spec: Annotated[Path, Argument(metavar="SPEC", help="The file to write.")] = Path("study.toml"),
    data: Annotated[
        Path | None, Option(metavar="FILE", help="A table with one row for each sample.")
    ] = None,
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="The labels' column, by name or number.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option(
            "--set",
            metavar="KEY=VALUE",
            help="Choose a key of the dataset yourself, such as encoding=cp1252; repeatable.",
        ),
    ] = None,
    force: parameters.Force = False,
) -> None:
    """Write a commented spec that runs as it is.

    With --data, it is a search for the smallest width on that file, with every choice explained.
    """
    if data is not None:
        _init_from(Path(os.path.expanduser(data)), target, settings or [], spec, force)
        return
    if target is not None or settings:
        raise InputError("--target and --set need a file: sweep init --data FILE --target COLUMN.")
    from sweep.spec import template

    with new_file(spec, force) as file:
        file.write(template().encode())
    say(f"Wrote {spec}. Edit it, then: sweep run {_typed(spec)}")


def _init_from(
    data: Path, target: str | None, settings: list[str], spec: Path, force: bool
) -> None:
    given, written = dict(map(_setting, settings)), Path(os.path.expanduser(spec))
    if not data.is_file():
        raise InputError(f"There is no file {str(data)!r}.")
    if written.exists() and written.samefile(data):
        raise InputError(f"{spec} is the data file. Give the spec another name.")
    if re.search("[\ud800-\udfff]", str(data.resolve())):
        raise InputError(
            f"A spec cannot hold the path {str(data)!a}, which is not UTF-8. Rename it."
        )
    with new_file(spec, force) as file:
        from rich.console import Console

        from sweep.drafting import draft_for

        try:
            with Console(stderr=True).status("Reading the data, and running a pilot"):
                draft = draft_for(data, target, written.parent, given)
        except InputError as error:
            raise InputError(f"{error}{_how_to_set(str(error))}") from None
        file.write(draft.toml().encode())
    show(f"{draft.summary()}Wrote {spec}. Next: sweep search {_typed(spec)}\n")


def _setting(text: str) -> tuple[str, Any]:
    """A key and its value, which is TOML or else text without quotes.

    >>> _setting("samples=64"), _setting("encoding = cp1252"), _setting("sheet=2024")
    (('samples', 64), ('encoding', 'cp1252'), ('sheet', '2024'))
    """
    key, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set takes KEY=VALUE, such as samples=64, not {text!r}.")
    with suppress(tomllib.TOMLDecodeError):
        parsed = tomllib.loads(f"value = {value}")["value"]
        if isinstance(parsed, str) or key not in ("sheet", "encoding"):
            return key, parsed
    return key, value


def _how_to_set(message: str) -> str:
    """The reader advises keys of a spec, and there is none yet to put them in."""
    for key, value in EXAMPLES.items():
        if f"`{key}`" in message or f"{key} = " in message:
            return f" To give init a key, add for example --set {shlex.quote(f'{key}={value}')}."
    return ""


def _typed(spec: Path) -> str:
    """The path as an argument in a shell."""
    return shlex.quote(f"./{spec}" if str(spec).startswith("-") else str(spec))
