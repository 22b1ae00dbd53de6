import numpy as np
import pytest
import xarray as xr
from scipy.special import ndtri

import sweep
from sweep.analysis.inference import Inference
from sweep.analysis.over_draws import bracket_over_draws, smallest_width_quantiles
from sweep.analysis.threshold import Counts
from tests.analysis.cubes import FAILS, HOLDS, UNDECIDED, cube_of, in_families

WIDTHS = 2 ** np.arange(4, 10)
EPSILON = 0.25


def smooth(level):
    """Failure falls like 1/width², from a scale that is log-normal over the draws."""
    return np.minimum((np.exp(4 + 0.8 * ndtri(level))[..., None] / WIDTHS) ** 2 * EPSILON, 1)


def heavy(level):
    """A third of the draws are beyond the grid."""
    return np.where(level[..., None] > 0.67, 0.9, smooth(level))


def close_calls(level):
    """Every width of every draw fails a hair more or less often than ε."""
    return EPSILON + 1e-3 * np.sign(smooth(level) - EPSILON)


def rough(level):
    """The hard draws do well at the narrowest widths, and fail again just above ε."""
    return np.where((WIDTHS > 32) & (smooth(level) > EPSILON), 1.02 * EPSILON, 0.0)


def on_the_edge(level):
    """Each of the three quantiles lies a hair past a jump from one width to the next."""
    suffices = np.searchsorted([0.099, 0.5, 0.899], level) + 1
    return np.where(np.arange(len(WIDTHS)) < suffices[..., None], 1.02 * EPSILON, 0.0)


def true_position(risk, quantile):
    """In each of these worlds the smallest width rises with the draw's level."""
    exceeds = np.flatnonzero(risk(np.array(quantile)) > EPSILON)
    return exceeds[-1] + 1 if len(exceeds) else 0


def simulate(risk, studies, draws, seeds, shared, seed=0):
    """Which runs fail, (study, draw, width, seed). `shared` is the part that the start decides."""
    rng = np.random.default_rng(seed)
    start = rng.standard_normal((studies, 1, len(WIDTHS), seeds), np.float32)
    own = rng.standard_normal((studies, draws, len(WIDTHS), seeds), np.float32)
    limit = ndtri(risk(rng.random((studies, draws))))[..., None]
    return shared**0.5 * start + (1 - shared) ** 0.5 * own < limit


def misses(risk, fails, quantile, interval):
    """For each study, whether its lower bound is too high, and its upper bound too low."""
    failures = fails.sum(axis=-1)
    counts = Counts(np.full_like(failures, fails.shape[-1]), failures, 0 * failures)
    lower, upper = bracket_over_draws(counts, EPSILON, quantile, Inference.at(0.95, interval))
    truth = true_position(risk, quantile)
    return np.array([lower > truth, upper < truth])


@pytest.mark.parametrize("shared", [0, 1])
@pytest.mark.parametrize("risk", [smooth, heavy, close_calls, rough, on_the_edge])
def test_brackets_cover_whether_or_not_the_draws_fail_on_the_same_starts(risk, shared):
    fails = simulate(risk, 200, 80, 40, shared)
    for quantile in (0.1, 0.5, 0.9):
        assert misses(risk, fails, quantile, "fixed").mean(axis=1).max() <= 0.025


@pytest.mark.parametrize("risk", [smooth, on_the_edge])
def test_anytime_brackets_cover_at_every_look_while_draws_and_seeds_are_added(risk):
    fails = simulate(risk, 200, 80, 80, shared=0.5)
    looks = [(15, 30), (15, 80), (40, 50), (80, 30), (80, 80)]
    missed = [misses(risk, fails[:, :draws, :, :seeds], 0.5, "anytime") for draws, seeds in looks]
    assert np.any(missed, axis=0).mean(axis=1).max() <= 0.025


def family(risk=smooth, draws=60, seeds=60):
    fails = simulate(risk, 1, draws, seeds, shared=0.3)[0]
    cube = cube_of(np.where(fails, FAILS, HOLDS)[:, :, None], width=WIDTHS, epsilon=[EPSILON])
    return in_families(cube, ["draws"] * draws)


