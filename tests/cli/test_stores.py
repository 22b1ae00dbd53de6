from pathlib import Path

import numpy as np
import pandas as pd

from sweep import Verdict, open_cube, replay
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
    stored = open_cube(store).sel(width=8, eta=0.3, seed=5)
    with np.load("run.npz") as saved:
        assert len(saved["loss"]) == stored.steps + 1
        assert saved["loss"][0] == stored.loss_initial
        assert saved["hidden"].shape == (8, 4)


def test_replay_asks_for_a_label_that_it_needs(store):
    assert "seed" in refusal("replay", store, *CELL[:4])


def test_a_replay_that_disagrees_gives_status_1(store, monkeypatch):
    cube = open_cube(store).load()
    cube.verdict.values[...] = Verdict.UNDECIDED
    monkeypatch.setattr("sweep.replay", lambda _, **cell: replay(cube, **cell))
    result = sweep("replay", store, *CELL, status=1)
    assert "does not confirm" in result.stderr
    assert "confirmed" not in result.stdout


def test_merge_shows_the_joint_store(store):
    assert "96 of 96 runs finished" in sweep("merge", store, store, "--out", "all.zarr").stdout
    assert sweep("threshold", "all.zarr").stdout == sweep("threshold", store).stdout


def test_figures_lists_the_files_that_it_wrote(store):
    paths = sweep("figures", store, "--eta", 0.3, "--out", "paper").stdout.splitlines()
    assert {"paper/failure.pdf", "paper/report.html"} <= set(paths)
    assert all(Path(path).is_file() for path in paths)
    assert set(pd.read_csv("paper/failure.csv").eta) == {0.3}
