"""From `sweep rare` to a replay of one of its failures."""

import io
from pathlib import Path

import numpy as np
import pandas as pd

from tests.cli.commands import refusal, sweep

SPEC = """
[grid]
width = [4, 40]
eta = [0.35]
epsilon = [0.003]
seeds = 30

[datasets.sphere]
kind = "sphere"
samples = 3
dim = 4
"""


def test_rare_then_threshold_then_replay():
    Path("study.toml").write_text(SPEC, encoding="utf-8")
    assert "factor" in refusal("rare", "study.toml", "--factor", 0.5)
    assert "splitting" in sweep("rare", "study.toml", "--workers", 1).stdout
    cells = pd.read_csv(io.StringIO(sweep("rare", "study.toml", "--format", "csv").stdout))
    assert cells.method.tolist() == ["seeds", "splitting"]
    assert "not certified" in sweep("threshold", "study.zarr").stdout

    replay = sweep("replay", "study.zarr", "--width", 40, "--rare", 0, "--out", "run.npz").stdout
    assert "The stored verdict is confirmed" in replay
    assert "found by splitting" in " ".join(replay.split())
    with np.load("run.npz") as saved:
        assert saved["output"].shape == (40,)
