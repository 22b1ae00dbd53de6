"""One row for each finished run, written a block at a time."""

from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import xarray as xr
from pyarrow.csv import CSVWriter
from pyarrow.parquet import ParquetWriter

from sweep.analysis.arguments import Rate
from sweep.analysis.counting import as_words, finished, verdicts_at
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube.draws import has_redrawn
from sweep.cube.selection import by_halves, options_of
from sweep.cube.variables import MEASURED, OF_DRAW, RUN_DIMS
from sweep.tables.formats import without_formulas
from sweep.tables.frames import tidy

BLOCK_RUNS = 2**17
DETAILS = [variable.name for variable in MEASURED if variable.dims == RUN_DIMS]
COUNTS = ["steps", "first_violation", "sliding_pairs"]


def export_runs(cube: xr.Dataset, file: BinaryIO, *, parquet: bool, rate: Rate = 1.0) -> int:
    """Write the runs as CSV or Parquet, with their verdicts at `rate`, and return their number."""
    of_draw = [variable.name for variable in OF_DRAW] if has_redrawn(cube) else []
    nothing = _runs(cube.isel(seed=slice(0)), rate, of_draw)
    types = {name: pa.string() for name in ("dataset", "verdict", "stop_reason", "error", "method")}
    fields = pa.Schema.from_pandas(nothing, preserve_index=False)
    schema = pa.schema([(field.name, types.get(field.name, field.type)) for field in fields])
    count = 0
    with (ParquetWriter if parquet else CSVWriter)(file, schema) as writer:
        for block in _blocks(cube):
            runs = _runs(block, rate, of_draw)
            runs = runs if parquet else without_formulas(runs)
            writer.write_table(pa.Table.from_pandas(runs, preserve_index=False).cast(schema))
            count += len(runs)
    return count


def _blocks(cube: xr.Dataset) -> list[xr.Dataset]:
    """Lazy parts that fit in memory and hold a finished run, in the order of the rows."""
    return by_halves(
        cube,
        RUN_DIMS,
        is_small=lambda block: block.verdict.size <= BLOCK_RUNS or not block.verdict.any(),
        apply=lambda block: [block] if block.verdict.any() else [],
        join=lambda halves, _: halves[0] + halves[1],
    )


def _runs(cube: xr.Dataset, rate: Rate, of_draw: list[str]) -> pd.DataFrame:
    columns = cube[["eta_absolute", "verdict", *DETAILS, *of_draw, "error"]]
    runs = tidy(columns.assign(verdict=verdicts_at(cube, rate).variable))
    runs = runs[finished(runs.verdict)]
    return runs.assign(
        **{name: runs[name].round().astype("Int64") for name in COUNTS},
        verdict=as_words(runs.verdict, Verdict),
        stop_reason=as_words(runs.stop_reason, StopReason),
        adaptive=bool(cube.adaptive),
        method=options_of(cube).method,
    )
