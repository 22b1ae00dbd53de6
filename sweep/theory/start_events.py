"""The events A1–A6 of equation 132. Theorem 4.3's proof needs a start to meet all six."""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.model.problem import Problem
from sweep.core.model.start import Start
from sweep.theory.constants import Constants, Values, delta_of, output_weight_bound


class StartEvent(NamedTuple):
    name: str
    lemma: str  #: the result that bounds its probability
    meaning: str


EVENTS = (
    StartEvent("A1", "Lemma 3.2", "the initial residual is small"),
    StartEvent("A2", "Lemma 3.5", "every output weight is small"),
    StartEvent("A3", "Lemma 3.15", "the initial Gram matrix is near its limit"),
    StartEvent("A4", "Lemma 3.18", "neurons that may flip barely affect the Gram matrix"),
    StartEvent("A5", "Lemma 4.1", "neurons that may flip carry little output weight"),
    StartEvent("A6", "Lemma 4.1", "the output weights have a small norm"),
)


def proof_applies(problem: Problem) -> bool:
    """Whether this is Setting 2.7 with λ, μ > 0, as Theorem 4.3 assumes."""
    return problem.setting.is_papers and min(problem.lambda_min_g, problem.lambda_min_h) > 0


def start_events(problem: Problem, start: Start, epsilon: Floats) -> Floats:
    """(len(epsilon), 6): 1 where the start meets an event, 0 where not, NaN outside the paper."""
    epsilon = np.asarray(epsilon, dtype=float)
    met = np.full((len(epsilon), len(EVENTS)), np.nan)
    if not epsilon.size or not proof_applies(problem):
        return met

    data = Constants.of_problem(problem)
    m, delta, radius = problem.samples, delta_of(epsilon), data.radius(epsilon)
    # Σₖ Σᵢ aₖ²·1[|Z[k, i]| ≤ R]. The sum in A4, over pairs of samples, counts each term 2m times.
    distances = np.abs(start.preactivations).ravel()
    near = np.flatnonzero(distances <= radius.max())
    may_flip = (distances[near] <= radius[:, None]) @ start.output[near // m] ** 2

    met[:, 0] = start.residual @ start.residual <= data.mean_square_residual / delta
    met[:, 1] = np.abs(start.output).max() <= output_weight_bound(len(start.output), epsilon)
    met[:, 2] = np.abs(start.gram_g - problem.limit_g).max() <= data.gap / (4 * m)
    met[:, 3] = 2 * m * may_flip <= data.gap / 4
    met[:, 4] = may_flip <= 2 * m * radius / (np.sqrt(2 * np.pi) * delta * data.norm_min)
    met[:, 5] = start.output @ start.output <= 1 / delta
    return met


def guaranteed_probability(event: str, data: Constants, width: Values, epsilon: Values) -> Values:
    """The least probability that its lemma gives an event of EVENTS, such as "A3".

    That is 1 − ε/6, or 0 where the lemma's hypothesis fails. R meets the hypotheses on it by
    construction, which leaves Lemma 3.15's on the width.
    """
    with np.errstate(divide="ignore"):
        wide_enough = width >= data.concentration_width(epsilon)
    return (1 - delta_of(epsilon)) * (wide_enough | (event != "A3"))
