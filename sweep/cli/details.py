"""The engine's forecasts and replays in words."""

from typing import TYPE_CHECKING

import pandas as pd
from rich.filesize import decimal

from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube.variables import RUN_DIMS
from sweep.tables.formats import paragraph, to_text
from sweep.wording.numbers import number

if TYPE_CHECKING:
    from sweep.engine.forecast import Forecast
    from sweep.engine.replaying import Replay

UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3_600, "minutes": 60}
COMPARED = ("steps", "first_violation", "rate_low", "rate_high", "loss_initial", "loss_final")


def forecast_in_words(forecast: "Forecast", store: str) -> str:
    cpu_time = f"about {duration(forecast.cpu_seconds)}, shared among the workers"
    facts = {
        "Store": store,
        "Runs": f"{forecast.runs:,}: {forecast.done:,} done, {forecast.missing:,} missing",
        "CPU time": cpu_time if forecast.missing else "none",
        "Memory per task": f"at most {decimal(forecast.task_bytes)}",
        "Store size": f"about {decimal(forecast.store_bytes)}",
    }
    lines = "".join(f"{name:<17}{fact}\n" for name, fact in facts.items())
    return lines + "\n" + "".join(paragraph(f"* {note}", indent="  ") for note in forecast.notes)


def duration(seconds: float) -> str:
    """
    >>> [duration(seconds) for seconds in (0.0123, 100, 9_000, 4e11)]
    ['0.012 seconds', '100 seconds', '2.5 hours', '13000 years']
    """
    unit = next((unit for unit, length in UNITS.items() if seconds >= 2 * length), "seconds")
    return f"{number(float(f'{seconds / UNITS.get(unit, 1):.2g}'))} {unit}"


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
    cell = ", ".join(f"{axis} {stored[axis].item()}" for axis in RUN_DIMS)
    text = paragraph(f"Replay of {cell}") + to_text(table, right=("stored", "replayed"))
    if replay.identical:
        return text + "\nThe stored verdict is confirmed, and the final loss agrees bit for bit.\n"
    return text + "\nThe stored verdict is confirmed.\n" * replay.confirmed
