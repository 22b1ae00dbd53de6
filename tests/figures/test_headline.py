"""The report's first sentence says what the table under it does."""

import numpy as np
import pytest

from sweep.figures.headline import headline
from sweep.figures.view import view_of
from tests.analysis.cubes import cube_of, failing, fill


def sentence(failures, seeds=100, epsilon=(0.1,), **constants):
    """Of datasets with these failures at the widths 16, 32 and 64."""
    cube = cube_of(failing(np.reshape(failures, (-1, 3, 1)), seeds), epsilon=epsilon)
    cube = fill(cube, log10_width_min=22.3, **constants)
    return headline(view_of(cube, 1.0, 0.95, "anytime")).replace("\xa0", " ")


def test_one_dataset_gets_its_bracket_at_an_epsilon_that_the_seeds_resolve():
    assert sentence([90, 8, 0], epsilon=(1e-9, 1e-5, 0.1)) == (
        "To keep the rate of Theorem 4.3 at every step, except with probability at most 0.1, "
        "gradient descent at η = 0.1 needs a width of 32 on data0 (95% bracket: above 16, at most "
        "64), where the theorem asks for 2.0 × 10²²."
    )


@pytest.mark.parametrize(
    ("failures", "seeds", "words"),
    [
        ([0, 0, 0], 100, "a width of 16 or less on data0"),
        ([90, 90, 90], 100, "more than the widths tried on data0"),
        ([3, 0, 0], 3, "a width that the seeds are too few to tell on data0"),
        ([90, 90, 0, 90, 0, 0], 100, "a width of 32 on data1 and a width of 64 on data0,"),
        (
            [90, 0, 0] * 4 + [90] * 3,
            100,
            "between a width of 32 on data0 and more than the widths tried on data4, of the 5",
        ),
    ],
)
def test_it_claims_no_more_than_the_runs_show(failures, seeds, words):
    assert words in sentence(failures, seeds)


def test_a_family_is_told_by_its_median():
    assert "32 on half of the draws of data" in sentence([90, 0, 0] * 2 + [90] * 3, family="data")
