import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sweep import Verdict, open_cube, replay
from sweep.cube.storage.folder import ROOT, SPARE_ROOT
from tests.cli.commands import NAME, refusal, sweep

CELL = ("--width", 8, "--eta", 0.3, "--seed", 5)


def test_export_writes_the_format_that_the_name_asks_for(store):
    for name in ("runs.CSV", "runs.parquet"):
        sweep("export", store, "--width", 8, "--out", name)
    runs = pd.read_parquet("runs.parquet")
    assert set(runs.dataset) == {NAME}
    assert list(runs.steps) == open_cube(store).steps.sel(width=8).values.ravel().tolist()
    assert Path("runs.CSV").read_bytes() == sweep("export", store, "--width", 8).stdout_bytes


def test_a_refused_export_loses_nothing_and_leaves_nothing(store):
    mine = Path("mine.csv")
    mine.write_text("my data")
    assert "exists already" in refusal("export", store, "--out", mine)
    assert "rate" in refusal("export", store, "--out", mine, "--force", "--rate", 0)
    assert ".csv or .parquet" in refusal("export", store, "--out", "runs.xlsx")
    assert "Cannot write" in refusal("export", store, "--out", "absent/runs.csv")
    assert list(Path().iterdir()) == [mine]
    assert mine.read_text() == "my data"


def test_replay_saves_every_step_and_the_weights(store):
    sweep("replay", store, *CELL, "--out", "run.npz")
    stored = open_cube(store).sel(dataset=NAME, width=8, eta=0.3, seed=5)
    with np.load("run.npz") as saved:
        assert len(saved["loss"]) == stored.steps + 1
        assert saved["loss"][0] == stored.loss_initial
        assert saved["loss_steps"].tolist() == list(range(int(stored.steps) + 1))
        assert saved["hidden"].shape == saved["start_hidden"].shape == (8, 4)
        assert saved["sliding_pairs"].shape == (stored.sliding_pairs, 2)
        assert saved["rows"].tolist() == stored.source_row.values.tolist()
        x, y, output = saved["x"], saved["y"], saved["output"]
        first = output @ np.maximum(saved["start_hidden"] @ x.T, 0) - y
        assert np.mean(first**2) == pytest.approx(stored.loss_initial)
        last = output @ np.maximum(saved["hidden"] @ x.T + saved["hidden_bias"][:, None], 0)
        np.testing.assert_allclose(saved["residual"], last + saved["output_bias"] - y, atol=1e-12)


def test_replay_asks_for_a_label_that_it_needs(store):
    assert "seed" in refusal("replay", store, *CELL[:4])


def test_a_replay_that_disagrees_gives_status_1(store, monkeypatch):
    cube = open_cube(store).load()
    cube.verdict.values[...] = Verdict.UNDECIDED
    monkeypatch.setattr("sweep.replay", lambda _, **cell: replay(cube, **cell))
    result = sweep("replay", store, *CELL, status=1)
    assert "does not confirm" in result.stderr
    assert "confirmed" not in result.stdout


def test_another_verdict_by_another_method_is_sensitivity_and_no_failure(store, monkeypatch):
    cube = open_cube(store).load()
    cube.verdict.values[...] = Verdict.UNDECIDED
    monkeypatch.setattr("sweep.replay", lambda _, **run: replay(cube, **run))
    assert "That is sensitivity" in sweep("replay", store, *CELL, "--method", "leap").stdout


def test_merge_shows_the_joint_store(store):
    assert "96 of 96 runs finished" in sweep("merge", store, store, "--out", "all.zarr").stdout
    assert sweep("threshold", "all.zarr").stdout == sweep("threshold", store).stdout


def test_figures_lists_the_files_that_it_wrote(store):
    paths = sweep("figures", store, "--eta", 0.3, "--out", "paper").stdout.splitlines()
    assert {"paper/failure.pdf", "paper/report.html"} <= set(paths)
    assert all(Path(path).is_file() for path in paths)
    assert set(pd.read_csv("paper/failure.csv").eta) == {0.3}


@pytest.mark.parametrize("command", ["status", "threshold", "failures", "export", "failed-seeds"])
def test_a_copy_saved_by_xarray_gives_the_same_output(store, command):
    open_cube(store).to_netcdf("copy.nc", engine="scipy")
    assert sweep(command, "copy.nc").stdout == sweep(command, store).stdout


def test_a_store_that_lacks_newer_variables_has_nan_there_in_every_command(store):
    shutil.copytree(store, "older.zarr")
    for name in ("sliding_pairs", "drift_g_probe", "capital_lambda"):
        shutil.rmtree(f"older.zarr/{name}")
        for file in (Path("older.zarr", ROOT), Path("older.zarr", SPARE_ROOT)):
            root = json.loads(file.read_text())
            del root["consolidated_metadata"]["metadata"][name]
            file.write_text(json.dumps(root))
        assert open_cube("older.zarr")[name].isnull().all()

    sweep("export", "older.zarr", "--out", "runs.csv")
    runs = pd.read_csv("runs.csv")
    assert (len(runs), runs.sliding_pairs.count()) == (96, 0)
    for command in ("status", "threshold", "failures"):
        assert sweep(command, "older.zarr").stdout == sweep(command, store).stdout
    sweep("replay", "older.zarr", *CELL)
    sweep("figures", "older.zarr", "--eta", 0.3)
    assert "96 of 96" in sweep("merge", "older.zarr", "--out", "new.zarr").stdout
    assert "96 of 96" in sweep("merge", store, "--out", "older.zarr").stdout
    assert open_cube("older.zarr").capital_lambda.equals(open_cube(store).capital_lambda)
