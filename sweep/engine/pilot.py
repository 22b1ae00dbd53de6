"""A few seconds of runs that choose a search's candidate widths, and forecast its cost."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numba.core import event

from sweep.analysis.adaptive import Goal, SearchPolicy
from sweep.core.arrays import Floats, Integers
from sweep.core.deciding.verdict import Verdict
from sweep.core.descend import descend
from sweep.core.limits import run_bytes
from sweep.core.model.problem import Problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from sweep.core.stepping.costs import costs_of
from sweep.core.threads import one_blas_thread
from sweep.engine import staircase
from sweep.engine.calibration import MODEL_ERROR, Seconds
from sweep.engine.scouting import Clock
from sweep.engine.staircase import EPSILON, LOG_WIDTHS, WIDEST_CROSSING, Trial

#: The pilot's seeds start far beyond a study's, so that no run of the answer has chosen its grid.
FIRST_SEED = 10**12
LEAST_RUNS, MOST_RUNS = 12, 32
#: The seeds that the search may use in a cell.
SEEDS = 200
#: The spreads of real data's failure curves run from about 0.3 to 1.5.
SPREAD, SPREAD_DOUBT = 0.7, 0.6
#: With those seeds, a width is shown to pass if it fails less often than the first of these, and
#: to exceed ε if more often than the second. The outer candidates should, but for the third.
PASSES, EXCEEDS, RISK = 0.04, 0.4, 0.01
#: No candidate needs more memory for a run.
MOST_BYTES = 2**31
#: A run's time grows as this power of a leap's cost, since wide networks are proved sooner.
COST_POWER = 0.8
#: The search is rehearsed on this many failure curves.
REHEARSALS = 16


@dataclass(frozen=True)
class Pilot:
    """What a pilot has found."""

    runs: int
    smallest_width: float  #: its estimate, for ε = `EPSILON`
    widths: list[int]  #: the candidates for a search
    is_enclosed: bool  #: whether the widest of them should pass
    cost: Seconds  #: the CPU time of that search


class _OutOfTime(Exception):
    pass


def run_pilot(
    problem: Problem, eta: float, options: RunOptions, width: int, seconds: float, *, insist: bool
) -> tuple[Pilot | None, float]:
    """Run from this `width` towards the smallest one, and return the findings and the time taken.

    There are none if the least number of runs does not fit into so many CPU `seconds`. With
    `insist`, it takes them however long they are. Compilation does not count.
    """
    clock, ladder = Clock(), _ladder(problem)
    began, trials = clock(), list[Trial]()

    def check_time(_: object) -> None:
        if clock() - began > seconds and not (insist and len(trials) < LEAST_RUNS):
            raise _OutOfTime

    spent = 0.0
    listener = event.install_listener("numba:compiler_lock", clock)
    with one_blas_thread(), listener, suppress(_OutOfTime):
        while len(trials) < MOST_RUNS:
            start = draw_start(problem, width, FIRST_SEED + len(trials))
            outcome = descend(problem, start, eta, options, on_progress=check_time)
            trials.append(Trial(width, outcome.verdict != Verdict.HOLDS))
            last, spent = clock() - began - spent, clock() - began
            # Give up as soon as the runs that are still needed would not fit.
            if spent + last * (LEAST_RUNS - len(trials)) > seconds and not insist:
                break
            check_time(None)
            aim = staircase.telling_width(staircase.posterior(trials, SPREAD, SPREAD_DOUBT))
            width = round(np.clip(aim, max(width / 2, ladder[0]), min(2 * width, ladder[-1])))
    found = _findings(problem, trials, spent) if len(trials) >= LEAST_RUNS else None
    return found, clock() - began


def _findings(problem: Problem, trials: list[Trial], seconds: float) -> Pilot:
    weights, ladder = staircase.posterior(trials, SPREAD, SPREAD_DOUBT), _ladder(problem)
    chances = staircase.failure_chances(ladder)
    passing = ladder[np.sum(weights * (chances > PASSES), axis=(1, 2)) <= RISK]
    exceeding = ladder[np.sum(weights * (chances < EXCEEDS), axis=(1, 2)) <= RISK]
    low, middle, high = np.exp(
        np.quantile(
            LOG_WIDTHS[:, 0], [0.05, 0.5, 0.95], weights=weights.sum(1), method="inverted_cdf"
        )
    )
    # Every candidate above the answer must pass, at a cost. So far from it, the widths double.
    narrowest, widest = exceeding.max(initial=ladder[0]), passing.min(initial=ladder[-1])
    is_near = (low / 1.5 <= ladder) & (ladder <= high)
    doubles = np.log2(ladder / widest) % 1 == 0
    chosen = (narrowest / 2 < ladder) & (ladder <= widest) & (is_near | doubles)

    def effort(widths: Integers) -> Floats:
        return np.array([costs_of(w, *problem.inputs.shape).leap for w in widths]) ** COST_POWER

    run_seconds = effort(ladder[chosen]) * seconds / effort(np.array(trials)[:, 0]).sum()
    totals = _rehearse(ladder[chosen], chances[chosen], weights) @ run_seconds
    likely, error = float(totals.mean()), math.hypot(np.log(totals).std(), MODEL_ERROR)
    cost = Seconds(likely, likely / math.exp(2 * error), likely * math.exp(2 * error))
    return Pilot(len(trials), float(middle), ladder[chosen].tolist(), passing.size > 0, cost)


def _ladder(problem: Problem) -> Integers:
    """The widths to choose from: 2, 3, 4, 6, 8, 12, …"""
    widths = np.outer(2 ** np.arange(WIDEST_CROSSING.bit_length()), [2, 3]).ravel()
    fits = np.array([run_bytes(problem.samples, problem.dim, int(w)) <= MOST_BYTES for w in widths])
    return widths[(fits & (widths <= WIDEST_CROSSING)) | (widths <= 256)]


def _rehearse(widths: Integers, chances: Floats, weights: Floats) -> Integers:
    """(curve, width): the runs that the search asks for, on curves drawn from the posterior."""
    rng = np.random.default_rng(0)
    curves = rng.choice(weights.size, REHEARSALS, p=weights.ravel())
    chance = chances.reshape(len(widths), -1).T[curves, :, None, None]
    fails = rng.random((REHEARSALS, len(widths), 1, SEEDS)) < chance
    verdict = np.where(fails, Verdict.FAILS, Verdict.HOLDS).astype(np.int8)
    # The policy starts on an empty store, and then finds each run that it asks for finished.
    policy = SearchPolicy(np.zeros_like(verdict), widths, [EPSILON], Goal())
    return policy.next_runs(verdict).wanted[..., 0]
