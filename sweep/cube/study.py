"""What a store is a store of: its axes, and all that its results depend on."""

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
from sweep.core.limits import MAX_CELLS
from sweep.core.model.setting import Setting
from sweep.core.options import RunOptions
from sweep.cube.grids import Grid, from_ranges, read_grids, to_ranges, union, with_grid
from sweep.cube.variables import CELL, RESULTS, START, TEXT
from sweep.errors import InputError


@dataclass(frozen=True)
class Content:
    """What a dataset's name stands for."""

    hash: str
    samples: int
    dim: int
    preprocessing: str

    def __str__(self) -> str:
        return f"{self.samples} × {self.dim} with hash {self.hash[:12]}"


@dataclass(frozen=True, eq=False)
class Study:
    """The numeric axes are sorted. `plans` are all that cells were run under, the widest last."""

    datasets: dict[str, Content]
    width: Integers
    eta: Floats
    seed: Integers
    epsilon: Floats
    plans: tuple[RunOptions, ...]
    setting: Setting
    eta_unit: str
    adaptive: bool
    grids: tuple[Grid, ...] = ()  #: those that specs asked for, unless they make up the whole
    stream: str | None = None  #: digest of the starts' random numbers; None if none was recorded

    def __post_init__(self) -> None:
        if (cells := max(math.prod(self.shape(dims)) for dims in (CELL, START))) > MAX_CELLS:
            raise InputError(
                f"The store would have {cells:,} cells, past the limit of {MAX_CELLS:,}. "
                "Shrink the grid, or give part of it a store of its own."
            )

    @property
    def plan(self) -> RunOptions:
        return self.plans[-1]

    @cached_property
    def axes(self) -> dict[str, np.ndarray]:
        return {
            "dataset": np.array(list(self.datasets), TEXT),
            "width": self.width,
            "eta": self.eta,
            "seed": self.seed,
            "epsilon": self.epsilon,
            "step": self.plan.loss_steps,
            "probe": self.plan.probe_steps,
            "result": np.array(RESULTS, TEXT),
            "sample": np.arange(max(content.samples for content in self.datasets.values())),
            "feature": np.arange(max(content.dim for content in self.datasets.values())),
        }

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
        """With the datasets by name (m8 before m16), so that a cube has no trace of its history."""
        return replace(self, datasets=dict(sorted(self.datasets.items(), key=_name_order)))

    def differences(self, other: "Study") -> Iterator[str]:
        """Where the other study would give other results for the same cell."""
        theirs = other._fixed
        for name, value in self._fixed.items():
            if value != theirs[name]:
                yield f"{name} = {json.dumps(value)}, not {json.dumps(theirs[name])}"
        for name, content in self.datasets.items():
            if (new := other.datasets.get(name, content)).hash != content.hash:
                yield f"dataset {name!r} = {content}, not {new}"
        if self.stream and other.stream and self.stream != other.stream:
            yield f"starts from the random stream {self.stream}, not {other.stream}"

    def covers(self, other: "Study") -> bool:
        """Whether the other study's cells are all among this one's."""
        shared = all((self.find(dim, axis) >= 0).all() for dim, axis in other.axes.items())
        return shared and not any(self.differences(other))

    @property
    def _fixed(self) -> dict[str, Any]:
        return asdict(self.setting) | {
            "eta_unit": self.eta_unit,
            "stop_early": self.plan.stop_early,
            "probes_per_decade": self.plan.probes_per_decade,
        }

    @property
    def _asked(self) -> tuple[Grid, ...]:
        return self.grids or ({dim: self.axes[dim] for dim in CELL},)

    def union(self, other: "Study") -> Self:
        rates = tuple(sorted({*self.plan.rates, *other.plan.rates}))
        max_steps = max(self.plan.max_steps, other.plan.max_steps)
        widest = replace(self.plan, rates=rates, max_steps=max_steps)
        earlier = dict.fromkeys(plan for plan in self.plans + other.plans if plan != widest)
        grids = reduce(with_grid, other._asked, self._asked)
        return replace(
            self,
            datasets=other.datasets | self.datasets,
            width=union(self.width, other.width),
            eta=union(self.eta, other.eta),
            seed=union(self.seed, other.seed),
            epsilon=union(self.epsilon, other.epsilon),
            plans=(*earlier, widest),
            adaptive=self.adaptive or other.adaptive,
            stream=self.stream or other.stream,
            grids=grids if len(grids) > 1 else (),
        ).sorted()

    def to_json(self) -> str:
        grids = tuple(grid | {"seed": to_ranges(grid["seed"])} for grid in self.grids)
        short = replace(self, seed=to_ranges(self.seed), grids=grids)
        return json.dumps(asdict(short), default=np.ndarray.tolist)

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(
            datasets={name: Content(**entry) for name, entry in fields["datasets"].items()},
            width=np.array(fields["width"], np.int64),
            eta=np.array(fields["eta"], float),
            seed=from_ranges(fields["seed"]),
            epsilon=np.array(fields["epsilon"], float),
            plans=tuple(
                RunOptions(**plan | {"rates": tuple(plan["rates"])}) for plan in fields["plans"]
            ),
            setting=Setting(**fields["setting"]),
            eta_unit=fields["eta_unit"],
            adaptive=fields["adaptive"],
            grids=read_grids(fields),
            stream=fields.get("stream"),
        )


def _name_order(entry: tuple[str, Content]) -> tuple[list[str | float], str]:
    parts = re.split(r"([0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)", entry[0])
    return [float(part) if place % 2 else part for place, part in enumerate(parts)], entry[0]
