import numpy as np
import pytest

import sweep
from sweep.analysis.adaptive import Goal, SearchPolicy
from tests.analysis.cubes import FAILS, HOLDS, UNDECIDED, cube_of
from tests.analysis.searches import (
    CURVES,
    EPSILON,
    WIDTHS,
    draw,
    pending,
    reference_curve,
    simulate,
    true_width,
    uniform_seeds,
)

EIGHT = WIDTHS[8:16]


def reference_verdicts(searches, seeds=4000):
    return draw(reference_curve(), searches, seeds, np.random.default_rng(0))


@pytest.mark.parametrize("name", CURVES)
def test_brackets_cover_the_truth_in_500_searches_of_each_curve(name):
    truth = draw(CURVES[name], 500, 1000, np.random.default_rng(0))
    step, _ = simulate(truth, EIGHT, [0.1], Goal(factor=1))
    width = true_width(CURVES[name], EIGHT, 0.1)
    assert ((step.lower <= width) & (width <= step.upper)).mean() >= 0.95
    assert step.closed.all() or name != "steep"


def test_the_brackets_close_and_are_those_of_the_analysis():
    truth = reference_verdicts(2)
    verdict = np.zeros_like(truth)
    step, _ = simulate(truth, WIDTHS, EPSILON, Goal(), verdict)
    result = sweep.smallest_width(cube_of(verdict, width=WIDTHS, epsilon=EPSILON, adaptive=True))
    assert step.closed.all() and (step.upper <= 1.5 * step.lower).all()
    assert (result.lower == step.lower).all() and (result.upper == step.upper).all()


def test_a_search_costs_a_quarter_of_a_uniform_grid_grown_to_the_same_brackets():
    truth, cost = reference_verdicts(16), 3 + 0.01 * WIDTHS
    step, _ = simulate(truth, WIDTHS, EPSILON, Goal())
    seeds = sum(
        uniform_seeds(runs[:, 0], WIDTHS, EPSILON, lower, upper, "anytime")
        for runs, lower, upper in zip(truth, step.lower, step.upper, strict=True)
    )
    assert (step.wanted[..., 0] @ cost).sum() <= seeds * cost.sum() / 4


def test_the_work_comes_in_few_large_rounds():
    _, rounds = simulate(reference_verdicts(1), WIDTHS, EPSILON, Goal())
    assert len(rounds) <= 20 and np.median(rounds) >= 300


@pytest.mark.parametrize("budget", [None, 9000])
def test_neither_the_order_of_arrival_nor_a_restart_changes_the_runs(budget):
    truth, goal = reference_verdicts(3), Goal(budget=budget)
    expected, verdict = np.zeros_like(truth), np.zeros_like(truth)
    simulate(truth, WIDTHS, EPSILON, goal, expected)
    rng, search = np.random.default_rng(1), SearchPolicy(verdict, WIDTHS, EPSILON, goal)
    while (missing := pending(search.next_runs(verdict), verdict)).any():
        # Failures and the first dataset arrive early, and some batches never finish a cell.
        early = (truth == FAILS) | (rng.random((3, 25, 1, 1)) < [[[[1]]], [[[0.8]]], [[[0.6]]]])
        np.copyto(verdict, truth, where=missing & early)
        if rng.random() < 0.1:
            search = SearchPolicy(verdict, WIDTHS, EPSILON, goal)
    np.testing.assert_array_equal(verdict, expected)


def test_a_curve_does_not_wait_for_another():
    truth = reference_verdicts(2)
    verdict = np.zeros_like(truth)
    search = SearchPolicy(verdict, WIDTHS, EPSILON, Goal())
    while (missing := pending(step := search.next_runs(verdict), verdict))[0].any():
        np.copyto(verdict[0], truth[0], where=missing[0])
    assert step.closed[0].all() and not step.closed[1].any()


@pytest.mark.parametrize("budget", [1, 30, 2500])
def test_the_budget_is_spent_exactly_and_a_larger_one_continues(budget):
    truth = reference_verdicts(1)
    verdict, expected = np.zeros_like(truth), np.zeros_like(truth)
    step, rounds = simulate(truth, WIDTHS, EPSILON, Goal(budget=budget), verdict)
    assert sum(rounds) == budget and not step.closed.all()
    for store in (verdict, expected):
        simulate(truth, WIDTHS, EPSILON, Goal(), store)
    np.testing.assert_array_equal(verdict, expected)


def test_earlier_runs_that_reopen_a_bracket_are_heeded():
    truth = np.full((1, 2, 1, 3000), HOLDS, dtype=np.int8)
    truth[0, 1, 0, 100:120] = FAILS
    verdict = np.where(np.arange(3000) < 150, truth, 0).astype(np.int8)
    step, rounds = simulate(truth, [16, 32], [0.1], Goal(), verdict)
    assert rounds and step.upper.item() == 16


@pytest.mark.parametrize(("verdict", "closed"), [(FAILS, True), (UNDECIDED, False)])
def test_a_hopeless_curve_is_left_early(verdict, closed):
    step, _ = simulate(np.full((1, 8, 1, 10_000), verdict, np.int8), EIGHT, [0.1], Goal())
    assert step.wanted.max() <= 256 and step.closed.item() == closed


def test_a_cap_too_low_to_certify_still_gives_a_lower_bound():
    truth = draw(CURVES["steep"], 1, 30, np.random.default_rng(0))
    step, _ = simulate(truth, EIGHT, [0.1], Goal())
    assert (step.lower.item(), step.upper.item()) == (EIGHT[3], np.inf)


@pytest.mark.parametrize("cells", [1, 2])
def test_very_few_candidates(cells):
    step, _ = simulate(np.full((1, cells, 1, 99), HOLDS, np.int8), EIGHT[:cells], [0.1], Goal(1))
    assert step.upper.item() == EIGHT[0]


@pytest.mark.parametrize(
    "options", [{"factor": 0.9}, {"factor": np.nan}, {"budget": 0}, {"confidence": 95}]
)
def test_a_bad_goal_is_refused(options):
    with pytest.raises(sweep.InputError, match=next(iter(options))):
        Goal(**options)
