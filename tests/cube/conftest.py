import numpy as np
import pytest

from sweep.cube.format import layout


@pytest.fixture
def store(tmp_path):
    return tmp_path / "study.zarr"


@pytest.fixture
def small_blocks(monkeypatch):
    """Blocks of ten runs, so that a small study spans several."""
    monkeypatch.setattr(layout, "BLOCK_RUNS", 10)


@pytest.fixture
def other_stream(monkeypatch):
    """A NumPy whose `default_rng` gives other numbers, for all but the generated datasets."""
    default_rng = np.random.default_rng

    def changed(seed):
        is_start = isinstance(seed, list) and len(seed) == 2
        return np.random.Generator(np.random.PCG64DXSM(seed)) if is_start else default_rng(seed)

    monkeypatch.setattr(np.random, "default_rng", changed)
