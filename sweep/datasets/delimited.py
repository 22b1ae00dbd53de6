"""Text files whose values are set apart by commas, semicolons, tabs, bars or spaces."""

import fileinput
import io
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from sweep.core.limits import MAX_SAMPLES, check_size
from sweep.datasets.header import HEAD, table_in
from sweep.datasets.raw_table import RawTable, ReadOptions
from sweep.errors import InputError

#: Checking every value of a text file takes about ten times its size in memory.
MAX_FILE_BYTES = 2**29
TOO_LARGE = f"The file is past the limit of {MAX_FILE_BYTES // 2**20} MiB. Save fewer rows."
#: A comma comes last, as it may be the decimal mark between any of the others.
SEPARATORS = "\t;|,"
#: Numbers between spaces, and only then a tab. The space in 1 065 merely sets off thousands.
SPACES_THEN_TAB = re.compile(r"(?![+-]?\d{1,3}( \d{3})+(\.\d*)? *\t)[-+\d.?]+( +[-+\d.?]+)+ *\t")
LIBSVM_ROW = re.compile(r"[-+]?[\d.]+(\s+(\d+|qid):[-+\d.eE]+)+")


def read_delimited(path: Path, options: ReadOptions, all_rows: bool) -> RawTable:
    """The table in a text file, which may be compressed with gzip or bzip2."""
    with fileinput.hook_compressed(path, "r", encoding=options.encoding) as file:
        text = str(file.read(MAX_FILE_BYTES + 1)).removeprefix("\ufeff")
    if len(text) > MAX_FILE_BYTES:
        raise InputError(TOO_LARGE)
    if "\0" in text:
        raise UnicodeError  # as UTF-16 or a binary file would, read as UTF-8
    lines = text.split("\n")
    filled = [line for line in lines if line.strip(SEPARATORS + ' "')]
    if not filled:
        raise InputError("The file is empty.")
    if all_rows and len(filled) > MAX_SAMPLES + HEAD:
        check_size(len(filled) - 1, dim=1)

    # The last lines with a digit are data, whatever stands above the table.
    data = [line.strip() for line in filled[-HEAD:] if re.search("[0-9]", line)] or filled[-HEAD:]
    separator = _separator(data)
    sheet = pd.read_csv(
        io.BytesIO(text.encode()),
        sep=separator or r"\s+",
        names=range(max(len(line.split(separator)) for line in lines)),
        index_col=False,
        dtype="string[pyarrow]",
        na_filter=False,
        skip_blank_lines=False,  # keeps the row numbers
        skipinitialspace=True,
    )
    table = table_in(sheet, options, quoted=all(line.startswith('"') for line in data))
    # Semicolons come from countries where 1.234 is a thousand.
    return replace(table, usual_mark=None) if separator == ";" else table


def _separator(lines: list[str]) -> str | None:
    """The first of SEPARATORS that is in most of these lines. None stands for spaces."""
    # Blanks beside a separator are padding, tabs included.
    bare = [re.sub(r"\s*([;|,])\s*", r"\1", re.sub(r'"[^"]*"', "q", line)) for line in lines]
    if 2 * sum(bool(LIBSVM_ROW.fullmatch(line)) for line in lines) > len(lines):
        raise InputError(
            "The file is in LIBSVM's sparse format. Convert it with scikit-learn: "
            "x, y = load_svmlight_file(path), then numpy.savez('data.npz', x=x.toarray(), y=y)."
        )
    if all(map(SPACES_THEN_TAB.match, bare)):
        return None
    common = (mark for mark in SEPARATORS if 2 * sum(mark in line for line in bare) > len(bare))
    return next(common, None)
