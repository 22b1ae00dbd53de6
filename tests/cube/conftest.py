import pytest

from sweep.cube import layout


@pytest.fixture
def store(tmp_path):
    return tmp_path / "study.zarr"


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of ten runs, so that a small study spans several."""
    monkeypatch.setattr(layout, "BLOCK_CELLS", 10)
