"""The events A1–A6 of equation 132. Theorem 4.3's proof needs a start to meet all six."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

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
    if not len(epsilon) or not proof_applies(problem):
        return np.full((len(epsilon), len(EVENTS)), np.nan)
    output, known = start.output, _demands_by_problem.setdefault(problem, {})
    if (key := (len(output), *epsilon)) not in known:
        known[key] = _demands(problem, len(output), np.asarray(epsilon, dtype=float))
    radius, limits = known[key]

    # Σₖ Σᵢ aₖ²·1[|Z[k, i]| ≤ R]
    distances = np.abs(start.preactivations).ravel()
    near = np.flatnonzero(distances <= radius.max())
    may_flip = (distances[near] <= radius[:, None]) @ output[near // problem.samples] ** 2
    measured = np.empty(limits.shape)
    measured[:, 0] = start.residual @ start.residual
    measured[:, 1] = np.abs(output).max()
    measured[:, 2] = np.abs(start.gram_g - problem.limit_g).max()
    measured[:, 3] = 2 * problem.samples * may_flip  # A4's sum, over pairs of samples
    measured[:, 4] = may_flip
    measured[:, 5] = output @ output
    return (measured <= limits).astype(float)


class _Demands(NamedTuple):
    radius: Floats  #: R, for each ε
    limits: Floats  #: the most that each event allows its quantity to be, (len(epsilon), 6)


#: By width and ε. All seeds share them, and they cost more than a narrow start's own check.
_demands_by_problem: WeakKeyDictionary[Problem, dict[tuple[float, ...], _Demands]] = (
    WeakKeyDictionary()
)


def _demands(problem: Problem, width: int, epsilon: Floats) -> _Demands:
    data = Constants.of_problem(problem)
    m, delta, radius = problem.samples, delta_of(epsilon), data.radius(epsilon)
    limits = np.empty((len(epsilon), len(EVENTS)))
    limits[:, 0] = data.mean_square_residual / delta
    limits[:, 1] = output_weight_bound(width, epsilon)
    limits[:, 2] = data.gap / (4 * m)
    limits[:, 3] = data.gap / 4
    limits[:, 4] = 2 * m * radius / (np.sqrt(2 * np.pi) * delta * data.norm_min)
    limits[:, 5] = 1 / delta
    return _Demands(radius, limits)


def guaranteed_probability(event: str, data: Constants, width: Values, epsilon: Values) -> Values:
    """The least probability that its lemma gives an event of EVENTS, such as "A3".

    That is 1 − ε/6, or 0 where the lemma's hypothesis fails. R meets the hypotheses on it by
    construction, which leaves Lemma 3.15's on the width.
    """
    with np.errstate(divide="ignore"):
        wide_enough = width >= data.concentration_width(epsilon)
    return (1 - delta_of(epsilon)) * (wide_enough | (event != "A3"))
