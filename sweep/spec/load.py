"""From a file or a dict to a Spec, or to one line that says what is wrong."""

import os
import reprlib
import tomllib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sweep.errors import InputError
from sweep.spec.schema import Spec
from sweep.spec.table import plain


def load_spec(spec: Spec | Mapping[str, Any] | str | os.PathLike[str]) -> Spec:
    """Validate a study. Data paths are relative to a spec file, or to the working directory."""
    if isinstance(spec, Spec):
        return spec
    if isinstance(spec, Mapping):
        return _validate(spec, Path(), prefix="")
    if not isinstance(spec, str | os.PathLike):
        raise InputError(f"A spec is a path, a dict or a Spec, not {type(spec).__name__}.")
    if "\0" in (name := os.fspath(spec)):
        raise InputError(f"The spec's path {name!r} holds a NUL character. Remove it.")
    path = Path(os.path.expanduser(name))
    return _validate(_read(path), path.parent, prefix=f"{path}: ")


def builtin_spec() -> Spec:
    """The study that `sweep run` does when given none."""
    return load_spec(tomllib.loads(_packaged("builtin.toml")))


def template() -> str:
    """A commented spec that runs as it is."""
    return _packaged("template.toml")


def _packaged(name: str) -> str:
    return files("sweep.spec").joinpath(name).read_text(encoding="utf-8")


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Give the study's TOML file.") from None
    except OSError as error:
        raise InputError(
            f"Cannot read the spec {path}: {error.strerror}. `sweep init` writes one."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save the spec as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text goes in straight quotes, paths take /, "
            "decimals look like 0.5, and true and false are lower-case."
        ) from None


def _validate(tables: Mapping[str, Any], folder: Path, prefix: str) -> Spec:
    try:
        return Spec.model_validate(dict(tables), context=folder)
    except ValidationError as error:
        raise InputError(prefix + _explain(error)) from None


def _explain(error: ValidationError) -> str:
    """The first fault, after the dotted key where it is."""
    fault = error.errors()[0]
    key = ".".join(part for part in fault["loc"] if isinstance(part, str))
    given = reprlib.repr(value if isinstance(value := fault["input"], range) else plain(value))
    match fault["type"]:
        case "value_error":
            cause = str(fault["ctx"]["error"])
        case "missing":
            cause = "is missing. `sweep init` writes a complete spec."
        case "model_type" | "dict_type":
            cause = f"should be a table, under the heading [{key}]."
        case _:
            cause = f"{fault['msg'].removeprefix('Input ')}, not {given}."
    return " ".join((f"{key}: {cause}" if key else cause).splitlines())
