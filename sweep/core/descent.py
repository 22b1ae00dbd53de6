"""One run of a sweep: its verdict, its loss curve and its Gram diagnostics."""

from bisect import bisect_right
from typing import Any

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.course import Course
from sweep.core.decision import decide
from sweep.core.diagnostics import Probe, distances, kernel_losses, opening_of, take_probe
from sweep.core.kinks import sliding_pairs
from sweep.core.outcome import Outcome
from sweep.core.plan import Plan
from sweep.core.problem import Problem
from sweep.core.start import Start


def descend(problem: Problem, start: Start, eta: float, plan: Plan) -> Outcome:
    """Train from `start` until the plan is met."""
    course = Course(problem, start, eta)
    network, ledger = course.network, course.ledger
    loss_steps = plan.loss_steps.tolist()
    curve = np.full(len(loss_steps), np.nan)
    curve[0] = ledger.initial
    opening = opening_of(problem, start)
    probes = {0: opening.probe}

    def keep_losses(steps: int, losses: Floats) -> None:
        kept = slice(bisect_right(loss_steps, steps), bisect_right(loss_steps, steps + len(losses)))
        curve[kept] = losses[plan.loss_steps[kept] - (steps + 1)]

    def probe() -> Probe:
        if ledger.steps not in probes:
            probes[ledger.steps] = take_probe(problem, start, network)
        return probes[ledger.steps]

    course.listeners.append(keep_losses)
    with np.errstate(all="ignore"):  # a diverging run overflows, and is reported as such
        decision = decide(course, plan, probe)
        series = np.full((len(plan.probe_steps), len(Probe._fields)), np.nan)
        series[: len(probes)] = list(probes.values())
        first, final = probes[0], probe()
        predicted = kernel_losses(
            opening.eigenvalues, opening.mode_losses, network.step_size, plan.loss_steps
        )
        sliding = int(np.count_nonzero(sliding_pairs(network)))
    distance_g, distance_h = distances(problem.inner_products, network.gram, problem.limit_g)
    probed: dict[str, Any] = {}
    for name, value, values in zip(Probe._fields, final, series.T, strict=True):
        probed[f"{name}_final"], probed[f"{name}_probe"] = value, values

    return Outcome(
        verdict=decision.verdict,
        stop_reason=decision.stop_reason,
        steps=ledger.steps,
        first_violation=ledger.first_violation,
        rate_low=decision.rate_low,
        rate_high=decision.rate_high,
        rate_proved=decision.rate_proved,
        tail_rate=decision.tail_rate,
        loss_initial=ledger.initial,
        loss_final=ledger.loss,
        lambda_min_g_initial=first.lambda_min_g,
        lambda_min_h_initial=first.lambda_min_h,
        distance_g_initial=opening.distances[0],
        distance_h_initial=opening.distances[1],
        distance_g_final=distance_g,
        distance_h_final=distance_h,
        sliding_pairs=sliding,
        loss=curve,
        loss_kernel=predicted,
        **probed,
    )
