"""The two main analyses as tables, each with its caption in `attrs`."""

import pandas as pd
import xarray as xr

from sweep.analysis import failure_probability, smallest_width
from sweep.analysis.arguments import CAPITAL_LAMBDA, Rate, checked_rate
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import select
from sweep.tables.frames import tidy
from sweep.wording.numbers import label

BRACKET = "in the interval (above, upper]"


def failure_table(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, interval: Interval = "anytime"
) -> pd.DataFrame:
    """One row for each dataset, width and η."""
    result = failure_probability(cube, rate, confidence, interval=interval)
    table = tidy(result.drop_vars("uncounted"))
    table.attrs["caption"] = (
        f"The probability that a run fails to keep {rate_in_words(rate)} at every step. "
        f"lower and upper bound it {_method(result)}. Undecided runs count as failing in "
        "estimate and upper, and as holding in lower."
    )
    if uncounted := int(result.uncounted.sum()):
        table.attrs["caption"] += (
            f" Runs that follow a pending seed do not count yet ({uncounted})."
        )
    return table


def threshold_table(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, interval: Interval = "anytime"
) -> pd.DataFrame:
    """One row for each dataset, η and ε, beside what the paper demands."""
    result = smallest_width(cube, rate, confidence, interval=interval)
    demands = select(cube, ["log10_width_min", "log10_eta_max"], along=[])
    demands = demands.sel(result=result_for(rate))
    columns = result[["estimate", "lower", "upper", "above"]].assign(
        log10_theorem_width=demands.log10_width_min.variable,
        log10_theorem_eta=demands.log10_eta_max.variable,
        advice=result.advice,
    )
    table = tidy(columns)
    table.attrs["caption"] = (
        "The smallest width from which a run fails to keep "
        f"{rate_in_words(rate)} with probability at most epsilon. Only the grid's widths were "
        f"run, so it lies {BRACKET}, {_method(result)}. There is no estimate "
        "where the seeds are too few for epsilon. The theorem's width and largest eta are those of "
        f"{title_of(result_for(rate))}."
    )
    return table


def for_readers(thresholds: pd.DataFrame) -> pd.DataFrame:
    """A `threshold_table` whose bracket cannot be mistaken for an exact width.

    `lower` is a grid width, and equals `upper` when the answer lies anywhere between two of them.
    """
    table = thresholds.drop(columns="lower").rename(columns={"upper": "at_most"})
    table.insert(list(table).index("at_most"), "above", table.pop("above"))
    table.attrs["caption"] = thresholds.attrs["caption"].replace(BRACKET, "between the two bounds")
    return table


def result_for(rate: Rate) -> str:
    """The result of the paper that a width measured at this rate is set beside."""
    return CAPITAL_LAMBDA if checked_rate(rate) == CAPITAL_LAMBDA else "theorem_4_3"


def title_of(result: str) -> str:
    """
    >>> title_of("theorem_4_3")
    'Theorem 4.3'
    """
    return result.replace("_", " ", 1).replace("_", ".").capitalize()


def rate_in_words(rate: Rate) -> str:
    multiple = checked_rate(rate)
    times = "" if isinstance(multiple, str) or multiple == 1 else f"{label(multiple)} times "
    return f"{times}the rate of {title_of(result_for(rate))}"


def percent(confidence: float) -> str:
    return f"{100 * confidence:.10g}%"


def _method(result: xr.Dataset) -> str:
    return f"at {percent(result.attrs['confidence'])} confidence ({result.attrs['interval']})"
