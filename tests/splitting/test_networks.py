"""A cell's scores: the verdicts are those of its seeds, and the levels are nested."""

import numpy as np
import pytest

from sweep.core.deciding.verdict import Verdict
from sweep.core.descend import descend
from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.splitting.networks import Networks, Way, start_of
from tests.core.paper import sphere

PROBLEM = make_problem(*sphere(4, 4))
OPTIONS = {
    "exact": RunOptions(),
    "leap": RunOptions(method="leap"),
    "fit": RunOptions(max_steps=300, fit_tolerance=1e-5),
    "cut short": RunOptions(max_steps=300),
}


def cell(width, share_of_limit, options=OPTIONS["exact"], problem=PROBLEM):
    target = Networks(problem, width, share_of_limit * problem.stability_limit, options)
    return target, np.random.default_rng(0).standard_normal((30, *target.shape))


@pytest.mark.parametrize("name", OPTIONS)
def test_the_verdict_is_that_of_a_plain_run(name):
    target, starts = cell(16, 0.5, OPTIONS[name])
    plain = [
        descend(PROBLEM, start_of(PROBLEM, each), target.eta, target.options) for each in starts
    ]
    assert len({outcome.verdict for outcome in plain}) > 1
    for way in Way:
        assert target.score(starts, way, 1.5).verdict.tolist() == [each.verdict for each in plain]


@pytest.mark.parametrize("name", ["exact", "leap"])
def test_stopping_early_changes_no_score_below_the_level_and_moves_none_across_it(name):
    target, starts = cell(200, 0.3, OPTIONS[name])
    exact = target.score(starts, Way.SLOW, np.inf).score
    level = np.quantile(exact, 0.2)
    early = target.score(starts, Way.SLOW, level).score
    assert (early != exact).any()
    np.testing.assert_array_equal(np.minimum(early, level), np.minimum(exact, level))


def test_divergence_is_an_overshoot_and_a_narrow_network_is_slow():
    for width, share, way in (
        (100, 3.0, Way.OVERSHOOT),
        (100, 1e50, Way.OVERSHOOT),
        (3, 0.05, Way.SLOW),
    ):
        target, starts = cell(width, share)
        scored = target.score(starts, Way.OVERSHOOT, np.inf)
        assert set(scored.way[scored.verdict == Verdict.FAILS]) == {way}
        assert ((scored.score < 0) == (way == Way.OVERSHOOT)).all()


def test_overshooting_is_followed_only_where_it_can_happen():
    signs = make_problem(*sphere(4, 4), Setting(output_weights="sign"))
    assert cell(500, 0.9)[0].ways == cell(2, 0.2)[0].ways == (Way.SLOW, Way.OVERSHOOT)
    assert cell(500, 0.2)[0].ways == cell(2, 0.2, problem=signs)[0].ways == (Way.SLOW,)
