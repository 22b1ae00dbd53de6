"""Data files: delimited text, Excel workbooks, Parquet and NumPy archives."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from sweep.core.limits import MAX_SAMPLES, check_size
from sweep.datasets.columns import Selection, find, from_table
from sweep.datasets.dataset import Dataset
from sweep.datasets.memory import from_arrays, from_frame
from sweep.datasets.sheets import HEAD, table_in
from sweep.errors import InputError

MAX_FILE_BYTES = 2**30
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", "")
#: A comma comes last, as it may be the decimal mark between any of the others.
SEPARATORS = "\t;|,"


def read_file(
    path: Path, selection: Selection, *, sheet: str | None = None, whole: bool = False
) -> Dataset:
    """The file's data. `whole` says that all rows will be trained on, so too many end it early."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}. A path is relative to its spec file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"The file is past the limit of {MAX_FILE_BYTES // 2**30} GiB. Save fewer rows."
        )
    match path.suffix.lower():
        case ".xlsx" | ".xlsm":
            return _read_workbook(path, selection, sheet)
        case ".parquet" | ".pq":
            with _reading(path):
                frame = pd.read_parquet(path)
            return from_frame(frame, selection)
        case ".npz":
            return _read_archive(path, selection)
        case suffix if suffix in TEXT_SUFFIXES:
            return _read_text(path, selection, whole)
    raise InputError(
        f"{path.name!r} is in no format that sweep reads. "
        "Save it as .csv, .tsv, .xlsx, .parquet or .npz."
    )


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(f"{path.name!r} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except Exception as error:  # a damaged file raises any type, from zip, XML or Arrow code
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{path.name!r} cannot be read as {path.suffix}: {cause}.") from error


def _read_text(path: Path, selection: Selection, whole: bool) -> Dataset:
    with _reading(path):
        text = path.read_text(encoding="utf-8-sig")
        lines = [line for line in text.split("\n") if line.strip(SEPARATORS + ' "')]
        if not lines:
            raise InputError("The file is empty.")
        if whole and len(lines) > MAX_SAMPLES + HEAD:
            check_size(len(lines) - 1, dim=1)
        separator = _separator(lines)
        widest = max(len(re.findall(separator or r"\s+", line)) for line in text.split("\n"))
        cells = pd.read_csv(
            io.StringIO(text),
            sep=separator.replace("\\", "") if separator else r"\s+",
            names=range(widest + 1),
            index_col=False,
            dtype="string[pyarrow]",
            na_filter=False,
            skip_blank_lines=False,  # keeps the row numbers
            skipinitialspace=True,
        )
    # Semicolons come from countries where 1.234 is a thousand.
    usual = None if separator == ";" else "."
    return from_table(table_in(cells, selection.target), selection, usual)


def _separator(lines: list[str]) -> str | None:
    """The first of SEPARATORS that most of the last lines have, outside quotes. None is spaces."""
    # Blanks beside a separator or at the end of a line are padding, tabs included.
    bare = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines[-HEAD:]]
    bare = [re.sub(r"\s*([;|,])\s*", r"\1", line) for line in bare]
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in bare) > len(bare):
            return "\\|" if separator == "|" else separator
    return None


def _read_workbook(path: Path, selection: Selection, sheet: str | None) -> Dataset:
    with _reading(path), warnings.catch_warnings():
        # openpyxl warns of each style and extension that it skips, and we read values alone.
        warnings.filterwarnings("ignore", module="openpyxl")
        with pd.ExcelFile(path, engine="openpyxl") as book:
            names = book.sheet_names
            if sheet is not None:
                names = [names[find(names, sheet, "sheet")]]
            sheets = book.parse(names, header=None, dtype=object, na_filter=False)
    filled = {name: cells for name, cells in sheets.items() if not cells.empty}
    if len(filled) > 1:
        raise InputError(f"The workbook has the sheets {list(filled)}. Choose one with `sheet`.")
    if not filled:
        raise InputError("The file is empty.")
    (cells,) = filled.values()
    return from_table(table_in(cells, selection.target), selection)


def _read_archive(path: Path, selection: Selection) -> Dataset:
    """`target` and `features` name arrays: y and x unless the selection says otherwise."""
    if selection.ignore:
        raise InputError("`ignore` is for tables. Name the arrays to use in `features`.")
    with _reading(path), path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        names = [
            archive.files[find(archive.files, name, "array")]
            for name in (selection.target, *(selection.features or ["x"]))
        ]
        try:
            y, *blocks = (archive[name] for name in names)
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise InputError(
                "The archive holds Python objects, and loading those could run code. "
                "Save arrays of numbers or strings."
            ) from None
        x = np.column_stack(blocks)
    return from_arrays(x, y)
