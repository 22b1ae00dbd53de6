"""What a Dask worker does with a batch, whatever kind of runs it holds.

Workers need no file system, and this module imports no more than they must load.
"""

import copy
import textwrap
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from sweep.core.arrays import Floats
from sweep.core.options import RunProgress
from sweep.core.threads import one_blas_thread
from sweep.datasets import Shared
from sweep.engine.installation import Installation, check_installation, this_installation
from sweep.engine.reports import Reporting

OnProgress = Callable[[RunProgress], None]
Output = TypeVar("Output", covariant=True)


class Batch(Protocol[Output]):
    """Some runs on one dataset, in a form that can be pickled and sent to a worker."""

    def runs(self, problem: Shared, /) -> Iterator[Callable[[OnProgress], Any]]:
        """For each run in turn, a function that computes it.

        That function calls its argument a few times a second, and lets any exception from it pass.
        """

    def pack(self, values: list[Any]) -> Output:
        """The values that those functions returned, in a form that is quick to send back."""


@dataclass(frozen=True)
class Terms:
    """The driver's conditions for computing a batch."""

    installation: Installation  #: the driver's, which the worker's must equal
    seconds: float  #: no run begins later than this; the driver shares out the rest again
    reporting: Reporting
    alone: bool  #: whether the worker's other threads must wait meanwhile


@dataclass(frozen=True, eq=False)
class Results(Generic[Output]):
    """What became of the leading runs of a batch."""

    seconds: Floats  #: the time of each run that ended, with a value or with an error
    errors: dict[int, str]  #: messages, by the run's place in the batch
    output: Output  #: the packed values of the runs without an error


def compute(problem: Shared, batch: Batch[Output], terms: Terms) -> Results[Output]:
    """Do the batch's runs in order, until its time is up or the driver withdraws it."""
    check_installation(terms.installation, this_installation(), "A worker")
    from sweep.engine.reporter import Reporter, Withdrawn

    # Arrays can arrive from another worker unaligned, and NumPy then rounds their products
    # differently. A copy is aligned.
    problem = copy.deepcopy(problem)
    values, errors = [], {}
    reporter = Reporter(terms.reporting)
    with _process.share(terms.alone), one_blas_thread(), reporter.watching_compiler():
        runs = batch.runs(problem)
        clock = [reporter.clock()]
        for place, run in enumerate(runs):
            try:
                reporter.begin_run(place)
                values.append(run(reporter.on_progress))
            except Withdrawn:
                break
            except Exception as error:
                errors[place] = textwrap.shorten(f"{type(error).__name__}: {error}", 500)
            clock.append(reporter.clock())
            if clock[-1] - clock[0] > terms.seconds:
                break
    return Results(np.diff(clock), errors, batch.pack(values))


class SharedProcess:
    """Lets the threads of a worker compute batches side by side, or one of them alone."""

    def __init__(self) -> None:
        self._entrance = threading.Lock()
        self._change = threading.Condition()
        self._inside = 0

    @contextmanager
    def share(self, alone: bool) -> Iterator[None]:
        with self._entrance:
            with self._change:
                self._change.wait_for(lambda: not (alone and self._inside))
                self._inside += not alone
            if alone:
                yield
                return
        try:
            yield
        finally:
            with self._change:
                self._inside -= 1
                self._change.notify()


_process = SharedProcess()
