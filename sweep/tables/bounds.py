"""What the paper's results demand on a spec's datasets."""

import math
from collections.abc import Sequence

import pandas as pd

from sweep.cube.draws import bounds_for
from sweep.spec import Spec
from sweep.tables.answer import heading
from sweep.tables.formats import paragraph, to_text
from sweep.tables.frames import tidy
from sweep.tables.results import title_of
from sweep.wording.numbers import number, power_of_ten

CONSTANTS = ["samples", "dim", "norm_min", "norm_max", "stability_limit"]


def bounds_table(spec: Spec, epsilon: Sequence[float] | None = None) -> pd.DataFrame:
    """One row for each dataset, ε and result, with the dataset's constants."""
    tables = []
    for data in spec.load_datasets():
        problem = data.problem(spec.setting)
        bounds = bounds_for(problem, epsilon or spec.grid.epsilon)
        bounds = bounds.assign({name: getattr(problem, name, math.nan) for name in CONSTANTS})
        tables.append(tidy(bounds.expand_dims(dataset=[data.name])))
    return pd.concat(tables, ignore_index=True)


def for_paper(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that fit a printed page."""
    demands = table[["dataset", "epsilon", "result", "log10_eta_max", "log10_width_min"]]
    return demands.assign(result=table.result.map(title_of))


def bounds_in_words(table: pd.DataFrame) -> str:
    parts = []
    for name, rows in table.groupby("dataset", sort=False):
        data = rows.iloc[0]
        constants = {
            "λ": number(data.lambda_min_g),
            "μ": number(data.lambda_min_h),
            "c": number(data.norm_min),
            "C": number(data.norm_max),
            "stability limit": number(data.stability_limit),
        }
        if not math.isnan(data.log10_capital_lambda):
            constants["Λ"] = power_of_ten(data.log10_capital_lambda)
        columns = {
            "result": rows.result.map(title_of),
            "ε": rows.epsilon,
            "log10_max η": rows.log10_eta_max,
            "log10_min width": rows.log10_width_min,
            "set by": rows.binding.where(rows.applies, "does not apply: " + rows.binding),
        }
        parts.append(
            paragraph(heading(str(name), data.samples, data["dim"]))
            + paragraph(", ".join(f"{symbol} = {value}" for symbol, value in constants.items()))
            + to_text(pd.DataFrame(columns))
        )
    return "\n".join(parts)
