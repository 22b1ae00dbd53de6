"""The random streams that data are drawn from, none of which a network's start uses."""

from enum import IntEnum

import numpy as np


class Stream(IntEnum):
    """One stream for each purpose, so that choosing other labels leaves the inputs alone."""

    INPUTS = 0
    LABELS = 1
    SUBSET = 2
    SHUFFLE = 3

    def generator(self, seed: int) -> np.random.Generator:
        """Networks draw from PCG64, so no seed and width can give a network these numbers."""
        sequence = np.random.SeedSequence(seed, spawn_key=(int(self),))
        return np.random.Generator(np.random.Philox(sequence))
