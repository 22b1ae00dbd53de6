"""The pilot: one adaptive descent through the levels, which fixes them and enters no estimate."""

import math
from dataclasses import dataclass, replace

import numpy as np

from sweep.core.arrays import Booleans, Floats
from sweep.splitting.chains import PILOT, Scorer, Stream, choose_parents, joined, propose, step
from sweep.splitting.ladder import End, Ladder, Level, Moves
from sweep.splitting.target import Target

CHAINS, CHAIN_LENGTH = 20, 10
#: Each level is to keep this share of the starts of the level above.
SHARE = 0.2
#: Failures are common enough to count once they make up this share.
COMMON = 0.12
#: The moves are tuned toward this share of them being accepted.
ACCEPTANCE = 0.35
#: Neither move is made less often than this, since the pilot may misjudge it.
LEAST_CHANCE = 0.15
#: A probability this far below another is negligible beside it, even with the pilot's errors.
NEGLIGIBLE = 0.01
#: A repeat gets this many chains for each unit of Σ (1 − share)/share over its stages. Its standard
#: deviation is then about the same part of its mean at any depth, which limits the skew.
CHAINS_PER_ODDS = 0.9
LEAST_CHAINS, MOST_CHAINS = 10, 100


@dataclass(frozen=True)
class PilotResult:
    """What a pilot found. The estimates of its ladders add up to the failure probability."""

    ladders: tuple[Ladder, ...]
    epsilon: float  #: the least ε that it was made for
    pilot_runs: int

    @property
    def runs(self) -> int:
        """The most starts that one repeat scores."""
        return sum(ladder.runs for ladder in self.ladders)


def run_pilot(target: Target, seed: int, epsilon: float) -> PilotResult:
    """Find ladders down to the target's failures, or to where they are negligible beside ε.

    The ways descend side by side, the likeliest first. One that falls far below another's end gets
    no ladder. That biases nothing, since the first ladder then counts its failures.
    """
    pilots = [_WayPilot(target, way, seed, epsilon) for way in target.ways]
    while True:
        found = max((each.probability for each in pilots if each.end), default=0.0)
        going = [each for each in pilots if not each.end and each.probability > NEGLIGIBLE * found]
        if not going:
            break
        max(going, key=lambda each: each.probability).advance()
    ladders = tuple(each.ladder(each.end) for each in pilots if each.end)
    return PilotResult(ladders, epsilon, sum(each.runs for each in pilots))


def most_pilot_runs(target: Target, epsilon: float) -> int:
    return len(target.ways) * CHAINS * (CHAIN_LENGTH + (CHAIN_LENGTH - 1) * _most_levels(epsilon))


def most_bytes(shape: tuple[int, int]) -> int:
    """The memory that the starts of a pilot or a repeat may take: three stages' worth."""
    return 3 * MOST_CHAINS * CHAIN_LENGTH * 8 * math.prod(shape)


def _most_levels(epsilon: float) -> int:
    """Twice as many as any way needs, unless tied scores keep the levels close together."""
    return 2 * math.ceil(math.log(NEGLIGIBLE**2 * epsilon) / math.log(SHARE))


class _WayPilot:
    """The pilot of one way."""

    def __init__(self, target: Target, way: int, seed: int, epsilon: float) -> None:
        self._scorer = Scorer(target, way, target.ways)
        self._stream = Stream(seed, target.shape[0], way, PILOT)
        self._most_levels = _most_levels(epsilon)
        # The other ways go on until they are negligible beside the usual one.
        self._floor = NEGLIGIBLE * epsilon if way == target.ways[0] else 0.0
        self._levels: list[Level] = []
        self._shares: list[float] = []
        self._moves = Moves()
        self.runs = CHAINS * CHAIN_LENGTH
        self.end: End | None = None
        starts = self._stream.at(0).standard_normal((self.runs, *target.shape))
        self._population = self._scorer(starts)

    @property
    def probability(self) -> float:
        """A rough estimate for the last level, or for the failures once they are reached."""
        return math.prod(self._shares)

    def advance(self) -> None:
        """Go down one level, or set `end`."""
        level, share = next_level(self._population.score)
        failing = float(self._population.failing.mean())
        if failing >= COMMON or 0 < failing == share:
            self._shares.append(failing)
            self.end = "failures"
        elif self.probability < self._floor:
            self.end = "negligible"
        elif share == 0 or len(self._levels) == self._most_levels:
            self.end = "stalled"
        else:
            self._renew(level)
            self._levels.append(Level(level, self._moves))
            self._shares.append(share)

    def ladder(self, end: End) -> Ladder:
        odds = sum((1 - share) / share for share in self._shares)
        if end == "negligible":  # Only a rough upper bound is wanted of it.
            odds /= 3
        chains = min(max(math.ceil(CHAINS_PER_ODDS * odds), LEAST_CHAINS), MOST_CHAINS)
        return Ladder(self._scorer.way, tuple(self._levels), chains, CHAIN_LENGTH, end)

    def _renew(self, level: float) -> None:
        """Fill the population again from its starts in this level, tuning the moves meanwhile."""
        rng = self._stream.at(len(self._levels) + 1)
        parents = choose_parents(rng.random(), self._population.score < level, CHAINS)
        states, redraws, useful = [self._population.take(parents)], [], []
        for _ in range(CHAIN_LENGTH - 1):
            before = states[-1]
            proposal = propose(rng, self._moves, before.starts.shape)
            after, accepted = step(self._scorer, before, proposal, level)
            self._moves = _resized(self._moves, proposal.redraws, accepted)
            states.append(after)
            redraws.append(proposal.redraws)
            useful.append(accepted & (after.score != before.score))
        chance = _redraw_chance(np.concatenate(redraws), np.concatenate(useful))
        self._moves = replace(self._moves, redraw_chance=chance)
        self._population = joined(states)
        self.runs += CHAINS * (CHAIN_LENGTH - 1)


def next_level(scores: Floats) -> tuple[float, float]:
    """The level whose share of the scores is nearest to `SHARE`, and that share.

    Tied scores stay together. The share is 0 if no level divides the scores.

    >>> next_level(np.array([1.0, 1, 1, 2, 2, 2, 2, 2, 2, 3]))
    (2.0, 0.3)
    """
    values, counts = np.unique(scores, return_counts=True)
    if len(values) == 1:
        return float(values[0]), 0.0
    shares = np.cumsum(counts[:-1]) / len(scores)
    best = int(np.argmin(np.abs(np.log(shares / SHARE))))
    return float(values[best + 1]), float(shares[best])


def _resized(moves: Moves, redraws: Booleans, accepted: Booleans) -> Moves:
    """Each move made larger if it was accepted too often, and smaller if too seldom."""

    def growth(made: Booleans) -> float:
        return math.exp(float(np.sum(accepted[made] - ACCEPTANCE)) / (made.sum() + 5))

    return replace(
        moves,
        noise=min(moves.noise * growth(~redraws), 1.0),
        redrawn=min(moves.redrawn * growth(redraws) ** 2, 1.0),  # It acts like the square of β.
    )


def _redraw_chance(redraws: Booleans, useful: Booleans) -> float:
    """In proportion to how often each move changed a score.

    Where one neuron sets the score, redrawing the others is accepted and achieves nothing.
    """
    redraw, noise = ((useful[made].sum() + 0.5) / (made.sum() + 1) for made in (redraws, ~redraws))
    return float(np.clip(redraw / (redraw + noise), LEAST_CHANCE, 1 - LEAST_CHANCE))
