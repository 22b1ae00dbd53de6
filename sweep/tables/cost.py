"""What a study would cost, as `sweep plan` prints it."""

from typing import TYPE_CHECKING

from rich.filesize import decimal

from sweep.tables.formats import paragraph
from sweep.wording.numbers import number

if TYPE_CHECKING:
    from sweep.engine.forecast import Forecast

UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3_600, "minutes": 60}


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
