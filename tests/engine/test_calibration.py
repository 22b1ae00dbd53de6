"""The plan's costs, judged by steps and by scripted times, never by the clock."""

import itertools

import numpy as np
import pytest

import sweep
from sweep.core.deciding.descent import Descent
from sweep.core.descend import descend
from sweep.core.measuring.recorder import Recorder
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import LOG_SHRINKAGE
from sweep.engine import calibration
from sweep.engine.scouting import Clock, Timer, scout_run
from sweep.tables.cost import forecast_in_words
from tests.core.paper import sphere

PROBLEM = make_problem(*sphere(24, 8))


def scouted(width, eta, options):
    """Where the scout stopped, and the cycles that it charged for the steps it leapt over."""
    timer, start = Timer(Clock()), draw_start(PROBLEM, width, 0)
    timer.cycle_seconds = 1.0
    descent = Descent(PROBLEM, start, eta)
    cost = scout_run(descent, Recorder(descent, start, options), options, timer, np.inf)
    return descent, cost.sliding + cost.epochs + cost.timed


def test_a_run_that_is_proved_early_is_not_charged_to_the_floor():
    eta, options = 0.003, RunOptions()
    exact = descend(PROBLEM, draw_start(PROBLEM, 8000, 0), eta, options)
    descent, _ = scouted(8000, eta, options)
    to_floor = LOG_SHRINKAGE / (eta * PROBLEM.decay * PROBLEM.infinite_width_rate(eta))
    assert exact.steps < to_floor / 3
    assert descent.history.steps == pytest.approx(exact.steps, rel=0.5)
    assert descent.stepper.skipped_steps > 0.9 * descent.history.steps


def test_a_scout_charges_about_the_cycles_of_exact_steps():
    descent, cycles = Descent(PROBLEM, draw_start(PROBLEM, 500, 0), 0.003), 0.0
    for until in range(1000, 100_001, 1000):
        descent.fall(0.0, until)
        cycles += 1000 * descent.stepper.step_cost
    _, charged = scouted(500, 0.003, RunOptions(max_steps=100_000, stop_early=False))
    assert 0.5 < charged / cycles < 2


@pytest.mark.parametrize("max_steps", [5000, 20_000])
def test_a_scout_that_is_out_of_time_extrapolates_to_the_end(max_steps):
    """On a clock that ticks with the steps, a run that cannot converge costs its step limit."""
    timer, start = Timer(Clock()), draw_start(PROBLEM, 16, 0)
    descent = Descent(PROBLEM, start, 1e-4)
    timer.clock = lambda: descent.history.steps
    options = RunOptions(max_steps=max_steps, stop_early=False)
    cost = scout_run(descent, Recorder(descent, start, options), options, timer, 0)
    assert descent.history.steps < 200
    assert cost.timed == pytest.approx(max_steps, rel=0.01)


def plan_with(monkeypatch, seconds_of, widths, seeds=1000):
    """A plan for which each scout takes a second, and finds `seconds_of(width)`."""
    ticks = itertools.count()
    monkeypatch.setattr(calibration, "Timer", lambda clock: None)
    monkeypatch.setattr(Clock, "__call__", lambda self: next(ticks))
    monkeypatch.setattr(
        calibration, "_run_seconds", lambda study, place, *rest: seconds_of(widths[place[1]])
    )
    table = {"kind": "sphere", "samples": 64, "dim": 16}
    grid = {"width": widths, "eta": [0.3], "seeds": seeds}
    return sweep.plan({"grid": grid, "datasets": {"mine": table}})


def test_cells_that_no_scout_reaches_borrow_from_their_neighbours(monkeypatch):
    widths = [round(16 * 1.3**power) for power in range(30)]
    forecast = plan_with(monkeypatch, lambda width: width**0.5, widths)
    low, high = forecast.cpu_range
    assert low < 1000 * sum(width**0.5 for width in widths) < high < 5 * low
    assert list(forecast.cpu_by_width) == [("mine", width) for width in widths]
    parts = [cost.likely for cost in forecast.cpu_by_width.values()]
    assert sum(parts) == pytest.approx(forecast.cpu_seconds)
    assert "and 10 cheaper ones" in forecast_in_words(forecast, "store")


def test_only_a_dear_study_is_told_what_would_be_cheaper(monkeypatch):
    widths = [100, 1000, 10_000]
    dear = plan_with(monkeypatch, lambda width: width / 1000, widths)
    cheap = plan_with(monkeypatch, lambda width: width / 1000, widths, seeds=1)
    assert cheap.cpu_seconds == pytest.approx(11.1)
    for advice in ("`sweep search`", "Leaving out width 10,000", "`samples = 32`"):
        assert advice in " ".join(dear.notes)
        assert advice not in " ".join(cheap.notes)
