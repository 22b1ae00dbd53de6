"""What measuring the proof along the trajectory adds to the time of a study's runs."""

from functools import partial

import numpy as np

from sweep.core.descend import descend
from sweep.core.model.problem import make_problem
from sweep.core.model.start import draw_start
from sweep.core.options import RunOptions
from tests.benchmarks.peer import cpu_seconds, one_core
from tests.benchmarks.rows import Row
from tests.core.paper import sphere


class Unsampled(RunOptions):
    probe_steps = loss_steps = np.array([0])


def one_run(problem, width, seed, options):
    descend(problem, draw_start(problem, width, seed), 0.3, options)


def measure(tiny=False):
    rows = []
    for samples, dim, widest in [(4, 2, 16)] if tiny else [(16, 8, 256), (32, 16, 4096)]:
        problem, seconds = make_problem(*sphere(samples, dim)), np.zeros(2)
        with one_core():
            for width in 2 ** np.arange(4, widest.bit_length()):
                for seed in range(2 if tiny else 40):
                    run = partial(one_run, problem, width, seed)
                    seconds += [
                        cpu_seconds(partial(run, options()), 2)
                        for options in (RunOptions, Unsampled)
                    ]
        name = f"{samples} × {dim} data, widths 16 to {widest}: added by the default sampling"
        rows.append(Row(name, 100 * (seconds[0] / seconds[1] - 1), "%", "≤ 25"))
    return rows
