"""What the proof of Theorem 4.3 allows along a trajectory, with its lemmas taken at δ = ε/6.

Arguments broadcast. A limit is promised only under its lemma's hypotheses, so a run that is past
it contradicts nothing: it shows a hypothesis that the run does without.
"""

from typing import NamedTuple

import numpy as np

from sweep.theory.constants import Constants, Values, output_weight_bound


class Limit(NamedTuple):
    quantity: str  #: a variable of the cube, less its suffix such as `_probe`
    result: str
    value: Values
    is_upper: bool = True


def movement_limits(
    data: Constants, width: Values, epsilon: Values, loss_initial: Values
) -> list[Limit]:
    """Lemma 3.6: on event A2, how far a neuron moves while the loss stays under the envelope."""
    residual_norm = np.sqrt(data.samples * loss_initial)
    reach = np.sqrt(data.samples) * output_weight_bound(width, epsilon)
    bias = 4 * residual_norm * reach / data.eigenvalue_sum
    return [
        Limit("weight_movement", "Lemma 3.6", data.norm_max * bias),
        Limit("bias_movement", "Lemma 3.6", bias),
    ]


def radius_limits(data: Constants, epsilon: Values) -> list[Limit]:
    """Proposition 4.2: how far a neuron moves at the theorem's η and width, on all six events."""
    bias = data.radius(epsilon) / 2
    return [
        Limit("weight_movement", "Proposition 4.2", bias / data.norm_max),
        Limit("bias_movement", "Proposition 4.2", bias),
    ]


def gram_limits(data: Constants) -> list[Limit]:
    """The Gram matrices on events A3 and A4, while no pre-activation has moved by more than R."""
    return [
        limit
        for gram, least in (("g", data.lambda_min_g), ("h", data.lambda_min_h))
        for limit in (
            Limit(f"distance_{gram}", "Lemma 3.16", least / 4),  # at step 0
            Limit(f"drift_{gram}", "Lemma 3.19", least / 4),
            Limit(f"lambda_min_{gram}", "Lemma 3.22", least / 2, is_upper=False),
        )
    ]
