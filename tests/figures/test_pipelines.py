"""The studies, and the command that runs them."""

from pathlib import Path

import pytest

import sweep
from pipelines import __main__ as command
from pipelines import gallery
from sweep.figures import plot_failure, writing

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", command.STUDIES)
def test_a_study_is_valid_documented_and_says_how_to_scale_up(name):
    path = command.STUDIES[name]
    assert sweep.load_spec(path).load_datasets()
    assert "To scale up" in path.read_text("utf-8")
    assert f"`{name}`" in (DOCS / "results.md").read_text("utf-8")


def test_the_small_eta_is_one_that_the_theorem_allows():
    spec = sweep.load_spec(command.STUDIES["small-eta"])
    [data] = spec.load_datasets()
    bounds = sweep.theorem_bounds(data.x, data.y, spec.grid.epsilon)
    assert min(spec.grid.eta) < bounds.eta_max.sel(result="theorem_4_3").min()


def test_the_manuals_images_are_those_of_the_gallery():
    assert {path.stem for path in (DOCS / "figures").iterdir()} == set(gallery.IMAGES)
    assert {part[0] for parts in gallery.IMAGES.values() for part in parts} <= set(command.STUDIES)


def test_the_command_runs_and_draws_a_study(tmp_path, monkeypatch, capsys):
    spec = tmp_path / "tiny.toml"
    grid = "[grid]\nwidth = [16]\neta = [0.3]\nepsilon = [0.5]\nseeds = 3\n"
    spec.write_text(grid + '[datasets.a]\nkind = "sphere"\nsamples = 3\ndim = 3\n')
    monkeypatch.setattr(command, "STUDIES", {"tiny": spec})
    monkeypatch.setattr(writing, "dataset_figures", lambda rate: {"failure": plot_failure})
    monkeypatch.setitem(gallery.IMAGES, "one", [("tiny", plot_failure, 1)])
    assert command.main(["--out", str(tmp_path), "--workers", "1"]) == 0
    assert Path(capsys.readouterr().out.strip()).is_file()
    assert sweep.open_cube(tmp_path / "tiny.zarr").verdict.all()
    assert [path.name for path in (tmp_path / "gallery").iterdir()] == ["one.png"]
