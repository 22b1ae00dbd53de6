"""The spec: a grid, how to train, which network, and the datasets."""

import logging
import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator, model_validator

from sweep.core.arrays import Floats
from sweep.core.limits import ETA_RANGE, MAX_ETA, MAX_RUNS, MIN_ETA, check_size
from sweep.core.model.problem import Problem
from sweep.core.model.setting import OutputWeights, Setting
from sweep.core.options import DEFAULT_MAX_STEPS, MOST_STEPS, ZERO_LABELS, Method, RunOptions
from sweep.datasets import Dataset, Redrawn
from sweep.datasets.training_data import Family
from sweep.errors import InputError
from sweep.spec.axes import IntegerAxis, PositiveAxis, ProbabilityAxis, Seeds
from sweep.spec.cluster import Cluster
from sweep.spec.sources import AnySource, Generated, family_name
from sweep.spec.table import Count, Positive, Table
from sweep.theory.constants import LEAST_EPSILON

logger = logging.getLogger("sweep")

MAX_DATASETS = 1_000
MAX_GENERATED_VALUES = 100_000_000
#: The driver keeps four m × m matrices for each draw of a family.
MAX_FAMILY_BYTES = 4 * 2**30


class Grid(Table):
    """The axes, each sorted and without repeats."""

    width: IntegerAxis
    eta: PositiveAxis
    epsilon: ProbabilityAxis = (0.05,)
    seeds: Seeds

    @field_validator("eta")
    @classmethod
    def _within_float64(cls, eta: tuple[float, ...]) -> tuple[float, ...]:
        if eta[0] < MIN_ETA or eta[-1] > MAX_ETA:
            raise ValueError(f"must lie {ETA_RANGE}.")
        return eta

    @field_validator("epsilon")
    @classmethod
    def _not_too_small(cls, epsilon: tuple[float, ...]) -> tuple[float, ...]:
        if epsilon[0] < LEAST_EPSILON:
            raise ValueError(f"must be at least {LEAST_EPSILON:g}.")
        return epsilon


