import numpy as np
import pytest
import xarray as xr
from xarray.backends import BackendArray
from xarray.core.indexing import LazilyIndexedArray

from sweep import Verdict, load_spec
from sweep.analysis import smallest_width
from sweep.tables.answer import answer
from sweep.tables.results import threshold_table
from tests.cube.studies import opened

SPHERE = {"kind": "sphere", "samples": 16, "dim": 8}
FIT = {"kind": "fit", "tolerance": 1e-5}


def cube_passing_from(width, data, eta=0.3, widths=(64, 256, 1024), **tables):
    """A real store's cube, with verdicts that fail below `width`."""
    grid = {"width": list(widths), "eta": [eta], "epsilon": [0.1], "seeds": 60}
    with opened(None, load_spec({"grid": grid, "datasets": {"mine": data}} | tables)) as writer:
        cube = writer.cube().load()
    verdict = cube.verdict + xr.where(cube.width < width, Verdict.FAILS, Verdict.HOLDS)
    return cube.assign(verdict=verdict.astype(np.int8))


class Unreadable(BackendArray):
    """A stored variable that must stay on disk."""

    def __init__(self, shape):
        self.shape, self.dtype = shape, np.dtype(float)

    def __getitem__(self, key):
        pytest.fail("It was read.")


def said(cube, **options):
    return " ".join(answer(cube, **options).split())


def with_pair(scale=1.0):
    """Rows 4 and 9 are close, with opposite labels. Row 1 is dropped."""
    x, y = np.eye(10), np.resize([scale, -scale], 10)
    x[8], x[0, 0] = 0.96 * x[3] + 0.28 * x[8], np.nan
    return {"x": x, "y": y, "missing": "drop"}


@pytest.mark.parametrize("width", [1024, np.inf])
def test_an_open_or_high_bracket_names_the_rows_of_the_source(width):
    text = said(cube_passing_from(width, with_pair()))
    assert "Likely cause: rows 4 and 9 are close (cosine 0.96), with labels 2 apart. Rem" in text


def test_naming_a_cause_loads_no_loss_curve():
    cube = cube_passing_from(np.inf, with_pair())
    lazy = LazilyIndexedArray(Unreadable(cube.loss.shape))
    assert "rows 4 and 9" in said(cube.assign(loss=xr.Variable(cube.loss.dims, lazy)))


def test_large_labels_come_before_the_pairs():
    text = said(cube_passing_from(np.inf, with_pair(150)))
    assert "Likely cause: the labels are large, with a root mean square of 150. Set stand" in text
    assert "Further cause: rows 4 and 9" in text


def test_raw_inputs():
    x = np.random.default_rng(0).normal(50, 1, (12, 8))
    cube = cube_passing_from(np.inf, {"x": x, "y": np.resize([1, -1], 12)}, eta=1e-5)
    assert 'Set preprocess = ["standardize", "unit"]' in said(cube)


def test_ordinary_data_are_not_blamed():
    assert "cause" not in said(cube_passing_from(256, SPHERE))
    assert "cause" not in said(cube_passing_from(64, with_pair()))
    narrow = said(cube_passing_from(np.inf, SPHERE, widths=[8, 16]))
    assert "stands out. They predict a smallest width of about 59" in narrow


def test_the_data_are_not_blamed_where_an_infinitely_wide_network_fails():
    assert "cause" not in said(cube_passing_from(np.inf, with_pair(), eta=30))


def test_a_store_without_row_numbers_says_so():
    cube = cube_passing_from(np.inf, with_pair())
    text = said(cube.assign_attrs(study=cube.study.replace("[[2, 10]]", "null")))
    assert "samples 3 and 8 are close" in text
    assert "counted from 1 in the cube's order" in text


def test_selections_keep_the_cause_while_they_keep_the_data():
    cube = cube_passing_from(np.inf, with_pair())
    for kept in (cube.sel(dataset="mine", eta=0.3), cube.where(cube.seed < 50)):
        assert "rows 4 and 9" in said(kept)
    for spoilt in (cube.drop_vars("x"), cube.isel(sample=[0, 1])):
        assert "cause" not in said(spoilt)


def test_large_data_get_what_the_cube_has_recorded(monkeypatch):
    monkeypatch.setattr("sweep.tables.causes.MOST_SAMPLES", 5)
    text = said(cube_passing_from(np.inf, with_pair(150)))
    assert "Possible cause: the labels are large" in text
    assert "rows 4 and 9, have a cosine of 0.96 and labels 300 apart" in text


def test_a_fit_that_no_width_reaches_is_told_to_take_more_steps():
    text = said(cube_passing_from(np.inf, with_pair(), success=FIT | {"steps": 100}))
    assert "needs more `steps` or a larger `tolerance`: an infinitely wide network takes" in text
    assert "rows 4 and 9 are close" in text
    assert "wider than" not in text
    assert "predict" not in text


def test_the_table_gives_a_fit_the_same_advice():
    cube = cube_passing_from(np.inf, with_pair(), success=FIT | {"steps": 100})
    for selection in (cube, cube.sel(dataset="mine", eta=0.3)):
        assert threshold_table(selection).advice.item().startswith("needs more `steps`")


def test_the_analysis_does_not_blame_the_width_alone_for_a_fit():
    cube = cube_passing_from(np.inf, with_pair(), success=FIT | {"steps": 100})
    assert smallest_width(cube).advice.item().endswith(", or more `steps`")


def test_a_fit_with_fewer_weights_than_samples():
    cube = cube_passing_from(np.inf, SPHERE, widths=[1], success=FIT | {"steps": 10**5})
    assert "needs networks wider than 1" in said(cube)
    assert "trains only 10 weights, for 16 samples" in said(cube)
