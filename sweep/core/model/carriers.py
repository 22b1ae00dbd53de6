"""The samples that a mode of a kernel lives on."""

import numpy as np

from sweep.core.arrays import Floats, Integers

#: The carriers of a mode hold at least this share of its squared norm.
CARRIED_SHARE = 0.8


def carriers(mode: Floats) -> Integers:
    """The positions of the fewest samples that carry most of an (m,) mode, the largest first.

    >>> carriers(np.array([0.1, -0.6, 0.1, 0.7])).tolist()
    [3, 1]
    """
    order = np.argsort(-np.abs(mode), kind="stable")
    carried = np.cumsum(mode[order] ** 2)
    return order[: carried.searchsorted(CARRIED_SHARE * carried[-1]) + 1]
