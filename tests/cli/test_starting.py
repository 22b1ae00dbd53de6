import shlex
from pathlib import Path

import pandas as pd
import pytest

from sweep import load_spec
from tests.cli.commands import refusal, sweep
from tests.core.paper import sphere

ODD = 'a "b"\\\n[c] # é\x7f\x1b'


@pytest.fixture
def table():
    x, _ = sphere(6, 6)
    frame = pd.DataFrame(x).add_prefix("x").assign(**{ODD: [*"ppqqrr"], "y": [ODD, "'''"] * 3})
    frame.to_csv("t.csv", index=False)
    return frame


def test_init_writes_a_valid_spec_and_replaces_none_unasked():
    sweep("init")
    assert load_spec("study.toml").grid.width
    Path("study.toml").write_text("mine")
    assert "exists already" in refusal("init")
    assert Path("study.toml").read_text() == "mine"
    sweep("init", "--force")
    assert load_spec("study.toml").grid.width


def test_a_drafted_spec_keeps_odd_names_and_finds_its_data_from_another_folder(table):
    data, spec = Path("raw data", "it's [1].v2.csv"), Path("my specs", "a b.toml")
    for path in (data, spec):
        path.parent.mkdir()
    pd.concat([table, table[:1]]).to_csv(data, index=False, encoding="cp1252")
    said = sweep("init", spec, "--data", data, "--target", "Y", "--set", "encoding=cp1252").stdout
    assert shlex.split(said.split("Next: ")[1]) == ["sweep", "search", str(spec)]
    assert "of CPU time" in said
    assert "Dropped the rows that repeat an earlier row: 8" in " ".join(said.split())
    assert 'path = "../raw data/it\'s [1].v2.csv"' in spec.read_text(encoding="utf-8")
    (loaded,) = load_spec(spec).load_datasets()
    assert (loaded.name, loaded.x.shape, loaded.y.tolist()) == ("it's [1].v2", (6, 9), [1, -1] * 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("old.toml --data t.csv --target y", "exists already"),
        ("t.csv --data t.csv --target y --force", "is the data file"),
        ("t.csv --target y --force", "need a file"),
        ("--data gone.csv --target y", "no file 'gone.csv'"),
        ("old.toml --force --data t.csv", "The columns are 'x0', 'x1'"),
        ("--data latin.csv --target y", "--set encoding=cp1252"),
        ("--data t.csv --target y --set samples", "KEY=VALUE"),
        ("--data t.csv --target y --set path=x", "takes the keys"),
        ("--data t.csv --target y --set samples=[2,4]", "one value for samples"),
        ("--data t.csv --target y --set samples=7", "only 6 rows"),
        ("--data t.csv --target y --set features=x0", "one feature"),
    ],
)
def test_a_refusal_names_its_cause_and_changes_no_file(table, arguments, message):
    Path("old.toml").write_text("mine")
    table.to_csv("latin.csv", index=False, encoding="cp1252")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert message in refusal("init", *arguments.split())
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
