"""The files, the report, and drawing on the caller's axes."""

import html
import re
import shutil
import subprocess
from itertools import pairwise

import matplotlib
import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image

from sweep import InputError, figures
from sweep.figures.files import file_names
from sweep.figures.writing import dataset_figures
from tests.figures.conftest import AWKWARD


@pytest.fixture(scope="module")
def written(both, tmp_path_factory):
    """A second dataset that has no run yet gives the files their prefixes at little cost."""
    cube = both.copy(deep=True)
    cube.verdict.loc["larger"] = 0
    return figures.write_figures(cube, tmp_path_factory.mktemp("out") / "new" / "folder")


def test_each_figure_has_its_five_files(written):
    names = ["failure", *(f"é_1-b-5-x-{name}" for name in dataset_figures(1.0))]
    assert [path.stem for path in written.figures] == names
    endings = ("pdf", "png", "csv", "txt", "tex")
    expected = {f"{name}.{ending}" for name in names for ending in endings}
    expected |= {"report.html", ".sweep-files"}
    assert {path.name for path in written.report.parent.iterdir()} == expected
    assert written.skipped["larger-failure"] == "No run has finished yet."


def test_figures_are_vectors_of_a_column_width_with_their_fonts(written):
    for path in written.figures:
        pdf = path.read_bytes()
        assert re.search(rb"/MediaBox \[ 0 0 (244\.8|504) ", pdf)
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf


def test_nothing_is_cut_at_the_edge(written):
    for path in written.figures:
        with Image.open(path.with_suffix(".png")) as image:
            left, top, right, bottom = image.convert("L").point(lambda grey: grey < 250).getbbox()
            assert min(left, top, image.width - right, image.height - bottom) > 0, path.name


def test_a_name_stays_text_in_the_table_and_the_captions(written):
    first = written.figures[0]
    assert set(pd.read_csv(first.with_suffix(".csv")).dataset) == {f"'{AWKWARD}"}
    assert AWKWARD in first.with_suffix(".txt").read_text("utf-8")
    assert r"5\%" in first.with_suffix(".tex").read_text("utf-8")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_takes_every_figure_and_caption(written, tmp_path):
    folder = written.report.parent
    floats = "".join(
        rf"\begin{{figure}}\includegraphics{{{path}}}\input{{{folder / path.stem}}}\end{{figure}}"
        r"\clearpage"
        for path in written.figures
    )
    source = rf"\documentclass{{article}}\usepackage{{graphicx}}\begin{{document}}{floats}"
    (tmp_path / "paper.tex").write_text(source + r"\end{document}", "utf-8")
    result = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True
    )
    assert result.returncode == 0, result.stdout[-800:]


def test_the_report_stands_alone_with_the_answer_first(written):
    page = written.report.read_text("utf-8")
    parts = ("answer", "figures", "tables", "spec", "provenance")
    places = [page.index(f'id="{part}"') for part in parts]
    assert places == sorted(places)
    answer, _, _, spec = (page[start:end] for start, end in pairwise(places))
    assert answer.index('class="headline"') < answer.index('<th scope="col">smallest width</th>')
    assert "<dt>width</dt><dd>4, 32, 256</dd>" in spec
    assert "<pre" not in page
    links = re.findall(r'(?:src|href)="(.{0,5})', page)
    assert links.count("data:") == len(written.figures)
    assert all(link.startswith(("data:", "#")) for link in links)
    assert "<b>5%" not in page
    for place in (f"<h3>{AWKWARD}</h3>", f"[datasets.{AWKWARD}]", f"<td>{AWKWARD}</td>"):
        assert place in html.unescape(page)
    assert "No run has finished yet." in page


@pytest.mark.parametrize(
    ("name", "shown"), [(AWKWARD, AWKWARD), ("数", "U+6570"), ("W" * 300, "W…")]
)
def test_a_name_stays_text_in_the_figure(cube, name, shown):
    drawing = figures.plot_phase(cube.assign_coords(dataset=[name]))
    drawing.figure.draw_without_rendering()
    title = drawing.axes[0].get_legend().get_title()
    assert shown in title.get_text()
    assert not title.get_parse_math()
    assert title.get_window_extent().x1 < drawing.figure.bbox.x1


def test_file_names_stay_apart_and_inside_the_folder():
    names = file_names(["a b", "a/b", "A-B", "a-b-2", "../x", "-rf", "", "é" * 300])
    assert len({name.casefold() for name in names}) == 8
    assert all(re.fullmatch(r"\w[\w-]{0,55}", name) for name in names)


def test_figures_draw_on_the_callers_axes(cube):
    figure = Figure(figsize=(7, 6), layout="constrained")
    (one, divided), pair = figure.subplots(2, 2)
    assert figures.plot_failure(cube, ax=one).axes == [one]
    assert figures.plot_movement(cube, ax=pair).axes == list(pair)
    assert figures.plot_threshold(cube, ax=divided).figure is figure
    figure.draw_without_rendering()
    assert len(figure.axes) == 5
    with pytest.raises(InputError, match="3 panels"):
        figures.plot_gram(cube, ax=pair)


def test_figures_side_by_side_keep_their_room(cube):
    figure = Figure(figsize=(7, 3), layout="constrained")
    axes = figure.subplots(1, 2)
    for ax, plot in zip(axes, (figures.plot_phase, figures.plot_failure), strict=True):
        plot(cube, ax=ax)
    figure.draw_without_rendering()
    assert min(ax.get_position().width for ax in axes) > 0.25


def test_the_users_settings_neither_apply_nor_change(cube, tmp_path):
    for name, settings in {"plain": {}, "own": {"text.usetex": True, "font.size": 30}}.items():
        with matplotlib.rc_context(settings):
            before = dict(matplotlib.rcParams.find_all("font|text"))
            figures.plot_rate(cube).save(tmp_path / name)
            assert dict(matplotlib.rcParams.find_all("font|text")) == before
    assert (tmp_path / "own.pdf").read_bytes() == (tmp_path / "plain.pdf").read_bytes()


def test_bad_input_is_refused_before_anything_is_written(store, both, cube, tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(InputError, match="Cannot make the folder"):
        figures.write_figures(store, tmp_path / "file")
    with pytest.raises(InputError, match="confidence"):
        figures.write_figures(store, tmp_path / "out", confidence=95)
    cube.verdict[:] = 0
    with pytest.raises(InputError, match="No run has finished"):
        figures.write_figures(cube, tmp_path / "out")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    with pytest.raises(InputError, match="one dataset"):
        figures.plot_loss(both)
