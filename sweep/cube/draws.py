"""Which of a cube's datasets are draws from one distribution, and which are redrawn in each run."""

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.datasets import Redrawn, Shared

#: A family of more draws than this is shown as a whole, and not draw by draw as well.
FEW_DRAWS = 5


def families_of(cube: xr.Dataset) -> dict[str, list[str]]:
    """The datasets of each family over `seed`, in the cube's order. Masked ones are left out."""
    families: dict[str, list[str]] = {}
    if "family" in cube.variables and "dataset" in cube.variables:
        labels = xr.broadcast(cube["family"].compute(scheduler="threads"), cube["dataset"])
        # `where` repeats a variable along the dimensions of its condition.
        pairs = dict.fromkeys(zip(*(each.values.ravel().tolist() for each in labels), strict=True))
        for family, name in pairs:
            if isinstance(family, str) and family:
                families.setdefault(family, []).append(name)
    return families


def large_families(cube: xr.Dataset) -> dict[str, list[str]]:
    """The families that are too large to show draw by draw."""
    return {name: draws for name, draws in families_of(cube).items() if len(draws) > FEW_DRAWS}


def shown_singly(cube: xr.Dataset) -> list[str]:
    """The datasets that are in no large family."""
    hidden = {name for draws in large_families(cube).values() for name in draws}
    return [name for name in np.atleast_1d(cube["dataset"].values) if name not in hidden]


def has_redrawn(cube: xr.Dataset) -> bool:
    """Whether each seed draws its own data in any of the cube's datasets."""
    return "redraw" in cube.variables and bool((cube["redraw"] == 1).values.any())


def bounds_for(shared: Shared, epsilon: ArrayLike, of_fit: bool = False) -> xr.Dataset:
    """What the paper demands on a dataset, which is nothing definite if it is redrawn."""
    from sweep.theory import calculator  # SciPy is slow to load, and readers do without.

    if isinstance(shared, Redrawn):
        return calculator.no_bounds(epsilon, "each seed draws its own data")
    return calculator.bounds_of(shared, epsilon, of_fit=of_fit)


def of_each_run(cube: xr.Dataset, name: str) -> xr.DataArray:
    """A constant of the datasets, such as `decay`, with each run's own where they are redrawn."""
    return cube[name].fillna(cube[f"draw_{name}"]) if has_redrawn(cube) else cube[name]
