"""The study in pipelines/predictor, and that sweep uses what it found."""

import math

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from pipelines.predictor import staircase
from pipelines.predictor.__main__ import sample_of
from pipelines.predictor.cases import GROUPS, Group, mixed
from pipelines.predictor.fitting import PREDICTORS, fit
from pipelines.predictor.measurements import RUNS_FILE, complete, read_runs
from sweep.datasets.difficulty import difficulty_of


@pytest.mark.parametrize(("width", "spread"), [(20, 0.4), (300, 0.9), (5000, 0.6)])
def test_the_staircase_finds_a_known_width(width, spread, monkeypatch):
    rng, problem = np.random.default_rng(0), mixed(1001)

    def fails(_, tried, seed):
        return rng.random() < ndtr(ndtri(0.1) + math.log(width / tried) / spread)

    monkeypatch.setattr(staircase, "fails", fails)
    found = [staircase.estimate(staircase.climb(problem, 60)).log_width for _ in range(4)]
    assert np.mean(found) == pytest.approx(math.log(width), abs=0.3)


def test_the_width_law_is_the_fit_to_the_kept_runs():
    sample = sample_of("fitted", read_runs(RUNS_FILE))
    *_, measures = PREDICTORS.values()
    refitted = fit(measures, sample).errors(sample) + sample.log_widths
    predicted = [difficulty_of(problem).predicted_width for problem in sample.problems]
    np.testing.assert_allclose(predicted, np.exp(refitted), rtol=0.01)


def test_the_kept_runs_are_complete_and_those_of_todays_descent():
    kept = read_runs(RUNS_FILE)
    assert set(kept) == {(name, seed) for name, group in GROUPS.items() for seed in group.seeds}
    problem, trials = mixed(1006), kept["fitted", 1006]
    again = [staircase.fails(problem, trial.width, seed) for seed, trial in enumerate(trials)]
    assert np.mean(np.equal(again, [trial.failed for trial in trials])) > 0.95


def test_measuring_continues_where_it_stopped(tmp_path):
    first = complete(tmp_path / "runs.csv", {"some": Group(mixed, range(1001, 1002))}, runs=5)
    both = complete(tmp_path / "runs.csv", {"some": Group(mixed, range(1001, 1003))}, runs=3)
    assert both["some", 1001] == first["some", 1001]
    assert [len(trials) for trials in both.values()] == [5, 3]
