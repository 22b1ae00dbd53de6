"""A family of many draws reads as one dataset."""

import io

import pandas as pd
import pytest
from typer.testing import CliRunner

import sweep
from sweep.cli import app
from sweep.cube.selection import narrow
from sweep.tables.answer import answer
from sweep.tables.draws import quantile_table
from sweep.tables.status import status
from tests.cube.studies import SPHERE, complete, study


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    """A third of the made-up runs fail, and another third is undecided."""
    datasets = {
        "many": SPHERE | {"seed": range(40)},
        "few": SPHERE | {"seed": [0, 1]},
        "one": SPHERE,
    }
    path = tmp_path_factory.mktemp("draws") / "study.zarr"
    complete(path, study(datasets=datasets, eta=[0.1], epsilon=[0.05, 0.95], seeds=120))
    return path


def test_the_answer_gives_a_large_family_by_its_quantiles_alone(store):
    text = answer(sweep.open_cube(store))
    headings = [line.split(":")[0] for line in text.splitlines() if " samples in " in line]
    assert headings == ["few", "many", "few-seed0", "few-seed1", "one"]
    section = text[text.index("many: 40 draws of 4 samples") : text.index("few-seed0:")]
    rows = [" ".join(line.split()) for line in section.splitlines()]
    assert any(row.startswith("0.1 0.05 50% not found above 32 ") for row in rows)
    assert any(row.startswith("0.1 0.95 50% 8 at most 8 ") for row in rows)
    assert (
        "90% of the draws, at every η and ε the bracket's upper end needs at least 73 draws"
        in " ".join(rows)
    )
    assert "no width tried is enough for 40 of 40 draws" in " ".join(rows)
    assert max(map(len, text.splitlines())) < 80


def test_the_status_sums_a_large_family(store):
    text = status(sweep.open_cube(store))
    assert ["many", "0", "3200", "3200", "3200", "0"] in [
        line.split() for line in text.splitlines()
    ]
    assert "many-seed1" not in text and "few-seed1" in text


def test_a_familys_name_selects_its_draws(store):
    cube = sweep.open_cube(store)
    assert narrow(cube, dataset=["few", "one"]).dataset.size == 3
    assert "draws of" not in answer(narrow(cube, dataset=["many-seed3"]))


def test_the_theorems_width_is_the_same_quantile_of_its_demands(store):
    cube = narrow(sweep.open_cube(store), dataset=["many"], epsilon=[0.05])
    demands = sorted(cube.log10_width_min.sel(result="theorem_4_3").values.ravel())
    assert quantile_table(cube).log10_theorem_width.tolist() == [
        demands[3],
        demands[19],
        demands[35],
    ]


def test_the_command_writes_quantiles_in_any_format(store):
    def threshold(*options):
        result = CliRunner().invoke(app, ["threshold", str(store), "--quantile=0.5", *options])
        assert result.exit_code == 0, result.output
        return result.stdout

    table = pd.read_csv(io.StringIO(threshold("--format=csv", "--epsilon=0.9")))
    assert table[["family", "draws", "upper"]].values.tolist() == [
        ["few", 2, float("inf")],
        ["many", 40, 8],
    ]
    assert "at most" in threshold("--format=latex") and "many" in threshold()
