"""The cube: one Zarr store that grows in place, survives any kill and can be read meanwhile.

variables.py   the table of the cube's variables
manifest.py    what a store holds: its axes, and all that its results depend on
provenance.py  the versions and the random stream that made its runs
selection.py   parts of a cube, by the labels that people type
parts.py       work on a large cube, a part at a time
draws.py       the families of draws, and the datasets that each seed draws anew
additions.py   the variables that a user has saved into it
storage/       where the files live, and the lock on them
format/        how the variables are laid out in those files
reading/       from a store to a cube
writing/       from results to a store: resuming, growing, mending and merging
"""

from sweep.cube.reading.reader import (
    open_cube,
    possible_options,
    read_manifest,
    read_options,
    read_problem,
    read_setting,
    read_shared,
)
from sweep.cube.storage.places import Store
from sweep.cube.writing.merging import merge
from sweep.cube.writing.missing import Missing, store_bytes
from sweep.cube.writing.writer import Writer, open_writer, survey

__all__ = [
    "Missing",
    "Store",
    "Writer",
    "merge",
    "open_cube",
    "open_writer",
    "possible_options",
    "read_manifest",
    "read_options",
    "read_problem",
    "read_setting",
    "read_shared",
    "store_bytes",
    "survey",
]
