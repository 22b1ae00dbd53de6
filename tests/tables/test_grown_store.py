"""A store that grew in two directions has cells that no spec asked for."""

import io

import pytest

from sweep.tables.answer import answer
from sweep.tables.export import export_runs
from sweep.tables.status import status, verdict_table
from tests.cube.studies import fill, study


@pytest.fixture(scope="module")
def cube(tmp_path_factory):
    store = tmp_path_factory.mktemp("grown") / "store.zarr"
    fill(store, study(width=[8, 16], eta=[0.1], seeds=3))
    return fill(store, study(width=[32], eta=[0.2], seeds=3))[0]


def test_it_reads_as_finished(cube):
    assert cube.verdict.size == 18
    assert status(cube).startswith("9 of 9 runs finished.")
    assert verdict_table(cube).pending.item() == 0


def test_the_answer_claims_only_what_was_run(cube):
    text = " ".join(answer(cube).split())
    assert "Undecided: 3 of 9 runs" in text
    assert "only a part of this grid" in text
    assert "Not yet computed" not in text


def test_only_runs_are_exported(cube):
    assert export_runs(cube, io.BytesIO(), parquet=False) == 9
