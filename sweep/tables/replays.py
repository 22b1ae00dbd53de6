"""A replayed run beside its stored results."""

from typing import TYPE_CHECKING

import pandas as pd

from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube.variables import RUN_DIMS
from sweep.tables.formats import paragraph, to_text
from sweep.wording.numbers import number

if TYPE_CHECKING:
    from sweep.engine.replaying import Replay

COMPARED = ("steps", "first_violation", "rate_low", "rate_high", "loss_initial", "loss_final")


def replay_in_words(replay: "Replay") -> str:
    run, stored = replay.run, replay.stored
    rows = [
        (name, flags(int(stored[name])).name.lower(), getattr(run, name).name.lower())
        for name, flags in (("verdict", Verdict), ("stop_reason", StopReason))
    ]
    rows += [
        (name, number(float(stored[name])), number(getattr(run.outcome, name))) for name in COMPARED
    ]
    table = pd.DataFrame(rows, columns=["", "stored", "replayed"])
    labels = ", ".join(f"{axis} {stored[axis].item()}" for axis in RUN_DIMS)
    text = paragraph(f"Replay of {labels}") + to_text(table, right=("stored", "replayed"))
    if replay.identical:
        return text + "\nThe stored verdict is confirmed, and the final loss agrees bit for bit.\n"
    return text + "\nThe stored verdict is confirmed.\n" * replay.confirmed
