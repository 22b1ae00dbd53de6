"""Order statistics of values that are known only to lie between two ends."""

from dataclasses import dataclass

import numpy as np
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis.arguments import inference_for, numbers
from sweep.analysis.counting import counted_runs
from sweep.analysis.inference import Inference, Interval
from sweep.core.arrays import Floats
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

    def between(
        self, low: xr.DataArray, high: xr.DataArray, verdict: xr.DataArray, least: float = 0.0
    ) -> xr.Dataset:
        """Quantiles over the counted runs, each of whose values lies between `low` and `high`.

        A missing end, like the value of a run in error, can be anything from `least` up.
        """
        prefix, known = counted_runs(verdict), has_result(verdict)
        runs = prefix.sum("seed")
        quantile = xr.DataArray(self.quantiles, coords={"quantile": self.quantiles})
        # Rounding keeps 0.07 · 100 from becoming rank 8.
        rank = np.ceil((runs * quantile).round(9))
        outer = xr.apply_ufunc(self.inference.ranks, runs, quantile, output_core_dims=[[], []])

        def ranked(values: xr.DataArray, unknown: float, bound: xr.DataArray) -> list[xr.DataArray]:
            return xr.apply_ufunc(
                _at_ranks,
                values.where(known).fillna(unknown).where(prefix, np.inf),
                rank,
                bound,
                kwargs={"least": least},
                input_core_dims=[["seed"], ["quantile"], ["quantile"]],
                output_core_dims=[["quantile"]] * 2,
            )

        estimate_low, lower = ranked(low, least, outer[0])
        estimate_high, upper = ranked(high, np.inf, outer[1])
        agree = xr.apply_ufunc(np.isclose, estimate_low, estimate_high, AGREEMENT, 0)
        estimates = xr.Dataset(
            {
                "estimate": (estimate_low.where(agree) + estimate_high) / 2,
                "estimate_low": estimate_low,
                "estimate_high": estimate_high,
            }
        )
        return estimates.where(runs > 0).assign(runs=runs, lower=lower, upper=upper)


def _at_ranks(values: Floats, *ranks: Floats, least: float) -> tuple[Floats, ...]:
    """Rank 0 is `least`, and a rank past the last value is infinite."""
    padding = [(0, 0)] * (values.ndim - 1) + [(1, 1)]
    ordered = np.pad(np.sort(values), padding, constant_values=(least, np.inf))
    shape = (*values.shape[:-1], ranks[0].shape[-1])
    positions = (np.broadcast_to(rank.astype(int), shape) for rank in ranks)
    return tuple(np.take_along_axis(ordered, position, axis=-1) for position in positions)
