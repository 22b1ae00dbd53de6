"""The two main analyses as tables, each with its caption in `attrs`."""

import math

import pandas as pd
import xarray as xr

from sweep.analysis import failure_probability, rare_width, smallest_width
from sweep.analysis.arguments import CAPITAL_LAMBDA, Rate, checked_rate
from sweep.analysis.inference import Interval
from sweep.analysis.inputs import select
from sweep.analysis.rare import has_estimates
from sweep.cube.selection import options_of, with_axes, with_constants
from sweep.tables.causes import with_causes
from sweep.tables.frames import tidy
from sweep.wording.estimates import NOT_CERTIFIED
from sweep.wording.numbers import label
from sweep.wording.success import fit_in_words, method_in_words

BRACKET = "in the interval (above, upper]"


def failure_table(
    cube: xr.Dataset, rate: Rate = 1.0, confidence: float = 0.95, interval: Interval = "anytime"
) -> pd.DataFrame:
    """One row for each dataset, width and η."""
    result = failure_probability(cube, rate, confidence, interval=interval)
    table = tidy(result.drop_vars("uncounted"))
    table.attrs["caption"] = (
        f"The probability that a run fails to {success_in_words(cube, rate)}. "
        f"lower and upper bound it {at_confidence(result)}. Undecided runs count as failing in "
        f"estimate and upper, and as holding in lower. {method_in_words(options_of(cube))}"
    ).rstrip()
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
    demands = demands_of(cube, rate)
    columns = result[["estimate", "lower", "upper", "above"]].assign(
        log10_theorem_width=demands.log10_width_min.variable,
        log10_theorem_eta=demands.log10_eta_max.variable,
        advice=result.advice,
    )
    table = tidy(columns)
    # More steps may be what a fit lacks, and only its data tell.
    if options_of(cube).is_fit and {"dataset", "eta"} <= {*cube.coords}:
        data = with_axes(with_constants(cube))
        for dataset, rows in tidy(with_axes(columns)).groupby("dataset"):
            advice = with_causes(rows, data.sel(dataset=dataset), rate)[0].advice
            table.loc[advice.index, "advice"] = advice
    table.attrs["caption"] = (
        f"The smallest width from which a run fails to {success_in_words(cube, rate)} with "
        "probability at most epsilon. Only the grid's widths were "
        f"run, so it lies {BRACKET}, {at_confidence(result)}. There is no estimate "
        "where the seeds are too few for epsilon. The theorem's width and largest eta are those of "
        f"{title_of(result_for(rate))}. {method_in_words(options_of(cube))}"
    ).rstrip()
    if has_estimates(cube, rate):
        estimated = rare_width(cube, rate)
        for name in map(str, estimated):
            table[f"rare_{name}"] = tidy(estimated)[name]
        table.attrs["caption"] += f" The columns named rare use splitting too. {NOT_CERTIFIED}"
    return table


def demands_of(cube: xr.Dataset, rate: Rate) -> xr.Dataset:
    """The width and the η that the paper demands at this rate, as logarithms."""
    return select(cube, ["log10_width_min", "log10_eta_max"], along=[]).sel(result=result_for(rate))


def for_readers(thresholds: pd.DataFrame) -> pd.DataFrame:
    """A `threshold_table` whose bracket cannot be mistaken for an exact width.

    `lower` is a grid width, and equals `upper` when the answer lies anywhere between two of them.
    """
    table = thresholds.drop(columns="lower").rename(columns={"upper": "at_most"})
    table.insert(list(table).index("at_most"), "above", table.pop("above"))
    table.attrs["caption"] = thresholds.attrs["caption"].replace(BRACKET, "between the two bounds")
    return table


def bracket_in_words(above: float, upper: float) -> str:
    """
    >>> [bracket_in_words(*ends) for ends in [(64, 128), (0, 16), (512, math.inf), (0, math.inf)]]
    ['above 64, at most 128', 'at most 16', 'above 512', 'unknown']
    """
    ends = {f"above {above:.0f}": above > 0, f"at most {upper:.0f}": upper < math.inf}
    return ", ".join(words for words, known in ends.items() if known) or "unknown"


def result_for(rate: Rate) -> str:
    """The result of the paper that a width measured at this rate is set beside."""
    return CAPITAL_LAMBDA if checked_rate(rate) == CAPITAL_LAMBDA else "theorem_4_3"


def title_of(result: str) -> str:
    """
    >>> title_of("theorem_4_3")
    'Theorem 4.3'
    """
    return result.replace("_", " ", 1).replace("_", ".").capitalize()


def success_in_words(cube: xr.Dataset, rate: Rate) -> str:
    """What a run must do to succeed, after "to"."""
    options = options_of(cube)
    return fit_in_words(options) if options.is_fit else f"keep {rate_in_words(rate)} at every step"


def rate_in_words(rate: Rate) -> str:
    multiple = checked_rate(rate)
    times = "" if isinstance(multiple, str) or multiple == 1 else f"{label(multiple)} times "
    return f"{times}the rate of {title_of(result_for(rate))}"


def percent(confidence: float) -> str:
    return f"{100 * confidence:.10g}%"


def at_confidence(result: xr.Dataset) -> str:
    return f"at {percent(result.attrs['confidence'])} confidence ({result.attrs['interval']})"
