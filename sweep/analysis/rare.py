"""The failure curve and the smallest width, continued by the estimates of `sweep.rare`."""

import numpy as np
import xarray as xr

from sweep.analysis.arguments import Rate, checked_rate, epsilon_of
from sweep.analysis.counting import after_last, as_words, first_from, rate_multiple
from sweep.analysis.failure import failure_probability
from sweep.analysis.inputs import check_is_cube, loaded
from sweep.analysis.labelling import described
from sweep.core.arrays import Floats
from sweep.cube.selection import with_axes
from sweep.cube.variables import CELL_DIMS
from sweep.splitting.interval import CONFIDENCE
from sweep.splitting.status import Status

NOTE = "estimates with approximate intervals; they certify nothing"
STORED = ("estimate", "lower", "upper", "runs", "rate", "status")


def rare_failure(cube: xr.Dataset, rate: Rate = 1.0) -> xr.Dataset:
    """Each cell's failure probability, from splitting or from its seeds, whichever says more.

    Undecided runs count as in `failure_probability`. The intervals are at 95%. A cube that `where`
    has narrowed to some of its runs gets the seeds' results alone, as splitting knows no condition.

    Parameters
    ----------
    cube
        A cube, or any selection of one.
    rate
        A multiple of Theorem 4.3's rate. Estimates that were made at another rate are left out.

    Returns
    -------
    xarray.Dataset
        Over (dataset, width, eta): `estimate`, `lower`, `upper` and `runs`, the `method` ("seeds"
        or "splitting"), and the `status` that `sweep.rare` left the cell in.
    """
    plain = failure_probability(cube, rate, CONFIDENCE)
    stored = _stored(cube, rate).reindex_like(plain).broadcast_like(plain.runs)
    split = _is_split(stored) & (stored.upper - stored.lower < plain.upper - plain.lower)
    result = xr.Dataset(
        {name: stored[name].where(split, plain[name]) for name in ("estimate", "lower", "upper")}
    ).assign(
        runs=np.fmax(plain.runs, stored.runs).astype(np.int64),
        method=xr.where(split, "splitting", "seeds").astype(object),
        status=xr.apply_ufunc(lambda codes: as_words(codes, Status), stored.status),
    )
    meanings = {
        "estimate": "estimated failure probability",
        "lower": "approximate lower bound",
        "upper": "approximate upper bound",
        "runs": "runs made for the estimate",
        "method": "where the estimate comes from",
        "status": "how far sweep.rare has come",
    }
    return described(result, meanings, rate=checked_rate(rate), confidence=CONFIDENCE, note=NOTE)


def has_estimates(cube: xr.Dataset, rate: Rate = 1.0) -> bool:
    """Whether splitting has estimated any cell of the cube at this rate."""
    return bool(_is_split(_stored(cube, rate)).any())


def _is_split(stored: xr.Dataset) -> xr.DataArray:
    return (stored.status > Status.PLAIN) & stored.estimate.notnull()


def _stored(cube: xr.Dataset, rate: Rate) -> xr.Dataset:
    """The cube's estimates at this rate, and NaN for the other cells."""
    check_is_cube(cube)
    names = {f"rare_{name}": name for name in STORED}
    if not all(name in cube and set(cube[name].dims) <= set(CELL_DIMS) for name in names):
        return xr.Dataset(dict.fromkeys(STORED, np.nan))
    stored = loaded(cube[list(names)]).rename(names)
    return stored.where(
        (stored.status > Status.PENDING) & (stored.rate == rate_multiple(cube, rate))
    )


def rare_width(cube: xr.Dataset, rate: Rate = 1.0) -> xr.Dataset:
    """The smallest width as `rare_failure` estimates it, over (dataset, eta, epsilon).

    It continues `smallest_width` to the ε that seeds cannot resolve, and certifies nothing.

    Parameters
    ----------
    cube, rate
        As for `sweep.rare_failure`.

    Returns
    -------
    xarray.Dataset
        `estimate` is the first grid width from which no estimate exceeds ε. It is infinite if the
        widest does, and NaN if the cells say too little. `above` is the widest width whose interval
        lies above ε, or 0, and `upper` the first from which all intervals lie below, or infinite.
    """
    curve = with_axes(rare_failure(cube, rate), ["width"]).sortby("width")
    grid = curve.width.values
    widths, previous = np.append(grid, np.inf), np.append(0.0, grid)

    def locate(estimate: Floats, lower: Floats, upper: Floats, level: Floats) -> tuple[Floats, ...]:
        level, known = np.expand_dims(level, -1), np.isfinite(estimate)
        start = after_last(estimate > level)
        found = first_from(start, (lower > 0) | (upper <= level))
        unresolved = (found == len(grid)) & (first_from(start, known) < len(grid))
        passing = first_from(after_last(known & (upper > level)), known)
        above = previous[after_last(lower > level)]
        return np.where(unresolved, np.nan, widths[found]), above, widths[passing]

    meanings = {
        "estimate": "estimated smallest width from which the failure probability is at most ε",
        "above": "widest width whose interval lies above ε, or 0",
        "upper": "first width from which all intervals lie below ε",
    }
    curve = curve.assign_coords(epsilon=epsilon_of(cube).variable)
    found = xr.apply_ufunc(
        locate,
        *(curve[name] for name in ("estimate", "lower", "upper", "epsilon")),
        input_core_dims=[["width"]] * 3 + [[]],
        output_core_dims=[[]] * len(meanings),
    )
    return described(xr.Dataset(dict(zip(meanings, found, strict=True))), meanings, **curve.attrs)
