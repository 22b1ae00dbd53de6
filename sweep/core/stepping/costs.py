"""The cost models by which the methods choose, in processor cycles. Nothing here is compiled."""

import math
from typing import NamedTuple

from sweep.core.model.network import NARROW, Network, moves_by_sample
from sweep.core.model.problem import Problem
from sweep.core.options import FLOOR

#: A run that is decided by its tail goes on until its loss has shrunk by e to this power.
LOG_SHRINKAGE = -math.log(FLOOR)
#: A whole run of the leap method, with its diagnostics, costs about as much as this many leaps.
LEAPS_A_RUN = 200
#: A step multiplies the fastest mode by 1 − gain, and diverges beyond a gain of 2. Leaps damp that
#: mode whatever its gain, so they are taken only below this one.
MOST_GAIN = 1.7


class Costs(NamedTuple):
    dense_step: float
    epoch: float  #: the passes over the whole network
    opening_pair: float  #: taking one watched pair out of the network, and putting it back
    stepping_pair: float  #: one step of one watched pair
    walking: float  #: the rest of one step of an epoch
    leap: float


def costs_of(width: int, samples: int, columns: int) -> Costs:
    """For a network of this width on inputs X̃ of this shape."""
    depth = samples if moves_by_sample(samples, columns) else 2 * columns
    leap = width * (samples * (depth / 6 + 2) + 20) + samples**3 / 50 + 10 * samples**2 + 3e5
    # What one (neuron, sample) pair costs to move: by looking up, and perhaps by a product.
    moving = samples / 24 if moves_by_sample(samples, columns) else columns / 8
    dense = (width + 10) * (samples * (moving + 1.5) + 20) + 1500
    epoch = dense + width * samples + 2 * samples**2 + 8000
    if width <= NARROW:
        dense = (width + 1) * samples * (depth / 8 + 1) + 100
    stepping_pair = 0.28 * samples + 2.5
    walking = samples / 2 * stepping_pair + 200
    return Costs(dense, epoch, 6.0 * samples + 260, stepping_pair, walking, leap)


def estimate_costs(network: Network) -> Costs:
    return costs_of(len(network.output), *network.inputs.shape)


def steps_to_converge(problem: Problem, eta: float) -> float:
    """The steps of a run that sustains just the theorem's rate, as runs near the transition do."""
    return LOG_SHRINKAGE / (eta * problem.decay)


def saving_by_leaps(problem: Problem, width: int, steps: float) -> float:
    """Roughly how many times cheaper leaping is, for a run of so many steps."""
    costs = costs_of(width, *problem.inputs.shape)
    watched = min(0.4 * width, 4 * problem.samples) + problem.samples / 2
    step = min(watched * costs.stepping_pair, costs.dense_step)
    return steps * step / (LEAPS_A_RUN * costs.leap)
