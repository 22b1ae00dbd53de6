"""What a study would cost, as `sweep plan` prints it."""

from typing import TYPE_CHECKING

import pandas as pd
from rich.filesize import decimal

from sweep.tables.formats import paragraph, to_text
from sweep.wording.numbers import number

if TYPE_CHECKING:
    from sweep.engine.forecast import Forecast

UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3_600, "minutes": 60}
#: The table lists only the dearest of more datasets and widths than this.
MOST_ROWS = 20


def forecast_in_words(forecast: "Forecast", store: str) -> str:
    cpu_time = (
        f"about {duration(forecast.cpu_seconds)} ({span(*forecast.cpu_range)}), over all workers"
    )
    facts = {
        "Store": store,
        "Runs": f"{forecast.runs:,}: {forecast.done:,} done, {forecast.missing:,} missing",
        "CPU time": cpu_time if forecast.missing else "none",
        "Memory": f"about {decimal(forecast.worker_bytes)} a worker, "
        f"and at most {decimal(forecast.task_bytes)} more for its run",
        "Store size": f"about {decimal(forecast.store_bytes)}",
    }
    lines = "".join(f"{name:<17}{fact}\n" for name, fact in facts.items())
    notes = "".join(paragraph(f"* {note}", indent="  ") for note in forecast.notes)
    return "\n".join(filter(None, [lines, _by_width(forecast), notes]))


def _by_width(forecast: "Forecast") -> str:
    costs = forecast.cpu_by_width
    if len(costs) < 2:
        return ""
    dearest = sorted(costs, key=lambda key: costs[key].likely)[-MOST_ROWS:]
    rows = [
        (*key, span(cost.low, cost.high), f"{cost.likely / forecast.cpu_seconds:.0%}")
        for key, cost in costs.items()
        if key in dearest
    ]
    frame = pd.DataFrame(rows, columns=["dataset", "width", "CPU time", "share"])
    rest = f"and {len(costs) - len(rows):,} cheaper ones\n" if len(costs) > len(rows) else ""
    return to_text(frame, right=["share"]) + rest


def span(low: float, high: float) -> str:
    """
    >>> span(20, 45), span(100, 400)
    ('20 to 45 seconds', '100 seconds to 6.7 minutes')
    """
    amount, unit = duration(low).split()
    return f"{amount if duration(high).endswith(unit) else duration(low)} to {duration(high)}"


def duration(seconds: float) -> str:
    """
    >>> [duration(seconds) for seconds in (0.0123, 100, 9_000, 4e11)]
    ['0.012 seconds', '100 seconds', '2.5 hours', '13000 years']
    """
    unit = next((unit for unit, length in UNITS.items() if seconds >= 2 * length), "seconds")
    return f"{number(float(f'{seconds / UNITS.get(unit, 1):.2g}'))} {unit}"
