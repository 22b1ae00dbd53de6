"""The levels and moves that a pilot fixes, so that no repeat adapts to its own chains."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Moves:
    """Two moves that keep the starts' distribution, and how often each is made."""

    noise: float = 0.6  #: β in ξ ← √(1 − β²)·ξ + β·ζ, which moves every neuron a little
    redrawn: float = 0.3  #: the share of the neurons that the other move draws afresh
    redraw_chance: float = 0.5


@dataclass(frozen=True)
class Level:
    """The starts that score less than `below`, with all that fail in the ladder's ways."""

    below: float
    moves: Moves


#: Why a ladder goes no lower: failures are common at its last level, that level is far less likely
#: than any ε of interest, or the pilot found no lower scores.
End = Literal["failures", "negligible", "stalled"]


@dataclass(frozen=True)
class Ladder:
    """Nested events that lead down to the failures of one way.

    Stage 0 is a sample of all starts, and stage k one of those in level k. Each stage measures the
    share of its starts that lie in the next level, and the last stage the share that fail.
    """

    way: int
    levels: tuple[Level, ...]
    chains: int
    chain_length: int  #: its states: a survivor of the stage before, and one after each move
    end: End

    @property
    def population(self) -> int:
        """The starts of each stage."""
        return self.chains * self.chain_length

    @property
    def moves_per_level(self) -> int:
        return self.population - self.chains

    @property
    def runs(self) -> int:
        """The most starts that one repeat scores."""
        return self.population + len(self.levels) * self.moves_per_level
