"""What a store holds: its axes, and all that its results depend on."""

import json
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property, reduce
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from sweep.core.arrays import Floats, Integers
from sweep.core.limits import MAX_RUNS
from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.cube.grids import Grid, from_ranges, read_grids, to_ranges, union, with_grid
from sweep.cube.variables import RESULTS, RUN_DIMS, START_DIMS, TEXT
from sweep.datasets import Dataset, Redrawn
from sweep.errors import InputError


@dataclass(frozen=True)
class DatasetEntry:
    """The training data that a dataset's name refers to."""

    hash: str
    samples: int
    dim: int
    preprocessing: str
    #: The samples' row numbers in their source, as [first, last] ranges. Format 1 lacks them.
    row_ranges: list[list[int]] | None = None
    family: str = ""  #: the name that it shares with the other draws of its table
    family_hash: str = ""  #: of the distribution that they are drawn from
    #: If each seed draws its own data, the JSON that says how. The rows are then those that the
    #: draws are subsets of, and there are none if they are generated.
    recipe: str = ""

    @classmethod
    def of(cls, data: Dataset) -> Self:
        stored = data.pool if isinstance(data, Redrawn) else data
        return cls(
            hash=data.content_hash,
            samples=data.samples,
            dim=data.dim,
            preprocessing=data.preprocessing,
            row_ranges=to_ranges(stored.rows).tolist() if stored else None,
            family=data.family.name if data.family else "",
            family_hash=data.family.digest if data.family else "",
            recipe=data.recipe if isinstance(data, Redrawn) else "",
        )

    @property
    def stored_rows(self) -> int:
        """How many rows of `x` and `y` it has."""
        if not self.recipe:
            return self.samples
        return sum(last - first + 1 for first, last in self.row_ranges or ())

    @property
    def rows(self) -> Integers | None:
        """Each sample's row number in its source, if that is known."""
        return None if self.row_ranges is None else from_ranges(self.row_ranges)

    def __str__(self) -> str:
        redrawn = ", redrawn," if self.recipe else ""
        return f"{self.samples} × {self.dim}{redrawn} with hash {self.hash[:12]}"