def test_many_draws_and_seeds_narrow_the_bracket_to_the_widths_beside_the_truth():
    result = smallest_width_quantiles(family(draws=400, seeds=300)).squeeze()
    truth = [WIDTHS[true_position(smooth, quantile)] for quantile in (0.1, 0.5, 0.9)]
    assert result.estimate.values.tolist() == truth == [32, 64, 256]
    assert ((result.above < truth) & (result.upper >= truth)).all()
    assert ((2 * result.lower >= truth) & (result.upper / 2 <= truth)).all()
    assert (result.draws.item(), result.family.item()) == (400, "draws")


def test_draws_beyond_the_grid_stay_in_the_sample():
    cube = family(heavy, draws=200)
    result = smallest_width_quantiles(cube, [0.25, 0.9]).squeeze()
    widths = sweep.smallest_width(cube).estimate.values.ravel()
    assert result.beyond == np.isinf(widths).sum() > 50
    assert result.estimate.values.tolist() == [np.sort(widths)[49], np.inf]
    assert result.above[1] == 512 and result.upper[1] == np.inf
    assert result.advice.values.tolist() == ["", "needs networks wider than 512"]


def test_the_advice_on_draws_and_seeds_is_enough_and_no_more():
    def holding(draws, seeds):
        cube = cube_of(np.full((draws, 2, 1, seeds), HOLDS), epsilon=[EPSILON])
        return smallest_width_quantiles(in_families(cube, ["a"] * draws), 0.5).squeeze()

    draws = int(holding(3, 100).advice.item().removeprefix("needs at least ").split()[0])
    seeds = int(holding(draws, 15).advice.item().removeprefix("needs about ").split()[0])
    assert holding(draws, seeds).upper == 16
    assert holding(draws - 1, seeds).upper == holding(draws, seeds - 1).upper == np.inf


@pytest.mark.parametrize("code", [0, UNDECIDED])
def test_unfinished_and_undecided_draws_widen_the_bracket(code):
    cube = family()
    whole = smallest_width_quantiles(cube, 0.5).squeeze()
    cube.verdict.values[:40] = code
    result = smallest_width_quantiles(cube, 0.5).squeeze()
    assert (result.draws, result.above, result.upper) == (60, 0, np.inf)
    assert whole.above > 0 and whole.upper < np.inf
    assert not np.isfinite(result.estimate)


def test_each_family_is_analysed_alone_and_masked_draws_are_no_part_of_it():
    cube = in_families(family(draws=61), ["a"] * 30 + [""] + ["b"] * 30)
    both = smallest_width_quantiles(cube)
    assert both.family.values.tolist() == ["a", "b"]
    second = smallest_width_quantiles(cube.isel(dataset=slice(31, None)))
    xr.testing.assert_identical(both.sel(family=["b"]), second)
    few = cube[["verdict", "family", "epsilon"]]
    masked = smallest_width_quantiles(few.where((cube.family == "b") & (cube.seed >= 0)))
    xr.testing.assert_identical(masked, second)


def test_a_cube_without_a_family_is_refused():
    with pytest.raises(sweep.InputError, match="`seed` a list or a range"):
        smallest_width_quantiles(cube_of(np.full((2, 5), HOLDS)))


def test_the_simulation_can_tell_an_interval_that_ignores_the_starts():
    """Order statistics of the draws' estimates miss often, so the checks above have power."""
    share = simulate(close_calls, 200, 80, 40, shared=1).mean(axis=-1)
    estimates = np.sort(len(WIDTHS) - np.cumprod(share[..., ::-1] <= EPSILON, axis=-1).sum(axis=-1))
    low, high = (int(rank.item()) - 1 for rank in Inference.at(0.95, "fixed").ranks(80, 0.5))
    truth = true_position(close_calls, 0.5)
    assert ((estimates[:, low] > truth) | (estimates[:, high] < truth)).mean() > 0.5
