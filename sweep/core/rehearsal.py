"""Compile what a study's runs need, each part in only one of the machine's workers."""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from sweep.core.compiling.jit import cache_folder
from sweep.core.compiling.sharing import share_out
from sweep.core.model.network import Network, build_network
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import Method, RunOptions
from sweep.core.stepping.costs import estimate_costs
from sweep.core.stepping.leaping.leaper import Leaper
from sweep.core.stepping.pacing import OPENING_PACE, take_epochs
from sweep.core.stepping.screening.watching import empty_trend
from sweep.core.stepping.stepper import Pause
from sweep.core.train import trace

ETA = 0.1


def rehearse(options: RunOptions) -> None:
    """Take a tiny network through the compiled code, once in a process."""
    _rehearse(options.method, options.is_fit)


@cache
def _rehearse(method: Method, is_fit: bool) -> None:
    problem = make_problem(np.eye(2), [1, -1])
    start = draw_start(problem, 1000, 0)
    network = build_network(problem, start, ETA)
    one_step = RunOptions(max_steps=1, stop_early=False, fit_tolerance=1e-9 if is_fit else None)
    # The longest part comes first. One step is dense, and is measured and judged like any run.
    parts: list[Callable[[], object]] = [
        partial(_enter_epochs, network),
        partial(trace, problem, start, ETA, one_step, measure=True),
    ]
    if method == "leap":
        parts.append(lambda: Leaper(network).attempt(1.0))
    share_out(parts, cache_folder(take_epochs))


def _enter_epochs(network: Network) -> None:
    state = (network, empty_trend(network), OPENING_PACE.copy(), estimate_costs(network))
    take_epochs(*state, Pause(0.0, math.inf, 1.0), np.empty(0), 0)
