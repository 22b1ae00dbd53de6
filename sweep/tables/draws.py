"""The smallest width over the draws of each family, as a table with its caption in `attrs`."""

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from sweep.analysis import smallest_width_quantiles
from sweep.analysis.arguments import Rate
from sweep.analysis.inference import Interval
from sweep.analysis.quantiles import QUANTILES
from sweep.cube.draws import families_of
from sweep.cube.selection import options_of, with_axes
from sweep.tables.frames import tidy
from sweep.tables.results import BRACKET, at_confidence, demands_of, success_in_words
from sweep.wording.success import method_in_words


def quantile_table(
    cube: xr.Dataset,
    quantiles: ArrayLike = QUANTILES,
    rate: Rate = 1.0,
    confidence: float = 0.95,
    interval: Interval = "anytime",
) -> pd.DataFrame:
    """One row for each family, η, ε and quantile, beside that quantile of the paper's demands."""
    cube = with_axes(cube)
    result = smallest_width_quantiles(cube, quantiles, rate, confidence, interval=interval)
    demands = demands_of(cube, rate).log10_width_min.transpose("dataset", "epsilon")
    theorem = [
        np.quantile(demands.sel(dataset=draws), result["quantile"], axis=0, method="inverted_cdf")
        for draws in families_of(cube).values()
    ]
    columns = result[["draws", "beyond", "estimate", "lower", "upper", "above"]].assign(
        log10_theorem_width=(("family", "quantile", "epsilon"), theorem), advice=result.advice
    )
    table = tidy(columns).sort_values(
        "family", kind="stable", key=result.indexes["family"].get_indexer
    )
    table = table[["family", *table.columns.drop("family")]].reset_index(drop=True)
    table.attrs["caption"] = (
        "Quantiles, over the draws of the data, of the smallest width from which a run fails to "
        f"{success_in_words(cube, rate)} with probability at most epsilon. Each lies {BRACKET}, "
        f"{at_confidence(result)}, which covers the draws and the starts. beyond counts the draws "
        f"for which no width was enough. {method_in_words(options_of(cube))}"
    ).rstrip()
    return table
