"""A batch of pilots and repeats of splitting, as a worker computes it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from sweep.core.model.problem import Problem
from sweep.core.options import RunOptions, RunProgress
from sweep.datasets import Shared
from sweep.engine.batch import OnProgress
from sweep.splitting.networks import Networks
from sweep.splitting.pilot import PilotResult, run_pilot
from sweep.splitting.repeats import Repeat, run_repeat


class Task(NamedTuple):
    """One repeat of a cell, or its pilot if there is no plan yet."""

    width: int
    eta: float  #: absolute
    options: RunOptions
    seed: int
    epsilon: float
    plan: PilotResult | None
    number: int
    most_runs: int


@dataclass(frozen=True, eq=False)
class RareBatch:
    """A `Batch` in which each "run" of the dispatcher is a whole task."""

    tasks: list[Task]

    def runs(self, problem: Shared) -> Iterator[Callable[[OnProgress], PilotResult | Repeat]]:
        from sweep.core.rehearsal import rehearse  # Loads Numba, which the driver does not need.

        assert isinstance(problem, Problem)
        rehearse(self.tasks[0].options)
        return (partial(_compute, problem, task) for task in self.tasks)

    def pack(self, values: list[PilotResult | Repeat]) -> list[PilotResult | Repeat]:
        return values


def _compute(problem: Problem, task: Task, on_progress: OnProgress) -> PilotResult | Repeat:
    runs = 0

    def count() -> None:
        nonlocal runs
        runs += 1
        report()

    def report() -> None:
        on_progress(RunProgress(runs, runs / task.most_runs))

    target = Networks(problem, task.width, task.eta, task.options, count, report)
    if task.plan is None:
        return run_pilot(target, task.seed, task.epsilon)
    return run_repeat(target, task.plan.ladders, task.seed, task.number)
