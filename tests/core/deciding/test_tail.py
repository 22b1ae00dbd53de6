"""Tail verdicts that are hard to get right. The truths come from 600 to 1,500-bit descent."""

import json
import math

import numpy as np
import pytest

import sweep
from sweep import Setting, StopReason, Verdict
from sweep.core.deciding import tail
from sweep.core.deciding.decision import decide
from sweep.core.deciding.descent import Descent
from sweep.core.deciding.history import LossHistory
from sweep.core.deciding.verdict import classify
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from tests.benchmarks.tails import contradictions, largest_rate, small_runs, transition_runs
from tests.core.paper import REFERENCE, sphere

*SINGLE_RUNS, ZERO_LABELS = json.loads((REFERENCE / "tails.json").read_text())


def train(case, **arguments):
    setting = Setting(case["biases"], case.get("output_weights", "normal"))
    given = {key: case[key] for key in ("width", "eta", "seed") if key in case}
    given |= {"rates": [case["rate"]], "setting": setting}
    return sweep.train(case["x"], case["y"], **given | arguments)


@pytest.mark.parametrize("case", SINGLE_RUNS, ids=lambda case: case["truth"])
def test_tails_near_the_stability_limit(case):
    run = train(case)
    if case["truth"].startswith("violates"):
        assert run.rate_high < case["rate"]
    else:
        assert 0.99 < run.rate_low <= 1.013 <= run.rate_high < 1.03


def test_a_violation_past_the_floor_is_reported_with_its_losses():
    run = train(SINGLE_RUNS[0], steps=3000)
    assert (run.verdict, run.first_violation) == (Verdict.FAILS, 1763)
    assert (run.outcome.verdict, run.outcome.first_violation) == (Verdict.FAILS, 1763)


def test_zero_labels_without_biases_are_decided():
    verdicts = [train(ZERO_LABELS, seed=seed).verdict for seed in range(ZERO_LABELS["seeds"])]
    assert (verdicts.count(Verdict.FAILS), verdicts.count(Verdict.HOLDS)) == (4, 96)


@pytest.mark.parametrize("case", [*SINGLE_RUNS, ZERO_LABELS], ids=range(5))
def test_the_losses_of_n_steps_never_contradict_the_verdict(case):
    decay = make_problem(case["x"], case["y"], Setting(case["biases"])).decay
    for seed in range(30):
        run = train(case, seed=seed, steps=4000)
        with np.errstate(divide="ignore"):
            above = np.log(run.loss / run.loss[0]) > np.arange(4001) * np.log1p(
                -case["eta"] * decay
            )
        first = np.argmax(above) if above.any() else math.nan
        assert run.first_violation == pytest.approx(first, nan_ok=True)
        assert run.verdict == Verdict.FAILS or not above.any()


def test_the_slope_can_rise_to_the_prediction_when_the_last_pair_stops_sliding():
    descent = Descent(*list(small_runs(7316))[24])
    decision = decide(descent, RunOptions())
    assert decision.rate_low <= min(largest_rate(descent)) <= decision.rate_high


def test_a_run_with_a_fast_tail_keeps_its_rate_to_the_last_depth():
    stopped = 0
    for run in (*transition_runs(1), *transition_runs(2), *transition_runs(4)):
        descent = Descent(*run)
        decision = decide(descent, RunOptions())
        if decision.stop_reason == StopReason.FAST_TAIL:
            stopped += 1
            assert decision.verdict == Verdict.HOLDS
            assert math.isnan(decision.rate_proved)
            assert 1e-20 < descent.history.loss / descent.history.initial <= 1e-10
            assert contradictions(decision, *largest_rate(descent)) == (False, False)
    assert stopped >= 5


def test_a_run_does_not_stop_early_at_a_rate_that_is_close_to_its_tail():
    runs = [(run, decide(Descent(*run), RunOptions())) for run in transition_runs(1)]
    run, early = next(each for each in runs if each[1].stop_reason == StopReason.FAST_TAIL)
    for options in (RunOptions(rates=(1.0, early.tail_rate)), RunOptions(stop_early=False)):
        full = decide(Descent(*run), options)
        assert full.stop_reason == StopReason.CONVERGED
        assert full.tail_rate == pytest.approx(early.tail_rate, rel=0.05)


@pytest.mark.parametrize("excess", [0.999, 1.0, 1.001, 1.003, 0.996, 1.006, 0.994])
def test_a_tail_is_followed_only_as_far_as_that_can_decide_it(excess, monkeypatch):
    problem = make_problem(*sphere(16, 8))
    run = (problem, draw_start(problem, 64, 1), 0.3)
    rate = excess * decide(Descent(*run), RunOptions(stop_early=False)).tail_rate

    def verdict_and_stretches():
        descent, stretches = Descent(*run), []
        descent.report = lambda: stretches.append(1)
        decision = decide(descent, RunOptions(rates=(rate,)))
        return classify(decision.rate_low, decision.rate_high, rate), len(stretches)

    verdict, stretches = verdict_and_stretches()
    monkeypatch.setattr(tail, "_too_close", lambda *arguments: (0.0, 0.0))
    at_any_depth, all_stretches = verdict_and_stretches()
    assert verdict == at_any_depth
    is_too_close = abs(excess - 1) < tail.LEAST_ALLOWANCE
    assert (verdict == Verdict.UNDECIDED) == is_too_close
    assert all_stretches - stretches >= 20 if is_too_close else all_stretches == stretches


def test_a_slope_that_is_past_does_not_make_a_rate_too_close():
    history = LossHistory(0.01, 8, initial=1.0, loss=1e-70, rate_high=1.05)
    least, most = tail._too_close(history, [1.0012, 1.003], predicted=1.003)
    assert 1 < least < 1.003 < most
