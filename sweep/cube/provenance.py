"""What made a store's runs: the libraries, the numerical code and the random stream."""

import json
import platform
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version

import numpy as np
import xarray as xr

from sweep.core.fingerprints import code_version
from sweep.core.model.start import draw_start
from sweep.datasets import Shared, problem_at
from sweep.errors import InputError

LIBRARIES = ("gd-sweep", "numpy", "scipy", "numba", "dask", "distributed", "xarray", "zarr")
CODE = "numerical code"
#: Another processor rounds an initial loss differently, but by far less than this share of it.
ROUNDING = 1e-9


@cache
def installed_versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[name] = version(name)
    return versions | {CODE: code_version()}


def joined_versions(records: Iterable[dict[str, str]]) -> dict[str, str]:
    """For each library, all the versions in the records, separated by commas."""
    seen: dict[str, list[str]] = {}
    for record in records:
        for name, versions in (record | {CODE: record.get(CODE, "unrecorded")}).items():
            seen.setdefault(name, []).extend(versions.split(", "))
    return {name: ", ".join(dict.fromkeys(versions)) for name, versions in seen.items()}


def other_starts(store: object, versions: dict[str, str]) -> InputError:
    return InputError(
        f"The runs in {store} began from other random starts than NumPy {np.__version__} draws "
        f"here. Install the NumPy that made them ({versions.get('numpy')}), or use another store."
    )


def require_same_starts(
    cube: xr.Dataset, store: object, problem_of: Callable[[str], Shared]
) -> None:
    """Check a cube that records no stream: draw some of its starts again, and compare the losses.

    At extreme scales the initial loss hardly depends on the start, and proves nothing. Then only
    the very NumPy that made the runs is accepted.
    """
    versions, telling = json.loads(cube.attrs["versions"]), []
    for dataset, width, seed, stored in _some_initial_losses(cube):
        problem = problem_at(problem_of(dataset), seed)
        loss = np.mean(draw_start(problem, width, seed).residual ** 2)
        if not np.isclose(loss, stored, rtol=ROUNDING, atol=0):
            raise other_starts(store, versions)
        telling.append(not np.isclose(loss, np.mean(problem.y**2), rtol=1000 * ROUNDING, atol=0))
    if telling and not any(telling) and versions.get("numpy") != np.__version__:
        raise InputError(
            f"Cannot tell whether NumPy {np.__version__} draws the starts of the runs in {store}. "
            f"Install the NumPy that made them ({versions.get('numpy')}), or use another store."
        )


def _some_initial_losses(cube: xr.Dataset) -> Iterator[tuple[str, int, int, float]]:
    """The first and the last run of the least and of the greatest width that has runs.

    The widest start takes the most random numbers, so it is the likeliest to show a rare change.
    """
    widths = cube["width"].values[(cube["verdict"] != 0).any(["dataset", "eta", "seed"])]
    for order in (widths, widths[::-1]):
        for width in order.tolist():
            runs = cube[["verdict", "loss_initial"]].sel(width=width).compute()
            losses = runs["loss_initial"].where(runs["verdict"] != 0)
            if len(places := np.argwhere(np.isfinite(losses.values))):
                for run in (losses[tuple(places[0])], losses[tuple(places[-1])]):
                    yield run["dataset"].item(), width, run["seed"].item(), run.item()
                break
