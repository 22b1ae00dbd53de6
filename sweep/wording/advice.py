"""What stands between a study and its answer, and what the user can do about it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from sweep.wording.numbers import label


class Cause(StrEnum):
    """Why a run neither holds nor fails at the rate in question."""

    ERROR = "error"
    UNLISTED_RATE = "unlisted_rate"  #: it stopped once the spec's own `rates` were decided
    STEP_LIMIT = "step_limit"
    TAIL = "tail"  #: it converged, and its tail is too close to call or cannot be followed
    DEGENERATE = "degenerate"  #: it drew data that cannot be trained on
    UNKNOWN = "unknown"  #: the selection has left out the variable that tells


NO_WIDTHS = "needs at least one width"
EXPLANATIONS = {
    Cause.ERROR: "ended in an error (`sweep status` shows why, and running again retries)",
    Cause.UNLISTED_RATE: "did not aim at this rate (add {rate} to the spec's `rates`)",
    Cause.STEP_LIMIT: "reached the step limit (raise `max_steps`)",
    Cause.TAIL: (
        "converged with a tail that is too close to call or cannot be followed (more steps will "
        "not help; a lower rate or wider networks may)"
    ),
    Cause.DEGENERATE: (
        "drew degenerate data (`sweep status` shows why; `drop_duplicates` removes equal rows)"
    ),
    Cause.UNKNOWN: "stopped for an unknown reason (keep `stop_reason` in the selection)",
}


@dataclass(frozen=True)
class Obstacles:
    """Why the widest width of a curve does not pass, which leaves the bracket with no upper end."""

    width: int
    rate: float  #: as a multiple of Theorem 4.3's
    fails_too_often: bool  #: its known failures alone make up a share of ε or more
    infinite_width_fails: bool
    #: The seeds with which it would pass if its shares persist. NaN if no number would do.
    seeds_needed: float
    #: Its undecided runs by cause, if they are what keeps it from passing.
    undecided: Mapping[Cause, int]
    is_fit: bool  #: whether success is a fit, which may fail for want of steps at every width


def advise(obstacles: Obstacles) -> str:
    """What the upper end of the bracket needs."""
    width, seeds = obstacles.width, obstacles.seeds_needed
    causes = explain_undecided(obstacles.undecided, obstacles.rate)
    if not math.isnan(seeds):
        more_seeds = f"needs about {seeds:,.0f} seeds at width {width}"
        return f"{more_seeds}, or its undecided runs settled: {causes}" if causes else more_seeds
    if obstacles.infinite_width_fails:
        return "needs a smaller η or rate: an infinitely wide network fails too"
    if obstacles.fails_too_often:
        return f"needs networks wider than {width}" + ", or more `steps`" * obstacles.is_fit
    if causes:
        return f"needs the undecided runs at width {width} settled: {causes}"
    return "needs a larger ε: no feasible number of seeds resolves this one"


def explain_undecided(counts: Mapping[Cause, int], rate: float) -> str:
    """Each cause that occurs, with its number of runs and its remedy.

    >>> explain_undecided({Cause.STEP_LIMIT: 3, Cause.TAIL: 0}, rate=1)
    '3 reached the step limit (raise `max_steps`)'
    """
    multiple = label(float(f"{rate:.12g}"))  # as many digits as a spec tells apart
    return "; ".join(
        f"{count:,} {EXPLANATIONS[cause].format(rate=multiple)}"
        for cause, count in counts.items()
        if count
    )
