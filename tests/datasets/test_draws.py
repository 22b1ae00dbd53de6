"""What the README and docs/results.md say of the draw of the data."""

import re
from pathlib import Path

import sweep
from tests.analysis.cubes import cube_of, failing
from tests.datasets.loading import load

ROOT = Path(__file__).parents[2]
RUNS = 10


def documented_failures():
    """For each draw, the share of the runs that fail at width 128."""
    page = (ROOT / "docs/results.md").read_text("utf-8")
    seeds = len(sweep.load_spec(ROOT / "pipelines/epsilon.toml").grid.seeds)
    (row,) = re.findall(rf"^\| Runs that fail, of {seeds} \|(.*)\|$", page, re.M)
    return [int(count) / seeds for count in row.split("|")]


def failures(draw):
    data = load(kind="sphere", samples=16, dim=8, seed=draw)
    runs = (sweep.train(data.x, data.y, width=128, eta=0.3, seed=seed) for seed in range(RUNS))
    return sum(run.verdict == sweep.Verdict.FAILS for run in runs)


def test_two_draws_of_the_builtin_shape_differ_as_grossly_as_documented():
    shares = documented_failures()
    easiest, hardest = shares.index(min(shares)), shares.index(max(shares))
    # The documented runs leap, and these are exact.
    assert failures(easiest) == shares[easiest] == 0
    assert failures(hardest) == round(RUNS * shares[hardest]) > RUNS / 2


def test_the_readmes_headline_follows_from_the_documented_counts():
    page = (ROOT / "docs/results.md").read_text("utf-8")
    (row,) = re.findall(r"^\| Runs that fail, of 1,000 \|(.*)\|$", page, re.M)
    widths = sweep.load_spec(ROOT / "pipelines/redraw.toml").grid.width
    verdicts = failing([int(count) for count in row.split("|")], 1000)
    found = sweep.smallest_width(cube_of(verdicts, width=widths, epsilon=[0.05]), interval="fixed")
    above, upper = found.above.item(), found.upper.item()
    claim = f"width {upper:,.0f} fails at most 5% of the time and width {above:.0f} more often"
    assert claim in " ".join((ROOT / "README.md").read_text("utf-8").split())