class Train(Table):
    """The unit of η, and the keys of `RunOptions`."""

    method: Method = RunOptions.method
    eta_unit: Literal["absolute", "stability"] = "absolute"
    rates: PositiveAxis = RunOptions.rates
    max_steps: Annotated[Count, Field(le=MOST_STEPS)] = RunOptions.max_steps
    stop_early: bool = RunOptions.stop_early
    probes_per_decade: Annotated[Count, Field(le=100)] = RunOptions.probes_per_decade

    @model_validator(mode="before")
    @classmethod
    def _limit_of_the_method(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and table.get("method") in get_args(Method):
            return {"max_steps": DEFAULT_MAX_STEPS[table["method"]], **table}
        return table


class Success(Table):
    """What a run must do: keep the theorem's envelope, or fit to a tolerance by a step."""

    kind: Literal["envelope", "fit"] = "envelope"
    tolerance: Positive | None = None
    steps: Annotated[Count, Field(le=MOST_STEPS)] | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        given = [value is not None for value in (self.tolerance, self.steps)]
        if self.kind == "fit" and not all(given):
            raise ValueError('kind = "fit" needs both `tolerance` and `steps`.')
        if self.kind != "fit" and any(given):
            raise ValueError('`tolerance` and `steps` need kind = "fit".')
        RunOptions(fit_tolerance=self.tolerance)
        return self


def absolute_etas(etas: ArrayLike, eta_unit: str, problem: Problem) -> Floats:
    """The step sizes that descent takes on a problem, for values of η given in `eta_unit`."""
    unit = problem.stability_limit if eta_unit == "stability" else 1.0
    return np.asarray(etas, dtype=float) * unit


class Network(Table):
    """The keys of `Setting`."""

    biases: bool = Setting.biases
    output_weights: OutputWeights = Setting.output_weights
    hidden_scale: Positive = Setting.hidden_scale
    output_scale: Positive = Setting.output_scale

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        Setting(**dict(self))
        return self


class Spec(Table):
    """A study. `load_spec` builds one from a file or a dict, and explains a fault in one line."""

    grid: Grid
    train: Train = Field(default_factory=Train)
    success: Success = Field(default_factory=Success)
    network: Network = Field(default_factory=Network)
    datasets: dict[str, AnySource]
    cluster: Cluster | None = None

    @property
    def options(self) -> RunOptions:
        keys = self.train.model_dump(exclude={"eta_unit"})
        keys["max_steps"] = self.success.steps or self.train.max_steps
        return RunOptions(**keys, fit_tolerance=self.success.tolerance)

    @property
    def setting(self) -> Setting:
        return Setting(**dict(self.network))

    def load_datasets(self) -> list[Dataset]:
        """Read or generate every dataset, in the spec's order, and log what was done to each.

        Of a family's draws, only the first is logged.
        """
        loaded, logged = [], set[Family]()
        for name, source in self.datasets.items():
            with _naming_dataset(name):
                for data in source.load(name, self.setting):
                    check_size(data.samples, data.dim, self.grid.width[-1])
                    labelled = data.pool if isinstance(data, Redrawn) else data
                    if self.success.kind == "fit" and labelled and not labelled.y.any():
                        raise InputError(ZERO_LABELS)
                    if data.notes and data.family not in logged:
                        others = ", and the other draws likewise" if data.family else ""
                        logger.info("Dataset %r: %s%s.", data.name, data.preprocessing, others)
                    if data.family:
                        logged.add(data.family)
                    loaded.append(data)
        return loaded

    @field_validator("datasets")
    @classmethod
    def _distinct_names(cls, sources: dict[str, AnySource]) -> dict[str, AnySource]:
        count = sum(math.prod(map(len, source.family.values())) for source in sources.values())
        if not 1 <= count <= MAX_DATASETS:
            raise ValueError(f"a study has 1 to {MAX_DATASETS:,} datasets, not {count:,}.")
        names = Counter(name for key, source in sources.items() for name, _ in source.members(key))
        for name, uses in names.items():
            if not name.strip() or any(ord(letter) < 32 for letter in name):
                raise ValueError(f"{name!r} is blank or holds a control character. Rename it.")
            if uses > 1:
                raise ValueError(f"two datasets are called {name!r}. Rename one.")
        for key, source in sources.items():
            for name, member in source.members(key) if "seed" in source.family else ():
                if (family := family_name(name, member.seed)) in names:
                    raise ValueError(f"a dataset and a family are called {family!r}. Rename one.")
        return sources

    @model_validator(mode="after")
    def _one_meaning_of_success(self) -> Self:
        train, steps = self.train, self.success.steps
        if steps and train.rates != RunOptions.rates:
            raise ValueError(
                "train.rates: rates belong to the envelope, not to a fit. Remove them."
            )
        if steps and train.max_steps not in (steps, DEFAULT_MAX_STEPS[train.method]):
            raise ValueError("train.max_steps: a fit ends at its own `steps`. Remove max_steps.")
        return self

    @model_validator(mode="after")
    def _fits(self) -> Self:
        """Refuse from the sizes alone, before anything is allocated."""
        grid = self.grid
        members = [pair for name, source in self.datasets.items() for pair in source.members(name)]
        values = 0
        for name, member in members:
            samples, dim = member.samples or 1, member.dim if isinstance(member, Generated) else 1
            values += samples * dim
            with _naming_dataset(name):
                check_size(samples, dim, grid.width[-1])
        if values > MAX_GENERATED_VALUES:
            raise ValueError(
                f"The datasets hold {values:,} numbers, past the limit of "
                f"{MAX_GENERATED_VALUES:,}. Lower `samples` or `dim`."
            )
        families = [source for source in self.datasets.values() if "seed" in source.family]
        sizes = (each.samples or 1 for source in families for _, each in source.members(""))
        if (needed := sum(32 * samples**2 for samples in sizes)) > MAX_FAMILY_BYTES:
            raise ValueError(
                f"The draws' m × m matrices need {needed / 2**30:,.1f} GiB, past the limit of "
                f"{MAX_FAMILY_BYTES // 2**30} GiB. Use fewer draws or samples, or redraw = true."
            )
        # Each start has a run for every η and a set of events for every ε.
        starts = len(members) * len(grid.width) * len(grid.seeds)
        if (runs := starts * max(len(grid.eta), len(grid.epsilon))) > MAX_RUNS:
            raise ValueError(
                f"The grid has {runs:,} runs, past the limit of {MAX_RUNS:,}. "
                "Use fewer seeds or values, or split the study."
            )
        return self


@contextmanager
def _naming_dataset(name: str) -> Iterator[None]:
    """Add the dataset's name to the message of an error in its input."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Dataset {name!r}: {error}") from None
    except UnicodeError as error:
        raise InputError(
            f"Dataset {name!r} holds {error.args[1][:40]!a}, which is not UTF-8 text. "
            "Decode it first, or code it as a number."
        ) from None
