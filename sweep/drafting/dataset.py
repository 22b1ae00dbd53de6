"""The keys that turn a file into training data: the guesses, and over them the user's own."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from sweep.drafting.choice import Choice
from sweep.drafting.features import feature_choices, sort_columns
from sweep.drafting.labels import label_choices
from sweep.drafting.table import find_table, header_choices
from sweep.errors import InputError
from sweep.spec import load_spec
from sweep.spec.sources import File

#: The keys of a dataset's table that the user may set beforehand.
SETTABLE = (
    *("encoding", "sheet", "header", "decimal", "features", "ignore", "categorical", "missing"),
    *("classes", "standardize_labels", "preprocess", "samples", "seed"),
)
#: The user's columns are added to the guessed ones, and do not replace them.
ADDED_TO = ("ignore", "categorical")
SCALING = Choice(
    "preprocess",
    ["standardize", "unit"],
    "Each feature gets mean 0 and variance 1, and then each row norm 1.",
)


def choose_dataset(
    data: Path, target: str | None, given: Mapping[str, Any]
) -> tuple[dict[str, Choice], File]:
    """The choices by their keys, and the dataset's table with them and `drop_duplicates`."""
    if unknown := [key for key in given if key not in SETTABLE]:
        raise InputError(f"--set takes the keys {', '.join(SETTABLE)}, not {unknown[0]!r}.")
    source = _validated(data, given)
    if source.family:
        raise InputError(f"--set takes one value for {next(iter(source.family))}.")
    table = find_table(data, target, source.read_options())
    features = sort_columns(table)
    guesses = [
        *header_choices(table),
        *feature_choices(table, features),
        *label_choices(table, features.has_gap, are_amounts=source.standardize_labels),
        SCALING,
    ]
    choices = {each.key: each for each in guesses}
    for key, value in given.items():
        if key not in ADDED_TO:
            choices[key] = Choice(key, value, "As you set it.")
    keys = {key: each.value for key, each in choices.items() if each.value is not None}
    return choices, _validated(data, keys | {"drop_duplicates": True})


def _validated(data: Path, keys: Mapping[str, Any]) -> File:
    """The dataset's table, checked as that of any spec is."""
    grid = {"width": 1, "eta": 1, "seeds": 1}
    try:
        spec = load_spec({"grid": grid, "datasets": {"data": {"path": data.absolute(), **keys}}})
    except InputError as error:
        raise InputError(str(error).removeprefix("datasets.data.")) from None
    return cast(File, spec.datasets["data"])
