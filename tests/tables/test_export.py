import io

import numpy as np
import pandas as pd
import pytest

from sweep.tables import export
from sweep.tables.export import export_runs
from tests.analysis.cubes import fill, full_cube


def exported(cube, parquet, **options):
    file = io.BytesIO()
    count = export_runs(cube, file, parquet=parquet, **options)
    runs = (pd.read_parquet if parquet else pd.read_csv)(io.BytesIO(file.getvalue()))
    assert len(runs) == count
    return runs


@pytest.fixture
def cube():
    return fill(full_cube(), sliding_pairs=3).assign_coords(dataset=["=a", "café"])


@pytest.mark.parametrize("parquet", [False, True])
def test_blocks_give_the_rows_of_the_whole(cube, parquet, monkeypatch):
    whole = exported(cube, parquet)
    monkeypatch.setattr(export, "BLOCK_RUNS", 200)
    pd.testing.assert_frame_equal(exported(cube, parquet), whole)
    assert list(whole.dataset.unique()) == ["=a" if parquet else "'=a", "café"]
    np.testing.assert_allclose(whole.loss_final, cube.loss_final.values.ravel(), rtol=1e-12)


def test_verdicts_are_words_at_the_asked_rate(cube):
    assert set(exported(cube, True).verdict) == {"holds", "fails"}
    assert set(exported(cube, True, rate=1.3).verdict) == {"undecided", "fails"}


@pytest.mark.parametrize("parquet", [False, True])
def test_pending_cells_have_no_row(cube, parquet):
    cube.verdict.values[..., 2:] = 0
    assert set(exported(cube, parquet).seed) == {0, 1}
    cube.verdict.values[...] = 0
    nothing = exported(cube, parquet)
    assert nothing.empty
    assert "verdict" in nothing


def test_a_failure_to_write_the_last_block_is_not_lost(cube):
    class FullDisk(io.BytesIO):
        def write(self, data):
            if self.tell():
                raise OSError("No space left on device")
            return super().write(data)

    with pytest.raises(OSError, match="No space"):
        export_runs(cube, FullDisk(), parquet=False)
