"""Order statistics of values that are known only to lie between two ends."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import inference_for, numbers
from sweep.analysis.counting import counted_runs
from sweep.analysis.inference import Inference, Interval
from sweep.core.arrays import Floats, Integers
from sweep.core.deciding.verdict import has_result

#: The two ends give an `estimate` if they differ by no more than this share.
AGREEMENT = 0.05


@dataclass(frozen=True, eq=False)
class QuantileEstimator:
    """Which quantiles to take, and how to bound them."""

    quantiles: Floats
    inference: Inference

    @classmethod
    def of(
        cls, cube: xr.Dataset, quantiles: ArrayLike, confidence: float, interval: Interval
    ) -> "QuantileEstimator":
        levels = numbers(quantiles, "quantiles", "between 0 and 1", lambda q: (q > 0) & (q < 1))
        return cls(levels, inference_for(cube, confidence, interval))

    def sample(self, verdict: xr.DataArray) -> "Sample":
        """The counted runs of each cell, ready for the quantiles of any number of variables."""
        counted = counted_runs(verdict)
        runs = counted.sum("seed")
        each = runs.values[..., None]
        # Rounding keeps 0.07 · 100 from becoming rank 8.
        middle = np.ceil((each * self.quantiles).round(9))
        ranks = np.array([middle, *self.inference.ranks(each, self.quantiles)], dtype=int)
        return Sample(
            counted=counted.variable,
            known=counted.variable & has_result(verdict.variable),
            runs=runs.variable,
            ranks=xr.Variable(("rank", *runs.dims, "quantile"), ranks),
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """The runs that count, and the ranks among them that give the quantiles and their bounds.

    It works on `xarray.Variable`s, since aligning labels would take longer than the sorting.
    """

    counted: xr.Variable
    known: xr.Variable  #: the counted runs that did not end in an error
    runs: xr.Variable
    ranks: xr.Variable  #: along `rank`: the quantile's, its lower bound's and its upper bound's

    def between(
        self, low: xr.Variable, high: xr.Variable | None = None, least: float = 0.0
    ) -> dict[str, xr.Variable]:
        """Quantiles of values that lie between `low` and `high`, or that equal `low`.

        No value is under `least`. A missing end, like the value of a run in error, can be anything
        from `least` up.
        """
        lows = self._sorted(low)
        highs = lows if high is None else self._sorted(high)
        middle, lower, upper = self.ranks
        # Each unknown value comes before all the low ends, and after all the high ones.
        unknown = self.runs - lows.count("seed")
        estimate_low = _at_rank(lows, middle - unknown, least).where(self.runs > 0)
        estimate_high = _at_rank(highs, middle, least).where(self.runs > 0)
        agree = xr.apply_ufunc(np.isclose, estimate_low, estimate_high, AGREEMENT, 0)
        return {
            "estimate": (estimate_low.where(agree) + estimate_high) / 2,
            "estimate_low": estimate_low,
            "estimate_high": estimate_high,
            "runs": self.runs,
            "lower": _at_rank(lows, lower - unknown, least),
            "upper": _at_rank(highs, upper, least),
        }

    def _sorted(self, values: xr.Variable) -> xr.Variable:
        """The known values of each cell in ascending order, and then NaN."""
        sizes = {**values.sizes, **self.known.sizes}
        sizes["seed"] = sizes.pop("seed")
        values, known = values.set_dims(sizes), self.known.set_dims(sizes)
        # This copy is the only one, and puts each cell's seeds side by side in memory.
        ordered = np.array(values.values, dtype=float, order="C")
        if not self.known.values.all():
            np.copyto(ordered, np.nan, where=~known.values)
        ordered.sort()
        return xr.Variable(values.dims, ordered)


def _at_rank(ordered: xr.Variable, rank: xr.Variable, least: float) -> xr.Variable:
    """Ranks count from 1. One before the first value gives `least`, and one past the last ∞."""

    def take(ordered: Floats, rank: Integers) -> Floats:
        rank = np.broadcast_to(rank, (*ordered.shape[:-1], rank.shape[-1]))
        found = np.where(rank < 1, least, np.inf)
        inside = np.nonzero((rank >= 1) & (rank <= ordered.shape[-1]))
        found[inside] = ordered[(*inside[:-1], rank[inside] - 1)]
        return np.where(np.isnan(found), np.inf, found)

    return xr.apply_ufunc(  # type: ignore[no-any-return]
        take,
        ordered,
        rank,
        input_core_dims=[["seed"], ["quantile"]],
        output_core_dims=[["quantile"]],
    )
