"""The whole estimator on targets with known answers, and on those that defeat it."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr

from sweep.core.deciding.verdict import Verdict
from sweep.errors import InputError
from sweep.splitting.estimate import Precision, assess
from sweep.splitting.interval import mean_interval
from sweep.splitting.ladder import Ladder, Level, Moves
from sweep.splitting.repeats import Counts
from sweep.splitting.status import Status
from tests.splitting import known

PRECISION = Precision(4.0, 1e-12)


@pytest.mark.parametrize("truth", [0.6, 1e-3, 1e-9])
@pytest.mark.parametrize(
    "make",
    [known.sum_over_neurons, known.maximum_over_neurons, known.two_ways_one_score, known.two_ways],
)
def test_it_settles_near_the_truth(make, truth):
    found, _, _ = known.estimate(make(truth), seed=0)
    assert found.status == Status.SETTLED
    assert found.upper / 4 <= found.lower <= found.estimate <= found.upper
    assert found.lower <= truth <= found.upper


def test_intervals_cover_the_mean_of_a_dozen_skewed_values():
    samples = 1e-6 * np.random.default_rng(0).lognormal(-0.5, 1.0, (1000, 12))
    lower, upper = np.transpose([mean_interval(each) for each in samples])
    assert np.mean((lower <= 1e-6) & (upper >= 1e-6)) >= 0.93


def test_a_start_that_always_fails_still_gets_an_interval():
    found, plan, _ = known.estimate(known.Known((lambda x: -np.ones(len(x)),)), seed=0)
    assert plan.ladders[0].levels == ()
    assert 0.99 < found.lower < found.estimate == found.upper == 1


def test_tied_scores_stay_together():
    in_steps = known.Known((lambda x: np.floor(2 * (5 - x.sum(axis=1) / 4)),))
    found, plan, _ = known.estimate(in_steps, seed=0)
    assert all(level.below % 1 == 0 for level in plan.ladders[0].levels)
    assert found.lower <= ndtr(-5) <= found.upper <= 4 * found.lower


def test_a_plateau_gives_only_an_upper_bound():
    def flat_below_two(x):
        distance = 6 - x[:, 0]
        return np.where(distance < 0, -1, np.maximum(distance, 4))

    found, _, _ = known.estimate(known.Known((flat_below_two,)), seed=0)
    assert (found.status, found.lower) == (Status.STALLED, 0)
    assert ndtr(-2) < found.upper < 0.1


def test_it_stops_far_below_the_least_epsilon():
    found, plan, repeats = known.estimate(known.sum_over_neurons(1e-30), seed=0, epsilon=1e-4)
    assert (found.status, found.lower, len(repeats)) == (Status.BELOW, 0, 12)
    assert 1e-9 < found.upper < 1e-4
    assert plan.ladders[0].end == "negligible"


def test_a_way_that_is_far_less_likely_gets_no_ladder():
    likely, unlikely = (lambda x: 3 - x[:, 0]), (lambda x: 7 - x[:, 1])
    for functions, way in ((likely, unlikely), 0), ((unlikely, likely), 1):
        found, plan, _ = known.estimate(known.Known(functions), seed=0)
        assert [ladder.way for ladder in plan.ladders] == [way]
        assert found.lower <= ndtr(-3) <= found.upper


def test_undecided_starts_count_both_ways():
    class Unsure(known.Known):
        def score(self, starts, way, level):
            scored = super().score(starts, way, level)
            scored.verdict[(scored.score < 0) & (scored.score > -0.5)] = Verdict.UNDECIDED
            return scored

    found, _, _ = known.estimate(Unsure((lambda x: 3 - x[:, 0],)), seed=0)
    assert found.status == Status.UNDECIDED
    assert ndtr(-4) < found.lower <= ndtr(-3.5) < ndtr(-3) <= found.upper


LADDER = Ladder(0, (Level(2, Moves()), Level(1, Moves())), 10, 10, "failures")
USUAL = Counts(kept=(20, 20, 20), undecided=0, accepted=(30, 30), runs=280, failure=None)


def test_equal_repeats_do_not_give_an_interval_of_no_width():
    found = assess([LADDER], [(USUAL,)] * 12, PRECISION)
    assert found.estimate == pytest.approx(0.008)
    assert found.upper > 1.4 * found.lower


def test_chains_that_do_not_move_are_not_trusted():
    found = assess([LADDER], [(replace(USUAL, accepted=(30, 1)),)] * 12, PRECISION)
    assert (found.status, found.lower) == (Status.STALLED, 0)
    assert found.upper >= 0.04


@pytest.mark.parametrize(("count", "status"), [(12, Status.OPEN), (64, Status.DISAGREE)])
def test_repeats_that_disagree_give_no_narrow_interval(count, status):
    repeats = [(replace(USUAL, kept=(20, 20, 0)),)] * (count - 2) + [(USUAL,)] * 2
    found = assess([LADDER], repeats, Precision(1e6, 1e-12))
    assert (found.status, found.lower) == (status, 0)
    assert found.upper >= 0.04


@pytest.mark.parametrize("factor", [1, 0.5, np.nan, np.inf, "4", None])
def test_a_bad_factor_is_refused(factor):
    with pytest.raises(InputError, match="factor"):
        Precision(factor, 0.1)
