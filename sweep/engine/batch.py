"""The work that Dask's workers do. It needs no file system, and imports no more than it must."""

import copy
import hashlib
import math
import textwrap
import time
from dataclasses import dataclass, fields
from functools import cache, lru_cache, partial
from importlib.metadata import version
from operator import attrgetter
from pathlib import Path

import numpy as np

from sweep.core.arrays import Booleans, Floats, Integers
from sweep.core.outcome import Outcome
from sweep.core.plan import Plan
from sweep.core.problem import Problem
from sweep.core.start import draw_start
from sweep.core.threads import one_blas_thread
from sweep.errors import SweepError
from sweep.theory.events import start_events

NAMES = [field.name for field in fields(Outcome)]
_fields = attrgetter(*NAMES)


@dataclass(frozen=True, eq=False)
class Batch:
    """Runs on one dataset, with one entry of each array per run."""

    widths: Integers
    etas: Floats  #: absolute; NaN trains nothing
    seeds: Integers
    with_events: Booleans  #: whether the events of the run's start are wanted
    epsilon: Floats
    plan: Plan
    seconds: float  #: no run begins later than this, so a batch that was misjudged is cut anew
    code: str  #: the driver's `code_version`


@dataclass(frozen=True, eq=False)
class Results:
    """What became of a batch's leading runs. A run in error has no outcome and no events."""

    seconds: Floats  #: of each run that was begun
    errors: dict[int, str]  #: messages, by the run's place in the batch
    outcomes: dict[str, np.ndarray]  #: each field of Outcome, over the runs that trained
    events: Floats  #: (runs with events, epsilon, 6)


def compute(problem: Problem, batch: Batch) -> Results:
    """Do the batch's runs in order, at least one, until its time is up."""
    check_version(batch.code, code_version(), "A worker")
    from sweep.core.descent import descend  # Loads Numba, which the driver does not need.

    # Arrays can arrive from another worker unaligned, and NumPy then rounds their products its
    # own way.
    problem = copy.deepcopy(problem)
    start_of = lru_cache(maxsize=1)(partial(draw_start, problem))
    arrays = (batch.widths, batch.etas, batch.seeds, batch.with_events)
    runs = zip(*(array.tolist() for array in arrays), strict=True)
    outcomes, events, errors = [], [], {}
    with one_blas_thread():
        clock = [time.perf_counter()]
        for place, (width, eta, seed, with_events) in enumerate(runs):
            try:
                start = start_of(width, seed)
                held = [start_events(problem, start, batch.epsilon)] if with_events else []
                if not math.isnan(eta):
                    outcomes.append(_fields(descend(problem, start, eta, batch.plan)))
                events += held
            except Exception as error:
                errors[place] = textwrap.shorten(f"{type(error).__name__}: {error}", 500)
            clock.append(time.perf_counter())
            if clock[-1] - clock[0] > batch.seconds:
                break
    columns = map(np.array, zip(*outcomes, strict=True))
    return Results(
        np.diff(clock), errors, dict(zip(NAMES, columns, strict=False)), np.array(events)
    )


@cache
def code_version() -> str:
    """The release, with a digest of the code behind the results: checkouts share a release."""
    here = Path(__file__)
    package = here.parent.parent
    sources = sorted([here, *package.glob("core/*.py"), *package.glob("theory/*.py")])
    text = "".join(source.read_text(encoding="utf-8") for source in sources)
    return f"{version('gd-sweep')}+{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def check_version(drivers: str, found: str, who: str) -> None:
    """Refuse to mix results from two versions of the code."""
    if found != drivers:
        raise SweepError(
            f"{who} has sweep {found}, and the driver has {drivers}. "
            "Install the same version on both, and restart the cluster."
        )
