"""What the README and docs/results.md say of the draw of the data."""

import re
from pathlib import Path

import sweep
from tests.datasets.loading import load

ROOT = Path(__file__).parents[2]
RUNS = 10


def documented_failures():
    """For each draw, the runs in 100 that fail at width 128."""
    page = (ROOT / "docs/results.md").read_text("utf-8")
    (row,) = re.findall(r"^\| Runs that fail, of 100 \|(.*)\|$", page, re.M)
    return [int(count) for count in row.split("|")]


def failures(draw):
    data = load(kind="sphere", samples=16, dim=8, seed=draw)
    runs = (sweep.train(data.x, data.y, width=128, eta=0.3, seed=seed) for seed in range(RUNS))
    return sum(run.verdict == sweep.Verdict.FAILS for run in runs)


def test_two_draws_of_the_builtin_shape_differ_as_grossly_as_documented():
    counts = documented_failures()
    easiest, hardest = counts.index(min(counts)), counts.index(max(counts))
    # These runs are the first of the documented 100.
    assert failures(easiest) <= counts[easiest] == 0
    assert failures(hardest) >= RUNS - (100 - counts[hardest]) > RUNS / 2


def test_the_readme_gives_the_range_over_the_draws():
    counts = documented_failures()
    readme = " ".join((ROOT / "README.md").read_text("utf-8").split())
    assert f"width 128 fails from {min(counts)} to {max(counts)}% of the time" in readme
