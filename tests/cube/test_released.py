"""Two stores that release 0.1.0 wrote from SPEC: one by `run`, in two parts, and one by `search`.

Never write them again: they stand for the stores that users have.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep import Verdict
from sweep.cube import survey
from sweep.cube.variables import RUN_DIMS, TABLES
from sweep.errors import InputError
from sweep.spec import load_spec
from sweep.tables.replays import replay_in_words
from tests.cube.checks import files_of
from tests.cube.studies import SPHERE, opened

GRID = {"width": [4, 32], "eta": [0.3], "epsilon": [0.3], "seeds": 12}
SPEC = {"datasets": {"sphere": SPHERE}, "grid": GRID, "train": {"max_steps": 200}}
FINISHED = {"grid": 24, "searched": 18}
#: A new store computes these from the data again, and each processor's BLAS rounds in its own way.
RECOMPUTED = [each.name for each in TABLES if each.dtype == "float64" and "sample" not in each.dims]


@pytest.fixture(params=FINISHED)
def kind(request, store):
    shutil.unpack_archive(Path(__file__).parent / "released" / f"{request.param}.zip", store)
    return request.param


def run(store, max_steps, **grid):
    spec = SPEC | {"grid": GRID | grid, "train": {"max_steps": max_steps}}
    return sweep.run(spec, store, workers=1, progress=False).load()


def test_it_opens_whole(store, kind):
    cube, plain = sweep.open_cube(store), xr.open_zarr(store, chunks=None)
    assert all(cube[name].equals(plain[name]) for name in plain.variables)
    assert bool(cube.adaptive) == (kind == "searched")
    assert cube.verdict.dtype == np.int8
    assert np.count_nonzero(cube.verdict) == FINISHED[kind]


def test_it_resumes_and_grows(store, kind):
    before, spec = sweep.open_cube(store).load(), load_spec(SPEC)
    assert survey(store, spec, spec.load_datasets()).runs.sum() == 24 - FINISHED[kind]
    grown = run(store, 200, width=[4, 8, 32], seeds=13)
    assert grown.verdict.all()
    assert bool(grown.adaptive) == bool(xr.open_zarr(store).adaptive) == (kind == "searched")
    kept = grown.sel(width=before.width, seed=before.seed)
    for name in (name for name in before if before[name].dims[:4] == RUN_DIMS):
        assert kept[name].where(before.verdict).equals(before[name].where(before.verdict)), name
    assert json.loads(grown.attrs["versions"])["numerical code"].startswith("unrecorded, ")
    assert json.loads(grown.attrs["study"])["stream"]


@pytest.mark.parametrize("kind", ["grid"], indirect=True)
def test_a_replay_that_proves_an_undecided_run_does_not_blame_the_store(store, kind):
    again = sweep.replay(store, width=4, seed=4)
    assert (again.stored.verdict, again.run.verdict) == (Verdict.UNDECIDED, Verdict.HOLDS)
    assert (again.confirmed, again.same_verdict, again.identical) == (True, False, False)
    assert "decides a run that the store left undecided" in " ".join(replay_in_words(again).split())


@pytest.mark.parametrize("kind", ["grid"], indirect=True)
def test_every_run_replays_after_the_limit_was_lowered_and_raised(store, kind):
    lowered = run(store, 30, seeds=16)
    assert lowered.steps.sel(seed=slice(12, None)).max() == 30
    raised = run(store, 400, width=[32], seeds=16)
    decided = lowered.verdict.isin([1, 2])
    assert raised.verdict.where(decided).equals(lowered.verdict.where(decided))
    stopped = raised.steps.where(raised.stop_reason == sweep.StopReason.STEP_LIMIT)
    assert stopped.sel(width=32).min() == 400
    assert stopped.sel(width=4).min() == 30
    for width in (4, 32):
        for seed in range(16):
            assert sweep.replay(raised, width=width, seed=seed).confirmed


def test_it_merges(store, kind, tmp_path):
    merged, original = sweep.merge(store, tmp_path / "out"), sweep.open_cube(store)
    assert merged.drop_vars(RECOMPUTED).equals(original.drop_vars(RECOMPUTED))
    released = [name for name in RECOMPUTED if name in xr.open_zarr(store)]
    xr.testing.assert_allclose(merged[released], original[released], rtol=1e-11, atol=0)


def test_another_stream_is_told_from_the_initial_losses(store, kind, tmp_path, other_stream):
    before = files_of(store)
    with pytest.raises(InputError, match="other random starts"), opened(store, load_spec(SPEC)):
        pass
    with pytest.raises(InputError, match="other random starts"):
        sweep.merge(store, tmp_path / "out")
    assert files_of(store) == before
