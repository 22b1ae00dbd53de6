"""The diagnostics of a network. One entry of `DIAGNOSTICS` is all that a new one needs.

The driver reads this table too, so the module imports nothing that is compiled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from sweep.core.measuring.snapshot import Snapshot


class Moment(Enum):
    """When a diagnostic is measured. The value is the suffix of its variable in the cube."""

    START = "_initial"
    END = "_final"
    PROBES = "_probe"  #: each probe step that the run reaches


@dataclass(frozen=True)
class Diagnostic:
    """One number that is measured on a network at some moments of each run."""

    name: str
    description: str
    measure: Callable[["Snapshot"], float]
    moments: tuple[Moment, ...] = (Moment.END, Moment.PROBES)

    def variable(self, moment: Moment) -> str:
        """Its name in the cube. With only one moment, it needs no suffix."""
        return self.name + moment.value if len(self.moments) > 1 else self.name


ALWAYS = tuple(Moment)
BOTH_ENDS = (Moment.START, Moment.END)

DIAGNOSTICS = (
    Diagnostic("lambda_min_g", "least eigenvalue of 𝒢", lambda now: now.least.g, ALWAYS),
    Diagnostic("lambda_min_h", "least eigenvalue of ℋ", lambda now: now.least.h, ALWAYS),
    Diagnostic("distance_g", "spectral distance of 𝒢 from G", lambda now: now.gap.g, BOTH_ENDS),
    Diagnostic("distance_h", "spectral distance of ℋ from H", lambda now: now.gap.h, BOTH_ENDS),
    Diagnostic("drift_g", "spectral distance of 𝒢 from its start", lambda now: now.drift.g),
    Diagnostic("drift_h", "spectral distance of ℋ from its start", lambda now: now.drift.h),
    Diagnostic("flipped_share", "share of activations flipped", lambda now: now.flipped_share),
    Diagnostic(
        "weight_movement",
        "largest movement of a neuron's weights",
        lambda now: now.movement.weights,
    ),
    Diagnostic(
        "bias_movement", "largest movement of a neuron's bias", lambda now: now.movement.bias
    ),
    Diagnostic(
        "sliding_pairs",
        "(neuron, sample) pairs sliding along zero",
        lambda now: int(np.count_nonzero(now.sliding)),
        (Moment.END,),
    ),
)

#: The diagnostics of each moment, by their names in the cube.
AT_MOMENT = {
    moment: {each.variable(moment): each for each in DIAGNOSTICS if moment in each.moments}
    for moment in Moment
}
