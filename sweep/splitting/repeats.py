"""One repeat: an unbiased estimate on fixed ladders, however badly its chains mix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.deciding.verdict import Verdict
from sweep.splitting.chains import Scorer, Stream, choose_parents, joined, propose, step
from sweep.splitting.ladder import Ladder
from sweep.splitting.target import Target


@dataclass(frozen=True)
class Lineage:
    """How a start came about. It gives the start again without any run, as a seed does."""

    first: int  #: the place of its ancestor in stage 0
    chains: tuple[int, ...]  #: at each level, the chain that it descends from
    accepted: tuple[tuple[int, ...], ...]  #: at each level, the moves of that chain that led to it


@dataclass(frozen=True)
class Counts:
    """What one repeat counted on one ladder. If its chains died out, the later counts are 0."""

    kept: tuple[int, ...]  #: at each stage, the starts in the next level; at the last, the failures
    undecided: int  #: among those failures
    accepted: tuple[int, ...]  #: the accepted moves at each level
    runs: int
    failure: Lineage | None  #: of one start that surely fails


#: The counts on each ladder of a plan.
Repeat = tuple[Counts, ...]


class _Stage(NamedTuple):
    parents: Integers  #: for each chain, the place of its first state in the stage before
    accepted: Booleans  #: (moves, chains)


def run_repeat(target: Target, ladders: Sequence[Ladder], seed: int, number: int) -> Repeat:
    """The repeat with this number, from 1 up. It is independent of all others and of the pilot."""
    ways = [ladder.way for ladder in ladders]
    return tuple(
        _descend(
            Scorer(target, each.way, ways), each, Stream(seed, target.shape[0], each.way, number)
        )
        for each in ladders
    )


def _descend(scorer: Scorer, ladder: Ladder, stream: Stream) -> Counts:
    starts = stream.at(0).standard_normal((ladder.population, *scorer.target.shape))
    population = scorer(starts, ladder.levels[0].below if ladder.levels else -np.inf)
    kept: list[int] = []
    stages: list[_Stage] = []
    for number, level in enumerate(ladder.levels, 1):
        survivors = population.score < level.below
        if not survivors.any():
            break
        kept.append(int(survivors.sum()))
        rng = stream.at(number)
        parents = choose_parents(rng.random(), survivors, ladder.chains)
        states, accepted = [population.take(parents)], []
        for _ in range(ladder.chain_length - 1):
            proposal = propose(rng, level.moves, states[0].starts.shape)
            after, moved = step(scorer, states[-1], proposal, level.below)
            states.append(after)
            accepted.append(moved)
        population = joined(states)
        stages.append(_Stage(parents, np.array(accepted)))

    failing, skipped = population.failing, [0] * (len(ladder.levels) - len(stages))
    sure = np.flatnonzero(failing & (population.verdict == Verdict.FAILS))
    return Counts(
        kept=(*kept, *skipped, int(failing.sum())),
        undecided=int(failing.sum()) - len(sure),
        accepted=(*(int(stage.accepted.sum()) for stage in stages), *skipped),
        runs=ladder.population + len(stages) * ladder.moves_per_level,
        failure=_lineage(int(sure[-1]), stages) if len(sure) else None,
    )


def _lineage(place: int, stages: list[_Stage]) -> Lineage:
    chains, accepted = [], []
    for stage in reversed(stages):
        moves, chain = divmod(place, len(stage.parents))
        chains.append(chain)
        accepted.append(tuple(np.flatnonzero(stage.accepted[:moves, chain]).tolist()))
        place = int(stage.parents[chain])
    return Lineage(place, tuple(reversed(chains)), tuple(reversed(accepted)))


def rebuild(lineage: Lineage, ladder: Ladder, stream: Stream, shape: tuple[int, int]) -> Floats:
    """The start with this lineage, bit for bit."""
    start = stream.at(0).standard_normal((lineage.first + 1, *shape))[-1]
    path = zip(ladder.levels, lineage.chains, lineage.accepted, strict=True)
    for number, (level, chain, accepted) in enumerate(path, 1):
        rng = stream.at(number)
        rng.random()  # This number chose the parents.
        for move in range(ladder.chain_length - 1):
            proposal = propose(rng, level.moves, (ladder.chains, *shape))
            if move in accepted:
                start = proposal.applied_to(start)[chain]
    return start
