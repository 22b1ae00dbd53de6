"""Exact error rates when a user looks at the answer, adds seeds and runs again."""

import numpy as np
import pytest
from scipy.stats import binom

import sweep
from tests.analysis.cubes import cube_of, failing

#: The tutorial's two looks as (seeds, widths), and two more that add seeds only.
LOOKS = [(60, 3), (100, 6), (200, 6), (400, 6)]


def decisions(seeds, widths, epsilon, **options):
    """For each number of failures at the widest width: whether it passes, and whether it exceeds.

    The numbers of failures lie along η, so that the public analysis answers for all at once.
    """
    failures = np.broadcast_to(np.arange(seeds + 1), (1, widths, seeds + 1))
    cube = cube_of(failing(failures, seeds), epsilon=[epsilon])[["verdict", "epsilon"]]
    found = sweep.smallest_width(cube, **options).squeeze()
    return np.isfinite(found.upper.values), np.isinf(found.lower.values)


def chance_at_any_look(outcomes, probability):
    """The chance that a cell's count is among the marked ones at one look or more."""
    not_yet = np.ones(1)
    for marked in outcomes:
        added = len(marked) - len(not_yet)
        not_yet = np.convolve(not_yet, binom.pmf(np.arange(added + 1), added, probability))
        not_yet[marked] = 0
    return 1 - not_yet.sum()


def worst_errors(looks, epsilon, **options):
    """Bounds on the chances that the upper end, and that the lower end, is wrong at any look.

    They hold for every failure curve, and however the widths of a seed depend on each other. An end
    is wrong only if a test of one cell is, which is likeliest when the cell's probability is ε.
    """
    passes, exceeds = zip(*(decisions(*look, epsilon, **options) for look in looks), strict=True)
    grids = np.array([widths for _, widths in looks])

    def chance(outcomes, at):
        return chance_at_any_look([outcomes[look] for look in np.flatnonzero(at)], epsilon)

    # Each grid has one widest width that exceeds ε, and the upper end is wrong only if it passes.
    upper = sum(chance(passes, grids == widths) for widths in set(grids))
    lower = sum(chance(exceeds, grids > position) for position in range(grids.max()))
    return upper, lower


@pytest.mark.parametrize("epsilon", [0.05, 0.1, 0.25])
def test_the_default_bracket_keeps_its_level_under_the_tutorials_procedure(epsilon):
    upper, lower = worst_errors(LOOKS, epsilon)
    assert 0 < upper <= 0.025
    assert 0 < lower <= 0.025


def test_a_fixed_bracket_does_not():
    # With one width just above ε the bound on the upper end is attained, so this is no mere bound.
    upper, _ = worst_errors([(seeds, 1) for seeds, _ in LOOKS], 0.1, interval="fixed")
    assert upper > 0.05
