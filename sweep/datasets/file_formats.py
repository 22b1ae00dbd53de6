"""Data files: delimited text, Excel workbooks, Parquet and NumPy archives."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd

from sweep.core.limits import MAX_SAMPLES, check_size
from sweep.datasets.columns import Selection, find, from_table
from sweep.datasets.header import HEAD, mentions, table_in
from sweep.datasets.in_memory import from_arrays, from_frame
from sweep.datasets.numerals import Mark
from sweep.datasets.training_data import TrainingData
from sweep.errors import InputError

#: Checking every cell of a text file takes about ten times its size in memory.
MAX_FILE_BYTES = 2**29
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".data", "")
#: A comma comes last, as it may be the decimal mark between any of the others.
SEPARATORS = "\t;|,"


def read_file(
    path: Path, selection: Selection, *, sheet: str | None = None, whole: bool = False
) -> TrainingData:
    """The file's data. `whole` says that all rows will be trained on, so too many end it early."""
    with _reading(path):
        size = path.stat().st_size
    if size > MAX_FILE_BYTES:
        raise InputError(
            f"The file is past the limit of {MAX_FILE_BYTES // 2**20} MiB. Save fewer rows."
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
    except FileNotFoundError:
        raise InputError(
            f"There is no file {str(path)!r}. Paths start at the spec's folder."
        ) from None
    except UnicodeDecodeError:
        raise InputError(f"{path.name!r} is not UTF-8 text. Save it as CSV UTF-8.") from None
    except Exception as error:  # a damaged file raises any type, from zip, XML or Arrow code
        cause = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{path.name!r} cannot be read: {cause}.") from error


def _read_text(path: Path, selection: Selection, whole: bool) -> TrainingData:
    with _reading(path):
        separator, widest = _survey(path, whole)
        with path.open(encoding="utf-8-sig") as file:
            cells = pd.read_csv(
                file,
                sep=separator or r"\s+",
                names=range(widest),
                index_col=False,
                dtype="string[pyarrow]",
                na_filter=False,
                skip_blank_lines=False,  # keeps the row numbers
                skipinitialspace=True,
            )
    # Semicolons come from countries where 1.234 is a thousand.
    usual: Mark | None = None if separator == ";" else "."
    return from_table(table_in(cells, selection), selection, usual)


def _survey(path: Path, whole: bool) -> tuple[str | None, int]:
    """A text file's separator, and the most fields that a row can have."""
    lines = path.read_text(encoding="utf-8-sig").split("\n")
    filled = [line for line in lines if line.strip(SEPARATORS + ' "')]
    if not filled:
        raise InputError("The file is empty.")
    if whole and len(filled) > MAX_SAMPLES + HEAD:
        check_size(len(filled) - 1, dim=1)
    separator = _separator(filled)
    return separator, max(len(line.split(separator)) for line in lines)


def _separator(lines: list[str]) -> str | None:
    """The first of SEPARATORS in most of the last lines with a digit. None stands for spaces."""
    lines = [line for line in lines[-HEAD:] if re.search("[0-9]", line)] or lines[-1:]
    # Blanks beside a separator or at the end of a line are padding, tabs included.
    bare = [re.sub(r'"[^"]*"', "q", line).strip() for line in lines]
    bare = [re.sub(r"\s*([;|,])\s*", r"\1", line) for line in bare]
    for separator in SEPARATORS:
        if 2 * sum(separator in line for line in bare) > len(bare):
            return separator
    return None


def _read_workbook(path: Path, selection: Selection, sheet: str | None) -> TrainingData:
    with _reading(path), warnings.catch_warnings():
        # openpyxl warns of each style and extension that it skips, and we read values alone.
        warnings.filterwarnings("ignore", module="openpyxl")
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    names = list(sheets)
    if sheet is not None:
        names = [names[find(names, sheet, "sheet")]]
    names = [name for name in names if not sheets[name].empty] or names[:1]
    names = [name for name in names if mentions(sheets[name], selection.target)] or names
    if len(names) > 1:
        raise InputError(f"The table may be on any of the sheets {names}. Choose one with `sheet`.")
    return from_table(table_in(sheets[names[0]], selection), selection)


def _read_archive(path: Path, selection: Selection) -> TrainingData:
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
