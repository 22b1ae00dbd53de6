"""Advice follows the reason why runs are undecided."""

import numpy as np
import pytest

import sweep
from sweep import StopReason
from tests.analysis.cubes import ERROR, FAILS, HOLDS, UNDECIDED, cube_of, fill

REMEDIES = {
    "steps": "raise `max_steps`",
    "rates": "add 1.5 to the spec's `rates`",
    "tail": "more steps will not help",
    "error": "`sweep status` shows why",
}


def study(widest, stop_reason):
    cube = cube_of([[FAILS] * len(widest), widest])
    return fill(cube, stop_reason=stop_reason, rate_low=0.9, rate_high=2)


def remedies(cube, rate=1):
    advice = sweep.smallest_width(cube, rate).advice.item()
    return {name for name, words in REMEDIES.items() if words in advice}


@pytest.mark.parametrize(
    ("verdict", "stop_reason", "rate", "expected"),
    [
        (UNDECIDED, StopReason.STEP_LIMIT, 1, {"steps"}),
        (UNDECIDED, StopReason.CONVERGED, 1, {"tail"}),
        (ERROR, StopReason.ERROR, 1, {"error"}),
        (ERROR, StopReason.ERROR, 1.5, {"error"}),
        (HOLDS, StopReason.PROVED, 1.5, {"rates"}),
        (HOLDS, StopReason.CONVERGED, 1.5, {"rates"}),
        (UNDECIDED, StopReason.STEP_LIMIT, 1.5, {"steps", "rates"}),
    ],
)
def test_each_cause_gets_its_own_remedy(verdict, stop_reason, rate, expected):
    assert remedies(study([verdict] * 50, stop_reason), rate) == expected


def test_several_causes_are_each_counted():
    cube = study([UNDECIDED] * 30 + [ERROR] * 20, [5] * 10 + [2] * 20 + [6] * 20)
    advice = sweep.smallest_width(cube).advice.item()
    assert all(part in advice for part in ("10 reached", "20 converged", "20 ended in an error"))


def test_a_few_errors_are_named_beside_the_seeds_that_would_outweigh_them():
    cube = study([ERROR] * 9 + [HOLDS] * 91, StopReason.ERROR)
    assert "seeds at width 32, or" in sweep.smallest_width(cube).advice.item()
    assert remedies(cube) == {"error"}


def test_undecided_runs_are_not_blamed_for_a_width_that_fails_anyway():
    cube = study([FAILS] * 25 + [UNDECIDED] * 25, StopReason.STEP_LIMIT)
    assert sweep.smallest_width(cube).advice == "needs networks wider than 32"


def test_no_cause_is_guessed_without_the_stop_reasons():
    cube = study([UNDECIDED] * 50, StopReason.CONVERGED)[["verdict", "epsilon"]]
    assert "keep `stop_reason`" in sweep.smallest_width(cube).advice.item()


def test_wider_networks_are_not_advised_for_an_epsilon_beyond_any_number_of_seeds():
    found = sweep.smallest_width(cube_of([[HOLDS] * 50], epsilon=[1e-30]))
    assert "larger ε" in found.advice.item()
    assert np.isnan(found.estimate.item())
