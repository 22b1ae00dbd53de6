"""Populations of starts, and the Markov chains that renew them below a level."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.deciding.verdict import Verdict
from sweep.splitting.ladder import Moves
from sweep.splitting.target import Target

#: The number of the pilot, among the repeats.
PILOT = 0


class Stream(NamedTuple):
    """Names the random numbers of one repeat on one ladder. No seed of a grid shares them."""

    seed: int
    neurons: int
    way: int
    repeat: int

    def at(self, stage: int) -> np.random.Generator:
        key = (self.neurons, self.way, self.repeat, stage)
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))


class Population(NamedTuple):
    """Starts, with their verdicts and their scores on one ladder."""

    starts: Floats  #: (n, neurons, numbers)
    score: Floats  #: −∞ for a failure that the ladder counts, so that it lies in every level
    verdict: Integers

    @property
    def failing(self) -> Booleans:
        """The starts that the ladder counts as failures. Undecided ones are among them."""
        return self.score == -np.inf

    def take(self, places: Integers) -> "Population":
        return Population(self.starts[places], self.score[places], self.verdict[places])


@dataclass(frozen=True)
class Scorer:
    """Scores starts for one way's ladder.

    Each failure is counted on exactly one ladder: that of its own way, or else the first.
    """

    target: Target
    way: int
    followed: Sequence[int]  #: the ways that have a ladder

    def __call__(self, starts: Floats, level: float = np.inf) -> Population:
        score, verdict, way = self.target.score(starts, self.way, level)
        counted = way == self.way
        if self.way == self.followed[0]:
            counted |= (way[:, None] != self.followed).all(axis=1)
        score = np.where(counted & (verdict != Verdict.HOLDS), -np.inf, score)
        return Population(starts, score, verdict)


class Proposal(NamedTuple):
    """One move for each chain. It does not depend on the chains' states."""

    redraws: Booleans  #: (chains,): which of the two moves it is
    fresh_share: Floats  #: β of each neuron, (chains, neurons, 1)
    fresh: Floats  #: ζ

    def applied_to(self, starts: Floats) -> Floats:
        return np.sqrt(1 - self.fresh_share**2) * starts + self.fresh_share * self.fresh


def propose(rng: np.random.Generator, moves: Moves, shape: tuple[int, ...]) -> Proposal:
    """A move for starts of this shape.

    For each neuron it is reversible under the standard normal law, whatever β is. So a chain that
    accepts exactly the moves that stay in a level keeps that law, conditioned on the level.
    """
    redraws = rng.random(shape[0]) < moves.redraw_chance
    lots = rng.random(shape[:2])
    redrawn = lots <= np.maximum(moves.redrawn, lots.min(axis=1, keepdims=True))  # one at least
    fresh_share = np.where(redraws[:, None], redrawn, moves.noise)
    return Proposal(redraws, fresh_share[..., None], rng.standard_normal(shape))


def step(
    scorer: Scorer, states: Population, proposal: Proposal, level: float
) -> tuple[Population, Booleans]:
    """The chains' next states, and which of them accepted their move."""
    moved = scorer(proposal.applied_to(states.starts), level)
    accepted = moved.score < level
    for new, old in zip(moved, states, strict=True):
        new[~accepted] = old[~accepted]
    return moved, accepted


def choose_parents(offset: float, survivors: Booleans, chains: int) -> Integers:
    """The survivor that each chain begins at, by systematic resampling.

    With `offset` uniform in [0, 1), every survivor begins the same number of chains on average.
    """
    places = np.flatnonzero(survivors)
    return places[(np.arange(chains) * len(places) + int(offset * len(places))) // chains]


def joined(states: Sequence[Population]) -> Population:
    """All states of all chains. State s of chain c has the place s·chains + c."""
    return Population(*map(np.concatenate, zip(*states, strict=True)))
