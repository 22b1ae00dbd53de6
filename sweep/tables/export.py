"""One row for each finished run, written a block at a time."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import BinaryIO

import numpy as np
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
from sweep.tables.formats import inert

BLOCK_RUNS = 2**17
DETAILS = [variable.name for variable in MEASURED if variable.dims == RUN_DIMS]
COUNTS = ["steps", "first_violation", "sliding_pairs"]
CODES = {"verdict": Verdict, "stop_reason": StopReason}
#: The columns with few distinct values. Looking for repeats in the others would triple the time.
REPEATING = ["dataset", "width", "eta", "eta_absolute", *CODES, "error", "method"]


def export_runs(cube: xr.Dataset, file: BinaryIO, *, parquet: bool, rate: Rate = 1.0) -> int:
    """Write the runs as CSV or Parquet, with their verdicts at `rate`, and return their number."""
    of_draw = [variable.name for variable in OF_DRAW] if has_redrawn(cube) else []
    names = [*RUN_DIMS, "eta_absolute", "verdict", *DETAILS, *of_draw, "error"]
    table = partial(_table, names=names, rate=rate, for_spreadsheet=not parquet)
    open_writer = partial(ParquetWriter, use_dictionary=REPEATING) if parquet else CSVWriter
    schema, count = table(cube.isel(seed=slice(0))).schema, 0
    # Arrow writes without Python's lock, so one block is read while the one before is written.
    with open_writer(file, schema) as writer, ThreadPoolExecutor(1) as thread:
        writing = thread.submit(lambda: None)
        for runs in map(table, _blocks(cube)):
            writing.result()
            writing = thread.submit(writer.write_table, runs)
            count += len(runs)
        writing.result()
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


def _table(cube: xr.Dataset, names: list[str], rate: Rate, for_spreadsheet: bool) -> pa.Table:
    """The named variables of the finished runs, and how the runs were made."""
    sizes = {dim: cube.sizes[dim] for dim in RUN_DIMS}
    verdict = verdicts_at(cube, rate)
    rows = finished(verdict).variable.set_dims(sizes).values
    columns = {}
    for name in names:
        variable = verdict.variable if name == "verdict" else cube.variables[name]
        values = variable.to_base_variable().compute().set_dims(sizes).values[rows]
        if name in CODES:
            codes, places = np.unique(values, return_inverse=True)
            columns[name] = pa.array(as_words(codes, CODES[name]), pa.string()).take(places)
        elif name in COUNTS:
            columns[name] = pa.array(values.round(), from_pandas=True).cast(pa.int64())
        elif values.dtype.kind in "OTU":
            columns[name] = _text(values, for_spreadsheet)
        else:
            columns[name] = pa.array(values, from_pandas=True)  # NaN becomes an empty field.
    constants = {"adaptive": bool(cube.adaptive), "method": options_of(cube).method}
    return pa.table(
        columns | {name: pa.repeat(value, rows.sum()) for name, value in constants.items()}
    )


def _text(values: np.ndarray, for_spreadsheet: bool) -> pa.Array:
    text = pa.array(values, pa.string(), from_pandas=True)
    if not for_spreadsheet:
        return text
    encoded = text.dictionary_encode()
    distinct = pa.array(map(inert, encoded.dictionary.to_pylist()), pa.string())
    return distinct.take(encoded.indices)
