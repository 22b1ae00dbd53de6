"""The two main analyses as tables, each with its caption in `attrs`."""

import pandas as pd
import xarray as xr

from sweep.analysis import failure_probability, smallest_width
from sweep.analysis.counting import CAPITAL_LAMBDA, Rate, checked_rate
from sweep.tables.formats import label
from sweep.tables.frames import tidy


def failure_table(cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95) -> pd.DataFrame:
    """One row for each dataset, width and η."""
    result = failure_probability(cube, rate, confidence)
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


def threshold_table(cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95) -> pd.DataFrame:
    """One row for each dataset, η and ε, beside what the paper demands."""
    result = smallest_width(cube, rate, confidence)
    demands = cube[["log10_width_min", "log10_eta_max"]].sel(result=result_for(rate))
    columns = result[["estimate", "lower", "upper"]].assign(
        log10_theorem_width=demands.log10_width_min.variable,
        log10_theorem_eta=demands.log10_eta_max.variable,
        advice=result.advice,
    )
    table = tidy(columns)
    table.attrs["caption"] = (
        "The smallest grid width from which a run fails to keep "
        f"{rate_in_words(rate)} with probability at most epsilon. lower and upper bound it "
        f"{_method(result)}. The theorem's width and largest eta are those of "
        f"{title_of(result_for(rate))}."
    )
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
