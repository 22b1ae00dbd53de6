"""What a Dask worker does with a batch, whatever kind of runs it holds.

Workers need no file system, and this module imports no more than they must load.
"""

import copy
import textwrap
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.model.problem import Problem
from sweep.core.threads import one_blas_thread
from sweep.engine.installation import Installation, check_installation, this_installation

Output = TypeVar("Output", covariant=True)


class Batch(Protocol[Output]):
    """Some runs on one dataset, in a form that can be pickled and sent to a worker."""

    def runs(self, problem: Problem) -> Iterator[Callable[[], Any]]:
        """For each run in turn, a function that computes it."""

    def pack(self, values: list[Any]) -> Output:
        """The values that those functions returned, in a form that is quick to send back."""


@dataclass(frozen=True)
class Terms:
    """The driver's conditions for computing a batch."""

    installation: Installation  #: the driver's, which the worker's must equal
    seconds: float  #: no run begins later than this; the driver shares out the rest again


@dataclass(frozen=True, eq=False)
class Results(Generic[Output]):
    """What became of the leading runs of a batch."""

    seconds: Floats  #: the time of each run that ended, with a value or with an error
    errors: dict[int, str]  #: messages, by the run's place in the batch
    output: Output  #: the packed values of the runs without an error


def compute(problem: Problem, batch: Batch[Output], terms: Terms) -> Results[Output]:
    """Do the batch's runs in order, at least one, until its time is up."""
    check_installation(terms.installation, this_installation(), "A worker")
    # This loads SciPy's BLAS, which must be there before its threads can be limited.
    import_module("sweep.core.jit")

    # Arrays can arrive from another worker unaligned, and NumPy then rounds their products
    # differently. A copy is aligned.
    problem = copy.deepcopy(problem)
    values, errors = [], {}
    with one_blas_thread():
        runs = batch.runs(problem)
        clock = [time.perf_counter()]
        for place, run in enumerate(runs):
            try:
                values.append(run())
            except Exception as error:
                errors[place] = textwrap.shorten(f"{type(error).__name__}: {error}", 500)
            clock.append(time.perf_counter())
            if clock[-1] - clock[0] > terms.seconds:
                break
    return Results(np.diff(clock), errors, batch.pack(values))
