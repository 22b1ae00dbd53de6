"""One round of a search: which cells get more runs, and how many.

A bracket closes when one width is shown to exceed ε, and every width from a little above it
passes. The round forecasts what that would cost at each place, and works on the cheapest. A poor
forecast wastes runs but cannot make a bracket wrong, as the tests are valid under any stopping.

Arrays are (curve, epsilon, width).
"""

import numpy as np
from scipy.special import rel_entr

from sweep.analysis.inference import Inference
from sweep.analysis.threshold import Counts, bracket
from sweep.core.arrays import Booleans, Floats, Integers

#: The runs that each cell gets in the first round.
FIRST_RUNS = 16
#: A round multiplies the runs of a cell that it works on by a factor between these.
LEAST_GROWTH, MOST_GROWTH = 1.2, 2.0
#: A cell's cost is forecast as if its share were this many standard errors more favourable.
OPTIMISM = 1.0
#: A cell is given up if the cap could not settle it even with this many in its favour.
GIVE_UP_MARGIN = 3.0
#: A mixture test needs about this much more log likelihood than one that knows the probability.
MIXTURE_PENALTY = 0.6
#: The smoother's penalty on bends, and the count that keeps a cell with no failure finite.
STIFFNESS, PSEUDO_COUNT = 10.0, 0.1
#: A run costs about as much as its width plus this many neurons.
OVERHEAD = 300


def closing_positions(widths: Integers, factor: float) -> Integers:
    """For each position of a bracket's lower end, the last upper end that would close it."""
    return np.append(np.searchsorted(widths, widths * factor, side="right") - 1, len(widths))


def more_runs(
    counts: Counts,
    widths: Integers,
    epsilon: Floats,
    closing: Integers,
    cap: int,
    inference: Inference,
) -> Integers:
    """The runs to add to each (curve, width)."""
    runs = counts.runs[:, 0]
    if not runs.all():
        return np.where(runs == 0, min(FIRST_RUNS, cap), 0)
    lower, upper = (end[..., None] for end in bracket(counts, epsilon, inference))
    passed = inference.shows_below(counts.not_holding, counts.runs, epsilon)
    exceeding_error = inference.shared(len(widths)).error
    to_pass = _forecast(counts.not_holding, counts.runs, epsilon, -1, inference.error, cap)
    to_exceed = _forecast(counts.failures, counts.runs, epsilon, +1, exceeding_error, cap)
    position = np.arange(len(widths))
    to_pass = np.where(passed, 0, to_pass)
    to_exceed = np.where(position < lower, 0, to_exceed)

    passing, exceeding = _cheapest(to_pass, to_exceed, widths + OVERHEAD, closing, lower)
    # Where the cap lets no bracket close, narrow it as far as it can go.
    stuck = ~(passing | exceeding).any(axis=-1, keepdims=True)
    blocked = np.logical_or.accumulate(np.isinf(to_pass)[..., ::-1], axis=-1)[..., ::-1]
    passing |= stuck & ~blocked
    exceeding |= stuck & np.isfinite(to_exceed) & ~passed

    needed = np.maximum(np.where(passing, to_pass, 0), np.where(exceeding, to_exceed, 0))
    needed = np.where(upper > closing[lower], needed, 0).max(axis=1)
    return np.minimum(np.ceil(np.minimum(needed, (MOST_GROWTH - 1) * runs)), cap - runs).astype(int)


def _forecast(
    count: Integers, runs: Integers, epsilon: Floats, side: int, error: float, cap: int
) -> Floats:
    """The further runs until a cell is shown to lie on one `side` of ε; inf if it is given up."""

    def evidence_per_run(share: Floats) -> Floats:
        share = share.clip(max=1)
        divergence = rel_entr(share, epsilon) + rel_entr(1 - share, 1 - epsilon)
        return np.where(side * (share - epsilon) > 0, divergence, 0).clip(min=1e-30)

    missing = MIXTURE_PENALTY - np.log(error) - runs * evidence_per_run(count / runs)
    log_share, spread = _smoothed(count, runs)
    share = np.exp(log_share + side * OPTIMISM * spread)
    # A cell that has never failed is asked for just the runs that would pass it.
    likely = missing / evidence_per_run(share if side > 0 else np.where(count > 0, share, 0))
    # The square root of a count has a standard error of about 1/2.
    best_case = (np.sqrt(count) + side * GIVE_UP_MARGIN / 2).clip(min=0) ** 2 / runs
    hopeful = (runs < cap) & (cap * evidence_per_run(best_case) >= -np.log(error))
    return np.where(hopeful, likely.clip((LEAST_GROWTH - 1) * runs, 4 * cap), np.inf)


def _smoothed(count: Integers, runs: Integers) -> tuple[Floats, Floats]:
    """Each cell's log failure probability and its standard error, borrowing from the neighbours.

    This is Whittaker's smoother. Without it, a cell with a few unlucky runs is never tried again.
    """
    identity = np.eye(runs.shape[-1])
    bends, precision = np.diff(identity, 2, axis=0), count + PSEUDO_COUNT
    covariance = np.linalg.inv(precision[..., None] * identity + STIFFNESS * bends.T @ bends)
    observed = precision * np.log(precision / (runs + 1))
    smooth = (covariance @ observed[..., None])[..., 0]
    return smooth, np.sqrt(np.diagonal(covariance, axis1=-2, axis2=-1))


def _cheapest(
    to_pass: Floats, to_exceed: Floats, cost: Integers, closing: Integers, lower: Integers
) -> tuple[Booleans, Booleans]:
    """The cells that must pass, and the one that must exceed ε, to close the bracket cheapest."""
    nothing, position = np.zeros_like(to_pass[..., :1]), np.arange(len(cost))
    from_here = np.cumsum((to_pass * cost)[..., ::-1], axis=-1)[..., ::-1]
    # Entry i is the cost of the bracket whose lower bound is at position i.
    total = np.concatenate([nothing, to_exceed * cost], axis=-1)
    total += np.concatenate([from_here, nothing], axis=-1)[..., closing]
    total[np.arange(len(closing)) < lower] = np.inf
    best = total.argmin(axis=-1, keepdims=True)
    possible = np.isfinite(total).any(axis=-1, keepdims=True)
    return possible & (position >= closing[best]), possible & (position == best - 1)
