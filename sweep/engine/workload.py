"""All that the dispatcher knows of the work that it shares out."""

from typing import Any, NamedTuple, Protocol

from sweep.core.arrays import Integers
from sweep.datasets import Shared
from sweep.engine.batch import Batch, Results


class Shipment(NamedTuple):
    """A batch, with what the driver must remember of it."""

    runs: Integers  #: in the order in which the batch computes them
    problem: Shared  #: the same object for all batches of a dataset, so that it is sent once
    batch: Batch[Any]


class Workload(Protocol):
    """Independent runs, which can be computed in any order and more than once.

    A run is known by its flat index into `shape`, which is (dataset, width, eta, seed). The runs of
    one cell are expected to take similar times. What is computed for a seed is up to the workload:
    `GridRuns` trains one network.
    """

    shape: tuple[int, ...]

    def prepare(self, runs: Integers) -> Shipment:
        """The batch for these runs, which are all on one dataset."""

    def record(self, runs: Integers, results: Results[Any]) -> None:
        """Keep the results of the leading `runs` of a shipment."""

    @property
    def errors(self) -> int:
        """How many of the recorded runs ended in an error."""
