"""Only files that sweep wrote are replaced."""

import pytest

from sweep import InputError, figures
from sweep.figures import writing
from sweep.figures.files import staging


def put(folder, force=False, **texts):
    with staging(folder, force) as drafts:
        for name, text in texts.items():
            (drafts / name).write_text(text)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["training.csv", "report.html"])
def test_a_file_of_the_users_stops_the_figures_before_any_is_written(
    cube, tmp_path, monkeypatch, name
):
    monkeypatch.setattr(writing, "dataset_figures", lambda _: {"training": figures.plot_training})
    (tmp_path / name).write_text("my data")
    with pytest.raises(InputError, match=name):
        figures.write_figures(cube, tmp_path)
    assert contents(tmp_path) == {name: b"my data"}


def test_saving_a_drawing_spares_a_file_with_the_same_stem(cube, tmp_path):
    drawing = figures.plot_rate(cube)
    (tmp_path / "paper.tex").write_text("my paper")
    with pytest.raises(InputError, match=r"paper\.tex"):
        drawing.save(tmp_path / "paper")
    assert contents(tmp_path) == {"paper.tex": b"my paper"}
    drawing.save(tmp_path / "paper", force=True)
    figures.plot_rate(cube, confidence=0.8).save(tmp_path / "paper")
    assert r"80\%" in (tmp_path / "paper.tex").read_text("utf-8")


def test_sweeps_own_files_are_replaced_also_after_the_folder_has_moved(tmp_path):
    (tmp_path / "old").mkdir()
    put(tmp_path / "old", a="first", b="first")
    put(tmp_path / "old", b="second")
    folder = (tmp_path / "old").rename(tmp_path / "new")
    put(folder, a="third", b="third")
    assert (folder / "a").read_text() == (folder / "b").read_text() == "third"


def test_a_file_that_was_edited_is_the_users(tmp_path):
    put(tmp_path, a="first", caption="first")
    (tmp_path / "caption").write_text("my words")
    before = contents(tmp_path)
    with pytest.raises(InputError, match="caption"):
        put(tmp_path, a="second", caption="second")
    assert contents(tmp_path) == before


def test_a_link_is_never_written_through(tmp_path):
    (tmp_path / "mine").write_text("my data")
    (tmp_path / "a").symlink_to(tmp_path / "mine")
    with pytest.raises(InputError, match="--force"):
        put(tmp_path, a="figure")
    put(tmp_path, force=True, a="figure")
    assert (tmp_path / "mine").read_text() == "my data"


def test_not_even_force_replaces_a_folder(tmp_path):
    (tmp_path / "a").mkdir()
    with pytest.raises(InputError, match="not a file"):
        put(tmp_path, force=True, a="figure")
