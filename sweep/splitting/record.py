"""All that a store keeps of the splitting of one cell. The cube holds it as JSON."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import NamedTuple

from pydantic import TypeAdapter

from sweep.core.arrays import Floats
from sweep.errors import InputError
from sweep.splitting.chains import Stream
from sweep.splitting.ladder import Ladder
from sweep.splitting.pilot import PilotResult
from sweep.splitting.repeats import Lineage, Repeat, rebuild

#: So many failing starts of a cell can be replayed.
KEPT_STARTS = 5


class KeptStart(NamedTuple):
    repeat: int
    ladder: Ladder
    lineage: Lineage


@dataclass
class Record:
    """The terms that a cell was split under, its pilot's plan, and the repeats that have ended."""

    rate: float
    max_steps: int
    seed: int
    plan: PilotResult | None = None
    repeats: dict[int, Repeat] = field(default_factory=dict)  #: by their numbers, from 1
    error: str = ""

    def kept_starts(self) -> list[KeptStart]:
        """Failing starts, independent of each other: the first that the repeats found."""
        ladders = self.plan.ladders if self.plan else ()
        found = [
            KeptStart(number, ladder, counts.failure)
            for number, repeat in sorted(self.repeats.items())
            for ladder, counts in zip(ladders, repeat, strict=True)
            if counts.failure
        ]
        return found[:KEPT_STARTS]

    def normals(self, kept: KeptStart, shape: tuple[int, int]) -> Floats:
        """The standard normal numbers of a kept start."""
        stream = Stream(self.seed, shape[0], kept.ladder.way, kept.repeat)
        return rebuild(kept.lineage, kept.ladder, stream, shape)

    def to_json(self) -> str:
        return json.dumps(asdict(self), sort_keys=True, separators=(",", ":"))

    @staticmethod
    def from_json(text: str) -> "Record":
        try:
            return _reader().validate_python(json.loads(text))
        except ValueError:
            raise InputError(
                "The store's `rare_record` was changed by another program, or by a later release. "
                "Name the original store, or upgrade gd-sweep."
            ) from None


@cache
def _reader() -> TypeAdapter[Record]:
    return TypeAdapter(Record)
