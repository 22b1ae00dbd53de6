import numpy as np
import pytest
import xarray as xr

from sweep.analysis.inference import Inference
from sweep.analysis.order_statistics import QuantileEstimator
from sweep.core.deciding.verdict import Verdict

LEAST = -9.0


def at_rank(values, unknown, rank):
    return [LEAST, *np.sort(np.where(np.isnan(values), unknown, values)), np.inf][int(rank)]


@pytest.mark.parametrize("exact", [False, True])
def test_quantiles_are_those_of_each_cell_sorted_by_itself(exact):
    rng, dims, shape = np.random.default_rng(0), ("seed", "width"), (30, 40)
    codes = [Verdict.PENDING, Verdict.ERROR, Verdict.HOLDS]
    verdict = rng.choice(codes, shape, p=[0.03, 0.1, 0.87])
    verdict[-1] = Verdict.PENDING
    low = rng.choice([np.nan, np.inf, *rng.normal(size=12)], shape)
    high = low if exact else low + rng.choice([np.nan, 0, 0, 1], shape)
    inference, quantiles = Inference.at(0.9, "fixed"), np.array([0.1, 0.5, 0.9])

    sample = QuantileEstimator(quantiles, inference).sample(xr.DataArray(verdict, dims=dims))
    ends = [xr.Variable(dims, low), None if exact else xr.Variable(dims, high)]
    found = xr.Dataset(sample.between(*ends, least=LEAST))

    for cell, runs in enumerate((verdict == Verdict.PENDING).argmax(axis=0)):
        error = verdict[:runs, cell] == Verdict.ERROR
        lows, highs = (np.where(error, np.nan, end[:runs, cell]) for end in (low, high))
        middle, (lower, upper) = np.ceil(runs * quantiles - 1e-9), inference.ranks(runs, quantiles)
        expected = {
            "estimate_low": [at_rank(lows, LEAST, rank) if runs else np.nan for rank in middle],
            "estimate_high": [at_rank(highs, np.inf, rank) if runs else np.nan for rank in middle],
            "lower": [at_rank(lows, LEAST, rank) for rank in lower],
            "upper": [at_rank(highs, np.inf, rank) for rank in upper],
        }
        for name, values in expected.items():
            np.testing.assert_array_equal(found[name][cell], values, err_msg=name)
