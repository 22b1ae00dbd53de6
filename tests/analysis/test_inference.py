import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import binom, binomtest

from sweep.analysis.inference import Inference, runs_until, seeds_to_certify

FIXED, SEQUENTIAL = (Inference.at(0.95, interval) for interval in ("fixed", "anytime"))
both = pytest.mark.parametrize("inference", [FIXED, SEQUENTIAL], ids=["fixed", "sequential"])


@pytest.mark.parametrize(("count", "runs"), [(0, 1), (1, 1), (0, 200), (7, 50), (50, 50)])
def test_fixed_bounds_are_clopper_pearsons(count, runs):
    expected = binomtest(count, runs).proportion_ci(0.95)
    assert (FIXED.lower(count, runs), FIXED.upper(count, runs)) == pytest.approx(expected)


@pytest.mark.parametrize(("count", "runs"), [(2, 5), (7, 50), (30, 400)])
def test_sequential_bounds_are_where_the_mixture_reaches_its_limit(count, runs):
    def evidence(level, start, stop, power):
        def weighted(q):
            return binom.pmf(count, runs, q) / binom.pmf(count, runs, level) * q**power

        return quad(weighted, start, stop)[0] / quad(lambda q: q**power, start, stop)[0]

    lower, upper = SEQUENTIAL.lower(count, runs), SEQUENTIAL.upper(count, runs)
    assert evidence(lower, lower, 1, -2) == pytest.approx(40)
    assert evidence(upper, 0, upper, -2 / 3) == pytest.approx(40)


@both
def test_bounds_enclose_the_share_and_rise_with_the_count(inference):
    for runs in (0, 1, 30, 10**6):
        count = np.unique(np.linspace(0, runs, 31).astype(int))
        lower, upper = inference.lower(count, runs), inference.upper(count, runs)
        assert (lower[0], upper[-1]) == (0, 1)
        assert (lower * runs <= count).all() and (count <= upper * runs).all()
        assert (np.diff(lower[1:]) > 0).all() and (np.diff(upper) > 0).all()


def chance_of_ever_showing(shows, probability, most_runs):
    """Exactly, when the test is repeated after every run."""
    undecided = np.ones(1)
    for runs in range(1, most_runs + 1):
        undecided = np.convolve(undecided, [1 - probability, probability])
        undecided[shows(np.arange(runs + 1), runs, probability)] = 0
    return 1 - undecided.sum()


@pytest.mark.parametrize("probability", [0.02, 0.1, 0.5])
def test_only_the_sequential_tests_survive_a_look_after_every_run(probability):
    assert chance_of_ever_showing(FIXED.shows_below, probability, 600) > 0.05
    assert 0.005 < chance_of_ever_showing(SEQUENTIAL.shows_below, probability, 600) <= 0.025
    assert 0.005 < chance_of_ever_showing(SEQUENTIAL.shows_above, probability, 600) <= 0.025


@both
@pytest.mark.parametrize("quantile", [0.05, 0.5, 0.9])
def test_ranks_are_the_tightest_that_the_tests_allow(inference, quantile):
    for runs in (0, 1, 6, 100):
        count = np.arange(runs + 1)
        low, high = inference.ranks(runs, quantile)
        assert low == inference.shows_below(count, runs, quantile).sum()
        assert high == (~inference.shows_above(count, runs, quantile)).sum()
        assert binom.cdf(high - 1, runs, quantile) - binom.cdf(low - 1, runs, quantile) >= 0.95


@both
@pytest.mark.parametrize("epsilon", [0.5, 0.02, 1e-4])
def test_seeds_to_certify_are_just_enough(inference, epsilon):
    seeds = seeds_to_certify(epsilon, interval="anytime" if inference.sequential else "fixed")
    assert seeds == seeds_to_certify(epsilon, sequential=inference.sequential)
    assert inference.shows_below(0, [seeds - 1, seeds], epsilon).tolist() == [False, True]


@both
def test_no_number_of_runs_shows_what_is_false(inference):
    assert np.isinf(runs_until(inference.shows_below, [0.1, 0.2, 1], 0.1)).all()


@pytest.mark.parametrize("epsilon", [0, 5, np.nan, "0.1"])
def test_seeds_are_counted_for_a_probability_only(epsilon):
    with pytest.raises(ValueError, match="epsilon must lie"):
        seeds_to_certify(epsilon)
