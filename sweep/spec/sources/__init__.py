"""The [datasets.NAME] tables: where data come from, and what is done to them."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainValidator, SerializeAsAny, ValidationInfo

from sweep.spec.sources.generated import Generated
from sweep.spec.sources.given import Arrays, File, Frame
from sweep.spec.sources.source import Source, family_name
from sweep.spec.table import refuse_unknown

__all__ = ["AnySource", "File", "Generated", "family_name"]

#: The key that tells each kind of source from the others.
SOURCES: dict[str, type[Source]] = {"path": File, "kind": Generated, "frame": Frame, "x": Arrays}


def _source(table: Any, info: ValidationInfo) -> Source:
    if isinstance(table, Source):
        return table
    if not isinstance(table, Mapping):
        raise ValueError("should be a table. Give each dataset a name: [datasets.NAME].")
    keys = [key for key in SOURCES if key in table]
    if len(keys) != 1:
        refuse_unknown(table, {key: None for kind in SOURCES.values() for key in kind.model_fields})
        raise ValueError("needs exactly one of `kind`, `path`, `frame`, or `x` with `y`.")
    return SOURCES[keys[0]].model_validate(table, context=info.context)


AnySource = Annotated[Source, PlainValidator(_source), SerializeAsAny()]
