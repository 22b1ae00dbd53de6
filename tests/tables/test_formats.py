import csv
import io
import json
import math
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from sweep.tables import tidy, to_csv, to_json, to_latex, to_text

NAMES = ["=1+1", "[red]a[/]", "*x", "a_b $5% {c} & #d", "café", r"\input{x}", "<a|b>--~^", "@x"]


@pytest.fixture
def frame():
    upper = [math.inf, -math.inf, math.nan, 1.5e23, -0.25, 0.1 + 0.2, 16384, 0]
    return pd.DataFrame({"dataset": NAMES, "upper_end": upper, "applies": [True, False] * 4})


def test_text_shows_names_as_they_are(frame):
    rows = to_text(frame).splitlines()[2:]
    assert all(row.startswith(name) for row, name in zip(rows, NAMES, strict=True))
    assert [row.split()[-2] for row in rows] == [
        "inf",
        "-inf",
        "-",
        "1.5e23",
        "-0.25",
        "0.3",
        "16384",
        "0",
    ]


def test_text_aligns_wide_letters():
    text = to_text(pd.DataFrame({"name": ["数据", "abcd"], "n": [1, 2]}))
    assert text.splitlines()[2:] == ["数据  1", "abcd  2"]


def test_close_step_sizes_stay_apart():
    text = to_text(pd.DataFrame({"eta": [0.300001, 0.300002]}))
    assert text.split()[2:] == ["0.300001", "0.300002"]


def test_csv_disarms_formulas_and_keeps_every_digit(frame):
    rows = list(csv.DictReader(io.StringIO(to_csv(frame))))
    assert [row["dataset"] for row in rows] == ["'=1+1", *NAMES[1:-1], "'@x"]
    np.testing.assert_array_equal(
        [float(row["upper_end"] or "nan") for row in rows], frame.upper_end
    )
    assert list(frame.dataset) == NAMES


@pytest.mark.parametrize("text", ["+a", "-a", " =a", "\ta"])
def test_csv_disarms_headers_too(text):
    assert to_csv(pd.DataFrame({text: [text]})) == f"'{text}\n'{text}\n"


def test_json_is_strict_and_keeps_infinity_apart_from_missing(frame):
    rows = json.loads(to_json(frame), parse_constant=pytest.fail)
    assert [row["dataset"] for row in rows] == NAMES
    assert [row["upper_end"] for row in rows[:6]] == [
        *("Infinity", "-Infinity", None),
        *(1.5e23, -0.25, 0.1 + 0.2),
    ]
    assert rows[0]["applies"] is True


def test_latex_escapes_text_and_sets_numbers_as_mathematics(frame):
    lines = to_latex(frame).splitlines()
    assert lines[0] == r"\begin{tabular}{@{}lrl@{}}"
    assert lines[4] == r"=1+1 & $\infty$ & yes \\"
    assert lines[5].startswith("{}[red]")
    assert lines[7] == r"a\_b \$5\% \{c\} \& \#d & $1.5 \times 10^{23}$ & no \\"
    assert r"\input" not in lines[9]


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs LaTeX and Poppler"
)
def test_latex_compiles_and_prints_the_names(frame, tmp_path):
    head = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(head + to_latex(frame) + r"\end{document}")
    for command in (["pdflatex", "-halt-on-error", "paper"], ["pdftotext", "paper.pdf"]):
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    printed = (tmp_path / "paper.txt").read_text(encoding="utf-8")
    assert all(text in printed for text in ("=1+1", "[red]a[/]", "*x", r"\input{x}", "<a|b>--"))


def test_an_empty_table_keeps_its_header(frame):
    empty = frame.iloc[:0]
    assert json.loads(to_json(empty)) == []
    assert to_csv(empty) == "dataset,upper_end,applies\n"
    assert to_text(empty).split()[:3] == list(frame)


@pytest.fixture
def result():
    return xr.Dataset(
        {"upper": (("width", "eta"), [[0.5], [0.25]])}, {"width": [8, 16], "eta": [1]}
    )


@pytest.mark.parametrize("write", [to_csv, to_json, to_latex, to_text])
def test_labels_in_the_index_are_not_lost(write, result):
    assert write(result.to_dataframe(["width", "eta"])) == write(tidy(result))


def test_one_variable_or_one_point_is_a_table_too(result):
    assert tidy(result.upper).equals(tidy(result))
    assert to_csv(tidy(result.sel(width=16, eta=1))) == "upper\n0.25\n"
