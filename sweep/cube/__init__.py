"""The cube: one Zarr store that grows in place, survives any kill and can be read meanwhile."""

from sweep.cube.empty import empty_cube
from sweep.cube.merging import merge
from sweep.cube.missing import Missing, store_bytes
from sweep.cube.places import Store
from sweep.cube.reader import open_cube, possible_plans, read_plan, read_problem, read_setting
from sweep.cube.writer import Writer, open_writer, survey

__all__ = [
    "Missing",
    "Store",
    "Writer",
    "empty_cube",
    "merge",
    "open_cube",
    "open_writer",
    "possible_plans",
    "read_plan",
    "read_problem",
    "read_setting",
    "store_bytes",
    "survey",
]
