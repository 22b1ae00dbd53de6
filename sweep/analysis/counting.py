"""Each run's verdict at any rate, and which runs count."""

from enum import IntEnum

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike, NDArray

from sweep.analysis.arguments import CAPITAL_LAMBDA, Rate, checked_rate
from sweep.analysis.inference import Inference
from sweep.analysis.inputs import ABSENT, loaded, require_envelope, select
from sweep.core.arrays import Booleans, Integers
from sweep.core.deciding.verdict import Verdict, classify, has_result
from sweep.errors import InputError


def verdicts_at(cube: xr.Dataset, rate: Rate, along: tuple[str, ...] = ("seed",)) -> xr.DataArray:
    """Every run's verdict at `rate`: undecided where its stored interval cannot settle it.

    A run that is masked, or that no spec asked for, is ABSENT.
    """
    if checked_rate(rate) == 1:
        return loaded(select(cube, ["verdict"], along)).verdict
    require_envelope(cube, "A rate")
    multiple = rate_multiple(cube, rate)
    runs = loaded(select(cube, ["verdict", "rate_low", "rate_high"], along))
    verdict = xr.apply_ufunc(classify, runs.rate_low, runs.rate_high, multiple)
    return verdict.where(has_result(runs.verdict), runs.verdict)


def rate_multiple(cube: xr.Dataset, rate: Rate) -> xr.DataArray:
    """The rate as a multiple of Theorem 4.3's. Λ differs between the datasets."""
    if checked_rate(rate) != CAPITAL_LAMBDA:
        return xr.DataArray(float(rate))
    multiple = loaded(select(cube, ["capital_lambda_rate"], along=[])).capital_lambda_rate
    if multiple.isnull().any():
        raise InputError(
            "Corollary 4.8 gives no rate for a dataset that has parallel inputs, is redrawn or is "
            "outside the paper's setting: select the other datasets, or give the rate as a number."
        )
    # Λ can underflow, and at a rate of 0 a loss that stalls would hold.
    return multiple.astype(float).clip(min=np.finfo(float).tiny)


def finished(verdict: xr.DataArray) -> xr.DataArray:
    """The runs that have ended, errors included."""
    return verdict > Verdict.PENDING


def as_words(codes: ArrayLike, flags: type[IntEnum]) -> NDArray[np.object_]:
    """The names of verdicts or stop reasons."""
    words = np.array([flag.name.lower() for flag in flags], dtype=object)
    return words[np.nan_to_num(codes).astype(int).clip(min=0)]


def unbroken(present: Booleans) -> Booleans:
    """The entries before the first gap in the last axis."""
    return np.logical_and.accumulate(present, axis=-1)


def after_last(marked: Booleans) -> Integers:
    """The position after the last marked entry of the last axis, or 0 if there is none."""
    return marked.shape[-1] - unbroken(~marked[..., ::-1]).sum(axis=-1)


def first_from(start: Integers, marked: Booleans) -> Integers:
    """The position of the first marked entry from `start` on, or one past the last axis."""
    return unbroken((np.arange(marked.shape[-1]) < start[..., None]) | ~marked).sum(axis=-1)


def counted_runs(verdict: xr.DataArray) -> xr.DataArray:
    """The finished runs that come before their cell's first pending seed.

    Whether a run fails affects how long it takes, so counting all finished runs would be biased.
    """
    done, seeds = finished(verdict), [["seed"]]
    no_gap = done | (verdict == ABSENT)
    return xr.apply_ufunc(unbroken, no_gap, input_core_dims=seeds, output_core_dims=seeds) & done


def tally(verdict: xr.DataArray) -> xr.Dataset:
    """Each cell's runs, those that fail, those undecided or in error, and whether any was asked."""
    prefix = counted_runs(verdict)
    runs = prefix.sum("seed")
    failures = (prefix & (verdict == Verdict.FAILS)).sum("seed")
    holding = (prefix & (verdict == Verdict.HOLDS)).sum("seed")
    counts = {"runs": runs, "failures": failures, "undecided": runs - failures - holding}
    return xr.Dataset(counts | {"asked": (verdict != ABSENT).any("seed")})


def proportion(
    least: xr.DataArray, most: xr.DataArray, runs: xr.DataArray, inference: Inference
) -> xr.Dataset:
    """A probability and its interval, from a count known to lie between `least` and `most`."""
    return xr.Dataset(
        {
            "runs": runs,
            "estimate": most / runs.where(runs > 0),
            "lower": xr.apply_ufunc(inference.lower, least, runs),
            "upper": xr.apply_ufunc(inference.upper, most, runs),
        }
    )
