"""How one neuron moves in a leap.

Z[k] moves by aₖ·K(s ∘ push), where the *share* sᵢ is the part of the leap for which the pair
(k, i) is active. It is 0 or 1 for most pairs. The others, which cross zero or slide along it, are
the neuron's *members*. Their shares depend on each other, and are found together.
"""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.compiling.jit import inner
from sweep.core.stepping.leaping.sliding import Span, extend, solve

#: The shares have settled once a sweep changes none by more than this.
SETTLED = 1e-3
MOST_SWEEPS = 12
#: A movement below this share of a pair's own pull is rounding.
NEGLIGIBLE = 1e-9


class Members(NamedTuple):
    """Room for one neuron's members. Each array but `listed` has an entry for each member."""

    sample: Integers
    before: Floats  #: Z at the start of the leap
    end: Floats  #: Z at its end, under the present shares
    pull: Floats  #: aₖ·pushᵢ
    share: Floats
    applied: Floats  #: the share that the neuron's whole row of Z has been moved by
    slides: Booleans
    listed: Booleans  #: for each sample, whether it is a member


def no_members(samples: int) -> Members:
    before, end, pull, share, applied = np.empty((5, samples))
    slides, listed = np.zeros((2, samples), np.bool_)
    return Members(np.empty(samples, np.int64), before, end, pull, share, applied, slides, listed)


@inner(long_loops=True)
def best_share(before: float, if_off: float, if_on: float) -> tuple[float, bool]:
    """The share of a pair that moves by `if_off` while inactive and by `if_on` while active.

    The second result says whether it ends the leap sliding.
    """
    if before >= 0:
        if before + if_on >= 0:
            return 1.0, False
        if if_off <= 0:  # the far side carries it on
            return -before / if_on, False
    else:
        if before + if_off < 0:
            return 0.0, False
        if if_on >= 0:
            return (before + if_off) / if_off, False
    return (before + if_off) / (if_off - if_on), True  # the far side pushes it back


@inner(long_loops=True)
def set_share(members: Members, count: int, products: Floats, member: int, share: float) -> None:
    change = (share - members.share[member]) * members.pull[member]
    members.share[member] = share
    sample = members.sample[member]
    for other in range(count):
        members.end[other] += change * products[sample, members.sample[other]]


@inner(long_loops=True)
def hold_sliding(
    members: Members, count: int, products: Floats, span: Span, held: Integers
) -> None:
    """Solve for the shares that leave the sliding members at zero.

    If one would leave [0, 1], all go only as far as it can, it stops sliding, and the rest are
    solved again.
    """
    while True:
        size = 0
        for member in range(count):
            if members.slides[member]:
                held[size], span.solution[size] = member, -members.end[member]
                size = extend(span, size, products, members.sample[member])
        solve(span, size)
        changes, part, released = span.solution, 1.0, -1
        for place in range(size):
            member = held[place]
            changes[place] /= members.pull[member]
            room = 1 - members.share[member] if changes[place] > 0 else members.share[member]
            if not abs(changes[place]) * part <= room:
                part, released = room / abs(changes[place]), member
        for place in range(size if part > 0 else 0):
            share = members.share[held[place]] + part * changes[place]
            set_share(members, count, products, held[place], min(max(share, 0.0), 1.0))
        if released < 0:
            return
        members.slides[released] = False


@inner(long_loops=True)
def settle_shares(
    members: Members, count: int, products: Floats, span: Span, held: Integers
) -> None:
    """Give each member its best share, with the others' as they stand, until none changes."""
    for _ in range(MOST_SWEEPS):
        hold_sliding(members, count, products, span, held)
        settled, corrected = True, False
        for member in range(count):
            sample, before, old = (
                members.sample[member],
                members.before[member],
                members.share[member],
            )
            own = members.pull[member] * products[sample, sample]
            if_off = members.end[member] - before - old * own
            if abs(if_off) <= NEGLIGIBLE * abs(own):  # the neuron has no other active pair
                if_off = 0.0
            share, slides = best_share(before, if_off, if_off + own)
            settled &= abs(share - old) <= SETTLED and slides == members.slides[member]
            members.slides[member] = slides
            if abs(share - old) > 1e-12:
                corrected = True
                set_share(members, count, products, member, share)
        if settled:
            break
    if corrected:
        hold_sliding(members, count, products, span, held)
