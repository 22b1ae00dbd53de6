"""Room that every epoch of a run uses again. It holds nothing from one call to the next."""

from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.compiling.vectors import padded


class Scratch(NamedTuple):
    """M is the number of samples m, padded to whole lanes."""

    first: Floats  #: (M,)
    second: Floats  #: (M,)
    square: Floats  #: (m, M)


def empty_scratch(samples: int) -> Scratch:
    room = np.empty((samples + 2, padded(samples)))
    return Scratch(room[0], room[1], room[2:])
