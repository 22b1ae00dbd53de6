"""The failing starts that splitting has kept, as `replay` needs them."""

from numbers import Integral

import xarray as xr

from sweep.core.model.problem import Problem
from sweep.core.model.start import Start
from sweep.core.options import RunOptions
from sweep.cube import read_options
from sweep.errors import InputError
from sweep.splitting.networks import options_at, start_of
from sweep.splitting.record import Record


def kept_start(cell: xr.Dataset, problem: Problem, number: int) -> tuple[Start, RunOptions]:
    """One cell's kept start with this number, and the options under which it failed."""
    text = cell["rare_record"].item() if "rare_record" in cell else ""
    record = Record.from_json(text) if text and isinstance(text, str) else None
    if record is None or not (kept := record.kept_starts()):
        raise InputError(
            "Splitting has kept no failing start of that cell. `sweep rare` finds some, and "
            "`sweep failed-seeds` lists the seeds that fail."
        )
    if not (isinstance(number, Integral) and 0 <= number < len(kept)):
        raise InputError(f"That cell's kept starts are 0 to {len(kept) - 1}, not {number!r}.")
    normals = record.normals(kept[number], (cell["width"].item(), problem.dim + 1))
    return start_of(problem, normals), options_at(read_options(cell), record.rate, record.max_steps)
