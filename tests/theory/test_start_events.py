from itertools import product

import numpy as np
import pytest
import xarray as xr

from sweep.core.model.problem import make_problem
from sweep.core.model.setting import Setting
from sweep.core.model.start import draw_start, start_from
from sweep.theory.constants import Constants
from sweep.theory.start_events import EVENTS, guaranteed_probability, start_events

PROBLEM = make_problem([[0.8, 0.1], [-0.3, 1.2]], [1, -0.5])
EPSILON = np.array([0.05, 0.5, 0.99])


def equation_132(problem, hidden, output, epsilon):
    x, y, m, width, delta = problem.x, problem.y, problem.samples, len(output), epsilon / 6
    lam, mu, c, big = problem.lambda_min_g, problem.lambda_min_h, problem.norm_min, problem.norm_max
    gap, root = min(lam, mu / big**2), np.sqrt(2 * np.pi)
    radius = min(
        root * delta * c * gap / (16 * m**2),
        root * delta * c * (lam + mu) / (16 * (1 + big**2) * (np.sqrt(m) + m) * m),
    )
    z, squares, pairs = x @ hidden.T, output**2, list(product(range(m), repeat=2))
    near = 1.0 * (np.abs(z) <= radius)
    errors = [squares @ ((z[i] >= 0) & (z[j] >= 0)) - problem.limit_g[i, j] for i, j in pairs]
    return [
        np.sum((np.maximum(z, 0) @ output - y) ** 2) <= (np.sum(x**2) / 2 + y @ y) / delta,
        all(np.abs(output) <= np.sqrt(2 / width * np.log(2 * width / delta))),
        all(np.abs(errors) <= gap / (4 * m)),
        sum(squares @ (near[i] + near[j]) for i, j in pairs) <= gap / 4,
        np.sum(near @ squares) <= 2 * m * radius / (root * delta * c),
        squares.sum() <= 1 / delta,
    ]


def test_events_equal_a_transcription_of_equation_132():
    rng, seen = np.random.default_rng(0), []
    for _ in range(300):
        # Real starts nearly always meet most events, so stretch them until each goes both ways.
        width = rng.choice([1, 30, 1000])
        hidden = rng.standard_normal((width, 2)) * 10 ** rng.uniform(-3, 1)
        output = rng.standard_normal(width) / np.sqrt(width) * rng.choice([1, 1, 2, 5])
        met = start_events(PROBLEM, start_from(PROBLEM, hidden, output), EPSILON)
        assert met.tolist() == [equation_132(PROBLEM, hidden, output, level) for level in EPSILON]
        seen.extend(met)
    assert np.ptp(seen, axis=0).tolist() == [1] * 6


@pytest.mark.parametrize("width", [8, 50_000])
def test_events_are_at_least_as_frequent_as_their_lemmas_say(width):
    starts = (draw_start(PROBLEM, width, seed) for seed in range(60))
    frequencies = np.mean([start_events(PROBLEM, start, [0.9])[0] for start in starts], axis=0)
    data = Constants.of_problem(PROBLEM)
    promised = [guaranteed_probability(event.name, data, width, 0.9) for event in EVENTS]
    assert promised == pytest.approx([0.85, 0.85, 0.85 * (width > 8), 0.85, 0.85, 0.85])
    assert np.all(frequencies >= promised)


def test_lemma_3_15_starts_at_its_stated_width_and_broadcasts():
    lam, mu, squared = PROBLEM.lambda_min_g, PROBLEM.lambda_min_h, PROBLEM.norm_max**2
    terms = 16 / lam**2, 16 * squared**2 / mu**2, 2 / lam, 2 * squared / mu
    width = xr.DataArray([0.999, 1.001], dims="width") * 32 * np.log(48 / 0.6) * max(terms)
    cube = xr.Dataset(vars(Constants.of_problem(PROBLEM))).expand_dims("dataset")
    promised = guaranteed_probability("A3", Constants.of_cube(cube), width, 0.6)
    assert promised.isel(dataset=0).values == pytest.approx([0, 0.9])


@pytest.mark.parametrize(
    "problem",
    [
        make_problem(PROBLEM.x, PROBLEM.y, Setting(output_weights="sign")),
        make_problem([[1, 0], [-1, 0], [0, 1], [0, -1]], [1, 2, 3, 4]),
    ],
)
def test_events_are_undefined_outside_the_paper(problem):
    assert np.isnan(start_events(problem, draw_start(problem, 8, 0), EPSILON)).all()


def test_starts_average_to_the_papers_expectations():
    starts = [draw_start(PROBLEM, 16, seed) for seed in range(4_000)]
    gram = np.mean([start.gram_g for start in starts], axis=0)
    assert gram == pytest.approx(PROBLEM.limit_g, abs=0.015)
    squares = np.mean([start.residual @ start.residual for start in starts])
    assert squares == pytest.approx(Constants.of_problem(PROBLEM).mean_square_residual, rel=0.06)
