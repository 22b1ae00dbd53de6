"""One row for each finished run, written a block at a time."""

from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import xarray as xr
from pyarrow.csv import WriteOptions, write_csv
from pyarrow.parquet import ParquetWriter

from sweep.analysis.arguments import Rate
from sweep.analysis.counting import as_words, finished, verdicts_at
from sweep.core.deciding.verdict import StopReason, Verdict
from sweep.cube.draws import has_redrawn
from sweep.cube.parts import in_threads, parts_of
from sweep.cube.selection import options_of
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
    empty, blocks = table(cube.isel(seed=slice(0))), _blocks(cube)
    if parquet:
        with ParquetWriter(file, empty.schema, use_dictionary=REPEATING) as writer:
            for runs in in_threads(table, blocks):
                writer.write_table(runs)
    else:
        write_csv(empty, file)
        for lines in in_threads(lambda block: _lines(table(block)), blocks):
            file.write(lines)
    return int(finished(cube.verdict).sum())


def _lines(table: pa.Table) -> pa.Buffer:
    """Spelling out the numbers is most of the work, and Arrow does it without Python's lock."""
    lines = pa.BufferOutputStream()
    write_csv(table, lines, WriteOptions(include_header=False, batch_size=4096))
    return lines.getvalue()


def _blocks(cube: xr.Dataset) -> list[xr.Dataset]:
    """Lazy parts that fit in memory and hold a finished run, in the order of the rows."""
    blocks = parts_of(
        cube, RUN_DIMS, lambda block: block.verdict.size <= BLOCK_RUNS or not block.verdict.any()
    )
    return [block for block in blocks if block.verdict.any()]


def _table(cube: xr.Dataset, names: list[str], rate: Rate, for_spreadsheet: bool) -> pa.Table:
    """The named variables of the finished runs, and how the runs were made."""
    sizes = {dim: cube.sizes[dim] for dim in RUN_DIMS}
    verdict = verdicts_at(cube, rate)
    rows = finished(verdict).variable.set_dims(sizes).values
    columns, is_whole = {}, rows.all()

    def of_rows(variable: xr.Variable) -> np.ndarray:
        values = variable.set_dims(sizes).values
        return values.ravel() if is_whole else values[rows]

    for name in names:
        variable = verdict.variable if name == "verdict" else cube.variables[name]
        variable = variable.to_base_variable().compute()
        if variable.dtype.kind in "OTU":
            # A label is turned into text once, and not once for each of its runs.
            places = variable.copy(data=np.arange(variable.size).reshape(variable.shape))
            columns[name] = _text(variable.values.ravel(), for_spreadsheet).take(of_rows(places))
            continue
        values = of_rows(variable)
        if name in CODES:
            codes, which = np.unique(values, return_inverse=True)
            columns[name] = pa.array(as_words(codes, CODES[name]), pa.string()).take(which)
        elif name in COUNTS:
            columns[name] = pa.array(values.round(), from_pandas=True).cast(pa.int64())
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
