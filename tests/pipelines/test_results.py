"""The studies, and the page that is written from their stores."""

import re
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import sweep
from pipelines import __main__ as command
from pipelines import findings, gallery, page, studies
from sweep.cube import open_cube
from tests.cube.studies import SPHERE, complete, study

DOCS = Path(__file__).parents[2] / "docs"
RESULTS = (DOCS / "results.md").read_text("utf-8")


def shrunk(path):
    """The study with a few runs on a few small datasets, all generated."""
    tables = tomllib.loads(path.read_text("utf-8"))
    tables["grid"] |= {"width": [64, 128], "seeds": 12}
    for name, source in tables["datasets"].items():
        sizes = {key: [3, 4] for key in ("samples", "dim") if isinstance(source.get(key), list)}
        draws = {"seed": [0, 1]} if "seed" in source else {"redraw": "redraw" in source}
        tables["datasets"][name] = SPHERE | sizes | draws
    return sweep.load_spec(tables)


@pytest.fixture(scope="module")
def tiny():
    """Every study with made-up runs, of which a third fail at each width."""
    cubes = {name: complete(None, shrunk(path)).cube() for name, path in studies.SPECS.items()}
    return {name: studies.Study(name, cube, "fixed") for name, cube in cubes.items()}


@pytest.mark.parametrize("name", studies.SPECS)
def test_a_study_is_valid_documented_and_says_how_to_scale_up(name):
    path = studies.SPECS[name]
    spec = sweep.load_spec(path)
    assert "To scale up" in path.read_text("utf-8")
    [row] = re.findall(rf"^\| `{name}` \|.*", RESULTS, re.M)
    assert f"| {page.span(spec.grid.width)} |" in row
    assert f" {len(spec.grid.seeds):,} | {spec.train.method} |" in row


def test_the_page_shows_the_images_of_the_gallery():
    assert {path.stem for path in (DOCS / "figures").iterdir()} == set(gallery.IMAGES)
    assert set(re.findall(r"\(figures/(\w+)\.png\)", RESULTS)) == set(gallery.IMAGES)
    assert {part.study for parts in gallery.IMAGES.values() for part in parts} <= set(studies.SPECS)


def test_the_page_takes_its_numbers_from_the_stores_and_checks_its_conclusions(tiny):
    text, unsupported = page.render(tiny)
    assert "| Runs that fail, of 12 | 4 | 4 |" in text
    assert "| `labels` | 4 | 3 | 64 to 128 | 2 | 12 | leap | 192 | 0 |" in text
    assert "Shuffled labels need wider networks than true ones on the same inputs." in unsupported
    assert not any("The brackets of the first three rows" in each for each in unsupported)
    headings = re.compile("^#.*", re.M)
    assert headings.findall(text) == headings.findall(RESULTS)


def test_starts_are_paired_across_the_step_sizes(tiny):
    cube = tiny["theorem-eta"].cube.copy(deep=True)
    cube.verdict.loc[{"eta": cube.eta[0], "width": 64, "seed": 0}] = sweep.Verdict.FAILS
    cube.verdict.loc[{"eta": cube.eta[0], "seed": 11}] = sweep.Verdict.PENDING
    found = findings.two_steps(replace(tiny["theorem-eta"], cube=cube))
    assert (found.starts, found.only_small_fails, found.only_large_fails) == (44, 2, 0)
    assert found.sign_test == 0.5


@pytest.mark.parametrize("verdict", [sweep.Verdict.PENDING, sweep.Verdict.ERROR])
def test_one_missing_run_leaves_a_study_unfinished(tiny, verdict):
    assert studies.is_finished(tiny["wide"])
    cube = tiny["wide"].cube.copy(deep=True)
    cube.verdict[0, 0, 0, -1] = verdict
    assert not studies.is_finished(replace(tiny["wide"], cube=cube))


@pytest.mark.parametrize("name", [studies.SEARCHED, studies.SPLIT])
def test_seeds_alone_do_not_finish_a_search_or_splitting(tiny, name):
    assert not studies.is_finished(tiny[name])


@pytest.fixture
def one_study(tmp_path, monkeypatch):
    """The command's arguments, for a page of one study that has one image."""
    spec, template = tmp_path / "one.toml", tmp_path / "template"
    grid = "[grid]\nwidth = [16]\neta = [0.3]\nepsilon = [0.5]\nseeds = 3\n"
    spec.write_text(grid + '[datasets.sphere]\nkind = "sphere"\nsamples = 4\ndim = 3\n')
    template.write_text("{% call claim(designs.one.runs == 3) %}Three\nruns.{% endcall %}")
    for module in (studies, command):
        monkeypatch.setattr(module, "SPECS", {"one": spec})
    monkeypatch.setattr(page, "TEMPLATE", template)
    part = gallery.Part("one", sweep.figures.plot_failure)
    monkeypatch.setattr(gallery, "IMAGES", {"twice": [part, part]})
    return ["--out", str(tmp_path), "--docs", str(tmp_path / "docs")]


def test_the_command_runs_the_studies_and_writes_the_page(one_study, tmp_path):
    command.main([*one_study, "--workers", "1"])
    assert open_cube(tmp_path / "one.zarr").verdict.all()
    assert (tmp_path / "docs/results.md").read_text("utf-8") == "Three runs.\n"
    with Image.open(tmp_path / "docs/figures/twice.png") as image:
        left, right = np.hsplit(np.array(image), 2)
    assert left.std() > 0
    np.testing.assert_array_equal(left, right)


def test_nothing_is_written_if_the_stores_contradict_a_conclusion(one_study, tmp_path):
    complete(tmp_path / "one.zarr", study(width=[16], eta=[0.3], epsilon=[0.5]))
    page.TEMPLATE.write_text("{% call claim(designs.one.runs == 5) %}Five runs.{% endcall %}")
    with pytest.raises(sweep.SweepError, match=r"- Five runs\."):
        command.main([*one_study, "--no-run"])
    assert not (tmp_path / "docs").exists()
