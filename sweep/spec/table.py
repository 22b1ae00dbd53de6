"""What all tables of a spec share, and the kinds of value that they hold."""

from collections.abc import Collection, Mapping
from difflib import get_close_matches
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

#: Words that other tools use for our keys, and that no spelling check would find.
SYNONYMS = {"lr": "eta", "learning_rate": "eta", "m": "samples", "d": "dim", "file": "path"}


class Table(BaseModel):
    """A table of a spec: immutable, and closed to unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table, Mapping):
            refuse_unknown(table, cls.model_fields)
        return table


def refuse_unknown(table: Mapping[Any, Any], known: Collection[str]) -> None:
    """Name the first key that is not known, and the nearest one that is."""
    for key in table:
        if key not in known:
            word = str(key).lower()
            near = get_close_matches(SYNONYMS.get(word, word), known, n=1)
            hint = f"Did you mean {near[0]!r}?" if near else f"The keys are {', '.join(known)}."
            raise ValueError(f"unknown key {plain(key)!r}. {hint}")


def plain(value: Any) -> Any:
    """NumPy's arrays and scalars as Python's own, and any other sequence as a list.

    A narrow float becomes the number that it prints as, which is the one that was typed:

    >>> plain((np.float32(0.1), np.int64(2)))
    [0.1, 2]
    """
    if hasattr(value, "tolist"):
        if (array := np.asarray(value)).dtype in (np.float16, np.float32):
            return array.astype(str).astype(float).tolist()
        return value.tolist()
    if isinstance(value, list | tuple | set):
        return [plain(item) if hasattr(item, "tolist") else item for item in value]
    return list(value) if isinstance(value, range) else value


def as_list(value: Any) -> list[Any]:
    """Let a lone value stand for a list of one."""
    value = plain(value)
    return value if isinstance(value, list) else [value]


def _number(value: Any) -> Any:
    if isinstance(value := plain(value), bool):
        raise ValueError(f"should be a number, not {str(value).lower()}.")
    return value


Number = BeforeValidator(_number)
OneOrMore = BeforeValidator(as_list)

Whole = Annotated[int, Field(ge=0, lt=2**63), Number]
Count = Annotated[int, Field(gt=0, lt=2**63), Number]
Positive = Annotated[float, Field(gt=0), Number]
Probability = Annotated[float, Field(gt=0, lt=1), Number]
