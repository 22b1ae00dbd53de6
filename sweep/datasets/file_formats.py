"""Data files as raw tables: Excel workbooks, Parquet and NumPy files, and any other as text."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from sweep.datasets.columns import find, folded
from sweep.datasets.delimited import MAX_FILE_BYTES, TOO_LARGE, read_delimited
from sweep.datasets.header import HEAD, table_in
from sweep.datasets.in_memory import from_arrays, from_frame
from sweep.datasets.raw_table import RawTable, ReadOptions
from sweep.errors import InputError


def read_table(path: Path, options: ReadOptions, *, all_rows: bool = False) -> RawTable:
    """A file's table, before any column is chosen or any value converted.

    `all_rows` says that every row will be trained on, so that a long text is refused early.
    """
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(TOO_LARGE)
        with path.open("rb") as file:  # Text may have any suffix, so the first bytes must agree.
            is_binary = file.read(6).startswith((b"PK", b"PAR1", b"\x93NUMPY"))
        match is_binary and path.suffix.lower():
            case ".xlsx" | ".xlsm":
                return _read_workbook(path, options)
            case ".parquet" | ".pq":
                return from_frame(pd.read_parquet(path))
            case ".npz":
                return _read_archive(path, options)
            case ".npy":
                return _read_array(path, options)
        return read_delimited(path, options, all_rows)
    except InputError:
        raise
    except FileNotFoundError:
        raise InputError(
            f"There is no file {str(path)!r}. Paths start at the spec's folder."
        ) from None
    except UnicodeError:
        raise InputError(
            f"{path.name!r} is not {options.encoding.upper()} text. If it is text, set `encoding`: "
            'Excel on Windows writes "cp1252" or "utf-16". If not, unpack it or save it as .csv, '
            ".xlsx, .parquet or .npz."
        ) from None
    except Exception as error:  # a damaged file raises any type, from zip, XML or Arrow code
        cause = " ".join(str(error).split()).rstrip(".")
        if "allow_pickle" in cause:
            cause = "it holds Python objects, which could run code. Save numbers or strings"
        raise InputError(f"{path.name!r} cannot be read: {cause}.") from error


def _read_workbook(path: Path, options: ReadOptions) -> RawTable:
    with warnings.catch_warnings():
        # openpyxl warns of each style and extension that it skips, and we read values alone.
        warnings.filterwarnings("ignore", module="openpyxl")
        sheets = pd.read_excel(
            path, sheet_name=None, header=None, dtype=object, na_filter=False, engine="openpyxl"
        )
    names = list(sheets)
    if options.sheet is not None:
        names = [names[find(names, options.sheet, "sheet")]]
    names = [name for name in names if not sheets[name].empty] or names[:1]
    if isinstance(options.target, str):
        tops = {name: map(folded, sheets[name].head(HEAD).to_numpy().flat) for name in names}
        names = [name for name in names if folded(options.target) in tops[name]] or names
    if len(names) > 1:
        raise InputError(f"The table may be on any of the sheets {names}. Choose one with `sheet`.")
    return table_in(sheets[names[0]], options)


def _read_archive(path: Path, options: ReadOptions) -> RawTable:
    """`target` and `features` name the arrays of an .npz file, which are y and x by default."""
    if options.ignore:
        raise InputError("`ignore` is for tables. Name the arrays to use in `features`.")
    with path.open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
        if not options.features and "x" not in map(folded, archive.files):
            raise InputError(f"Name the inputs' array in `features`, from {archive.files}.")
        y, *blocks = (
            archive[archive.files[find(archive.files, name, "array")]]
            for name in (options.target, *(options.features or ["x"]))
        )
    return from_arrays(np.column_stack(blocks), y)


def _read_array(path: Path, options: ReadOptions) -> RawTable:
    """An .npy file holds one array: a table without a header, or one of named records."""
    with path.open("rb") as file:
        array = np.lib.format.read_array(file)
    if array.dtype.names and array.ndim == 1:
        return from_frame(pd.DataFrame(array))
    if array.ndim != 2 or isinstance(options.target, str):
        raise InputError(
            f"The file holds one array, of shape {array.shape}. If its rows hold the labels too, "
            "set `target` to their column's number, such as -1 for the last. If not, save both: "
            "numpy.savez('data.npz', x=x, y=y)."
        )
    return RawTable(pd.DataFrame(array, range(1, len(array) + 1), range(1, array.shape[1] + 1)))
