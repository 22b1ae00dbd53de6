"""Repeats are unbiased on any fixed ladder, and their failing starts can be built again."""

import numpy as np
import pytest
from scipy import stats

from sweep.splitting.chains import choose_parents, propose
from sweep.splitting.ladder import Ladder, Level, Moves
from sweep.splitting.pilot import run_pilot
from sweep.splitting.record import Record
from sweep.splitting.repeats import run_repeat
from tests.splitting import known


def products(target, ladders, repeats):
    found = [run_repeat(target, ladders, 0, number) for number in range(1, repeats + 1)]
    return np.array(
        [
            sum(
                np.prod(np.divide(c.kept, each.population))
                for c, each in zip(r, ladders, strict=True)
            )
            for r in found
        ]
    )


def assert_mean(values, truth):
    error = values.std() / np.sqrt(len(values))
    assert abs(values.mean() - truth) < 3.5 * error < 0.2 * truth


@pytest.mark.parametrize("moves", [Moves(), Moves(0.02, 0.01, 0.0)], ids=["mixing", "stuck"])
def test_tiny_repeats_are_unbiased_however_the_chains_mix(moves):
    levels = (Level(1.4, moves), Level(0.6, moves))
    values = products(known.maximum_over_neurons(0.02), [Ladder(0, levels, 7, 3, "failures")], 1500)
    assert (values == 0).any()
    assert_mean(values, 0.02)


@pytest.mark.parametrize("ways", [(0, 1), (0,), (1,)])
def test_each_failure_is_counted_once_whichever_ways_have_ladders(ways):
    ladders = [Ladder(way, (Level(1.0, Moves()),), 10, 4, "failures") for way in ways]
    assert_mean(products(known.two_ways(0.05), ladders, 500), 0.05)


def test_the_moves_keep_the_standard_normal_law():
    rng = np.random.default_rng(0)
    starts = rng.standard_normal((2000, 3, 2))
    for _ in range(5):
        starts = propose(rng, Moves(), starts.shape).applied_to(starts)
    assert stats.kstest(starts.ravel(), "norm").pvalue > 0.01


@pytest.mark.parametrize("chains", [2, 3, 7])
def test_every_survivor_begins_as_many_chains_on_average(chains):
    survivors = np.array([True, False, True, True, False])
    parents = [choose_parents(offset, survivors, chains) for offset in (0.1, 0.5, 0.9)]
    assert np.bincount(np.ravel(parents), minlength=5).tolist() == (chains * survivors).tolist()


def test_a_kept_start_is_built_again_from_the_stored_record_and_fails():
    target = known.two_ways(1e-7)
    plan = run_pilot(target, 3, 1e-9)
    repeats = {number: run_repeat(target, plan.ladders, 3, number) for number in (1, 2, 3, 4)}
    record = Record(1.0, 10, 3, plan, repeats)
    stored = Record.from_json(record.to_json())
    assert stored == record
    starts = np.array([stored.normals(kept, target.shape) for kept in stored.kept_starts()])
    scored = target.score(starts, 0, np.inf)
    assert len(np.unique(starts, axis=0)) == 5
    assert (scored.verdict == 2).all()
    assert scored.way.tolist() == [kept.ladder.way for kept in stored.kept_starts()]
