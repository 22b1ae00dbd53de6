"""The variables that say how hard each dataset is, and the row numbers that they quote."""

import shutil
from pathlib import Path

import numpy as np
import pytest

import sweep
from sweep.cube import read_problem
from sweep.datasets.difficulty import difficulty_of
from sweep.spec import load_spec
from tests.cube.studies import opened
from tests.cube.test_released import SPEC

MEASURES = ["closest_cosine", "closest_label_gap", "label_complexity", "travel", "sliding_pressure"]
NUMBERS = ["source_row", "closest_first_row", "closest_second_row"]
GRID = {"width": [4], "eta": [0.3], "seeds": 1}


def written(store, datasets):
    with opened(store, load_spec({"grid": GRID, "datasets": datasets})) as writer:
        return writer.cube().load()


def with_gaps(count):
    """Four rows, of which the second and the last are close, after rows that are dropped."""
    x = [[np.nan, 1]] * count + [[0, 1], [1, 0], [-1, -1], [4, 3]]
    return {"x": x, "y": [0] * count + [1, 2, 3, 7], "missing": "drop"}


def test_the_closest_pair_has_the_row_numbers_of_the_source(store):
    cube = written(store, {"mine": with_gaps(2), "lone": {"x": [[1, 2]], "y": [3]}})
    mine, lone = cube.sel(dataset="mine"), cube.sel(dataset="lone")
    assert mine.source_row.values.tolist() == [3, 4, 5, 6]
    assert (mine.closest_first_row, mine.closest_second_row, mine.closest_label_gap) == (4, 6, 5)
    assert mine.closest_cosine == pytest.approx(0.8)
    assert mine.sliding_pressure == difficulty_of(read_problem(cube, "mine")).sliding_pressure
    assert np.isnan([lone.closest_first_row, lone.closest_cosine, lone.closest_label_gap]).all()
    assert lone.label_complexity == pytest.approx(9 / 4)


def test_row_numbers_outlast_other_specs_and_follow_an_edited_source(store):
    written(store, {"mine": with_gaps(2)})
    grown = written(store, {"another": with_gaps(1)})
    assert grown.closest_first_row.values.tolist() == [3, 4]
    edited = written(store, {"mine": with_gaps(0)})
    assert edited.closest_first_row.values.tolist() == [3, 2]
    assert edited.source_row.values.tolist() == [[2, 3, 4, 5], [1, 2, 3, 4]]


def test_a_released_store_gains_them_when_it_is_written(store, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "released" / "grid.zip", store)
    assert all(sweep.open_cube(store)[name].isnull().all() for name in MEASURES + NUMBERS)
    # A merge has the data but not their source, so it cannot know the rows.
    merged = sweep.merge(store, tmp_path / "merged")
    assert all(merged[name].notnull().all() for name in MEASURES)
    assert all(merged[name].isnull().all() for name in NUMBERS)
    for each in (store, tmp_path / "merged"):
        with opened(each, load_spec(SPEC)):
            pass
        assert all(sweep.open_cube(each)[name].notnull().all() for name in MEASURES + NUMBERS)
