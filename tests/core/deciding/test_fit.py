"""The fit event against equations 8–10 as the paper writes them."""

from collections import Counter

import numpy as np
import pytest

from sweep import InputError, Setting, StopReason, Verdict
from sweep.core.descend import descend
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from tests.core.paper import descend_literally, sphere


def test_verdicts_and_steps_are_those_of_the_literal_equations():
    rng, reasons = np.random.default_rng(0), Counter()
    for seed in range(150):
        x, y = sphere(rng.integers(2, 6), rng.integers(3, 9), seed)
        setting = Setting(bool(seed % 2), str(rng.choice(["normal", "sign", "balanced"])))
        problem, tolerance = make_problem(x, y, setting), 10 ** -rng.uniform(1, 6)
        start = draw_start(problem, int(rng.integers(2, 40)), seed)
        eta = rng.choice([0.1, 0.3, 0.5, 5]) * problem.stability_limit
        with np.errstate(all="ignore"):
            losses, *_ = descend_literally(x, y, start.hidden, start.output, eta, 120, seed % 2)
        fitted = losses <= tolerance * np.mean(y**2)

        early, late = (
            descend(problem, start, eta, RunOptions((1,), 120, stop, fit_tolerance=tolerance))
            for stop in (True, False)
        )
        assert early.verdict == late.verdict == (Verdict.HOLDS if fitted.any() else Verdict.FAILS)
        if fitted.any():
            assert early.steps == np.argmax(fitted) <= late.steps
        reasons[early.stop_reason] += 1
    assert set(reasons) == {StopReason.FITTED, StopReason.NOT_FITTED, StopReason.DIVERGED}
    assert min(reasons.values()) > 10


def test_a_fit_of_zero_labels_is_refused():
    problem = make_problem(np.eye(2), [0, 0])
    with pytest.raises(InputError, match="all labels are zero"):
        descend(problem, draw_start(problem, 4, 0), 0.1, RunOptions(fit_tolerance=1e-3))


@pytest.mark.parametrize("width", [2, 7, 64])
def test_balanced_output_weights_sum_to_zero(width):
    output = draw_start(make_problem(*sphere(3, 2), Setting(True, "balanced")), width, 0).output
    assert np.sum(output > 0) == np.sum(output < 0) == width // 2
    assert set(np.abs(output[: width // 2 * 2])) == {1 / np.sqrt(width)}