@dataclass(frozen=True, eq=False)
class Manifest:
    """A store keeps this in its `study` attribute. The numeric axes are sorted."""

    datasets: dict[str, DatasetEntry]
    width: Integers
    eta: Floats
    seed: Integers
    epsilon: Floats
    all_options: tuple[RunOptions, ...]  #: all that runs may have been made under, `options` last
    setting: Setting
    eta_unit: str
    adaptive: bool
    grids: tuple[Grid, ...] = ()  #: those that specs asked for, unless they make up the whole
    stream: str | None = None  #: digest of the starts' random numbers; None if none was recorded

    def __post_init__(self) -> None:
        runs = max(math.prod(self.shape(dims)) for dims in (RUN_DIMS, START_DIMS))
        if runs > MAX_RUNS:
            raise InputError(
                f"The store would have {runs:,} runs, past the limit of {MAX_RUNS:,}. "
                "Shrink the grid, or give part of it a store of its own."
            )

    @property
    def options(self) -> RunOptions:
        """All the rates ever asked for, and the largest `max_steps`, which sets the step axes."""
        return self.all_options[-1]

    @cached_property
    def axes(self) -> dict[str, np.ndarray]:
        return {
            "dataset": np.array(list(self.datasets), TEXT),
            "width": self.width,
            "eta": self.eta,
            "seed": self.seed,
            "epsilon": self.epsilon,
            "step": self.options.loss_steps,
            "probe": self.options.probe_steps,
            "result": np.array(RESULTS, TEXT),
            "sample": np.arange(self.extents[:, 0].max(initial=1)),
            "feature": np.arange(self.extents[:, 1].max()),
        }

    @cached_property
    def extents(self) -> Integers:
        """(dataset, 2): the rows and the columns of each dataset's part of `x`."""
        return np.array([(entry.stored_rows, entry.dim) for entry in self.datasets.values()])

    def shape(self, dims: Iterable[str]) -> tuple[int, ...]:
        return tuple(len(self.axes[dim]) for dim in dims)

    def find(self, dim: str, labels: ArrayLike) -> Integers:
        """The positions of labels on an axis, and −1 for those that it lacks."""
        axis = self.axes[dim]
        if axis.dtype == TEXT:
            places = {label: place for place, label in enumerate(axis)}
            wanted = np.asarray(labels, TEXT)
            found = [places.get(label, -1) for label in wanted.flat]
            return np.array(found, np.int64).reshape(wanted.shape)
        nearest = axis.searchsorted(np.asarray(labels))
        return np.where(axis.take(nearest, mode="clip") == labels, nearest, -1)

    def sorted(self) -> Self:
        """With the datasets sorted by name (m8 before m16), whichever was added first."""
        return replace(self, datasets=dict(sorted(self.datasets.items(), key=_name_order)))

    def differences(self, other: "Manifest") -> Iterator[str]:
        """Each setting or dataset with which the other would get another result for a run."""
        theirs = other._fixed
        for name, value in self._fixed.items():
            if value != theirs[name]:
                yield f"{name} = {json.dumps(value)}, not {json.dumps(theirs[name])}"
        for name, entry in self.datasets.items():
            if (new := other.datasets.get(name, entry)).hash != entry.hash:
                yield f"dataset {name!r} = {entry}, not {new}"
        for name, digest in self._families.items():
            if other._families.get(name, digest) != digest:
                yield f"draws of {name!r} from another distribution"
        if self.stream and other.stream and self.stream != other.stream:
            yield f"starts from the random stream {self.stream}, not {other.stream}"

    def covers(self, other: "Manifest") -> bool:
        """Whether the other's runs are all among this one's, and mean the same."""
        shared = all((self.find(dim, axis) >= 0).all() for dim, axis in other.axes.items())
        return shared and not any(self.differences(other))

    @property
    def _fixed(self) -> dict[str, Any]:
        """The settings that are the same for all runs of a store, by their names in a spec."""
        options = self.options
        fit = f"a fit to {options.fit_tolerance!r} in {options.max_steps} steps"
        return asdict(self.setting) | {
            "method": options.method,
            "success": fit if options.is_fit else "envelope",
            "eta_unit": self.eta_unit,
            "stop_early": options.stop_early,
            "probes_per_decade": options.probes_per_decade,
        }

    @cached_property
    def _families(self) -> dict[str, str]:
        return {entry.family: entry.family_hash for entry in self.datasets.values()}

    @property
    def _asked(self) -> tuple[Grid, ...]:
        return self.grids or ({dim: self.axes[dim] for dim in RUN_DIMS},)

    def union(self, other: "Manifest") -> Self:
        """The manifest that holds the runs of both. They must have no `differences`."""
        rates = tuple(sorted({*self.options.rates, *other.options.rates}))
        max_steps = max(self.options.max_steps, other.options.max_steps)
        widest = replace(self.options, rates=rates, max_steps=max_steps)
        earlier = dict.fromkeys(
            each for each in self.all_options + other.all_options if each != widest
        )
        grids = reduce(with_grid, other._asked, self._asked)
        # The same data can come from other rows of an edited file, and the later numbers count.
        renumbered = {
            name: replace(self.datasets[name], row_ranges=entry.row_ranges)
            for name, entry in other.datasets.items()
            if name in self.datasets and entry.row_ranges
        }
        # A dataset that was named by hand can later turn out to be a draw of a family.
        draws = {name: entry for name, entry in other.datasets.items() if entry.family}
        return replace(
            self,
            datasets=other.datasets | self.datasets | renumbered | draws,
            width=union(self.width, other.width),
            eta=union(self.eta, other.eta),
            seed=union(self.seed, other.seed),
            epsilon=union(self.epsilon, other.epsilon),
            all_options=(*earlier, widest),
            adaptive=self.adaptive or other.adaptive,
            stream=self.stream or other.stream,
            grids=grids if len(grids) > 1 else (),
        ).sorted()

    def to_json(self) -> str:
        grids = tuple(grid | {"seed": to_ranges(grid["seed"])} for grid in self.grids)
        short = replace(self, seed=to_ranges(self.seed), grids=grids)
        fields = asdict(short)
        fields["plans"] = fields.pop("all_options")  # Its name in format 1.
        return json.dumps(fields, default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(
            datasets={name: DatasetEntry(**entry) for name, entry in fields["datasets"].items()},
            width=np.array(fields["width"], np.int64),
            eta=np.array(fields["eta"], float),
            seed=from_ranges(fields["seed"]),
            epsilon=np.array(fields["epsilon"], float),
            all_options=tuple(
                RunOptions(**each | {"rates": tuple(each["rates"])}) for each in fields["plans"]
            ),
            setting=Setting(**fields["setting"]),
            eta_unit=fields["eta_unit"],
            adaptive=fields["adaptive"],
            grids=read_grids(fields),
            stream=fields.get("stream"),
        )


def _name_order(entry: tuple[str, DatasetEntry]) -> tuple[list[str | float], str]:
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)", entry[0])
    return [float(part) if place % 2 else part for place, part in enumerate(parts)], entry[0]
