import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from sweep import Verdict, open_cube
from sweep.errors import InputError
from tests.cli.commands import NAME, SPEC, refusal, sweep


def write(text, name="study.toml"):
    Path(name).write_text(text, encoding="utf-8")
    return name


def test_run_prints_the_answer_and_says_apart_where_the_store_is(finished):
    _, store, result = finished
    assert result.stdout == sweep("threshold", store).stdout
    assert f"{NAME}: 4 samples in 4 dimensions" in result.stdout
    assert max(map(len, result.stdout.splitlines())) <= 80
    assert str(store) in result.stderr


def test_a_second_run_computes_nothing(finished):
    again = sweep("run", finished[0])
    assert "All 96 runs are in the store" in again.stderr
    assert again.stdout == finished[2].stdout


def test_a_smaller_spec_gets_its_own_answer(store):
    shutil.copytree(store, "study.zarr")
    result = sweep("run", write(SPEC.replace("[0.1, 0.3]", "[0.3]")))
    assert result.stdout == sweep("threshold", store, "--eta", 0.3).stdout
    assert "holds more than this spec" in result.stderr


def test_search_marks_its_answer():
    result = sweep("search", write(SPEC), "--workers", 1, "--budget", 30)
    assert "A search chose" in " ".join(result.stdout.split())
    assert 0 < (open_cube("study.zarr").verdict != Verdict.PENDING).sum() <= 30
    for command in ("threshold", "failures", "figures"):
        assert "A search chose" in refusal(command, "study.zarr", "--interval", "fixed")


def test_a_search_with_a_fixed_interval_is_refused_before_it_starts():
    assert "too narrow" in refusal("search", write(SPEC), "--interval", "fixed")
    assert not Path("study.zarr").exists()


def test_plan_counts_what_is_missing_and_writes_nothing(store):
    spec = write(SPEC.replace("seeds = 16", "seeds = 20"))
    assert "120: 96 done, 24 missing" in sweep("plan", spec, "--store", store).stdout
    assert "120: 0 done, 120 missing" in sweep("plan", spec).stdout
    assert list(Path().iterdir()) == [Path(spec)]


@pytest.mark.parametrize("command", ["run", "search", "plan", "bounds"])
@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("width", "widht", "'width'"),
        ("[2, ", "[0, ", "width"),
        ("[0.25]", "[1.5]", "epsilon"),
        ('kind = "sphere"\nsamples = 4\ndim = 4', 'path = "nan.csv"\ntarget = "y"', "row 3"),
    ],
)
def test_a_bad_spec_is_refused_in_one_line_with_nothing_written(command, good, bad, cause):
    files = {write("a,b,y\n1,2,3\n2,NaN,1\n", "nan.csv"), write(SPEC.replace(good, bad))}
    assert cause in refusal(command, "study.toml").lower()
    assert {path.name for path in Path().iterdir()} == files


@pytest.mark.parametrize("place", ["thesis", "thesis/draft.tex"])
def test_a_path_that_holds_something_else_is_left_alone(spec, place):
    Path("thesis").mkdir()
    draft = Path(write("years of work", "thesis/draft.tex"))
    assert place in refusal("run", spec, "--store", place)
    assert list(Path("thesis").iterdir()) == [draft]
    assert draft.read_text() == "years of work"


def test_workers_and_a_scheduler_exclude_each_other(spec):
    assert "only one" in refusal("run", spec, "--workers", 1, "--scheduler", "scheduler.json")


def test_a_cell_in_error_gives_status_1_and_still_an_answer(spec, store, monkeypatch):
    cube = open_cube(store).load()
    cube.verdict.values[0, 0, 0, 0] = Verdict.ERROR
    for name in ("run", "open_cube"):
        monkeypatch.setattr(f"sweep.{name}", lambda *_, **__: cube)
    assert "In error: 1 of 96 runs" in sweep("run", spec, status=1).stdout
    assert "1 run ended in an error" in sweep("status", store, status=1).stdout


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_says_how_to_continue(stop):
    spec = write(SPEC.replace("seeds = 16", "seeds = 50_000"))
    command = [sys.executable, "-m", "sweep", "run", spec, "--workers", "1"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell starts its background jobs, perhaps these tests, with Ctrl-C ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while process.poll() is None and not (before := saved("study.zarr")):
            time.sleep(0.2)
        process.send_signal(stop)
        out, err = process.communicate()
    assert (process.returncode, out) == (128 + stop, "")
    assert err.endswith("Run the same command to continue.\n")
    assert "Traceback" not in err
    assert saved("study.zarr") >= before > 0


def saved(store):
    try:
        return int((open_cube(store).verdict != Verdict.PENDING).sum())
    except InputError:
        return 0


def test_help_loads_no_numerical_library_and_needs_no_utf8_locale():
    command = [sys.executable, "-X", "importtime", "-m", "sweep", "--help"]
    legacy = os.environ | {"PYTHONIOENCODING": "cp1252"}
    result = subprocess.run(command, capture_output=True, encoding="utf-8", env=legacy, check=True)
    assert "η" in result.stdout
    assert not [name for name in ("numpy", "pandas", "rich") if f" {name}\n" in result.stderr]


def test_an_epsilon_past_the_limit_is_refused_before_any_store_is_made(store):
    spec = write(SPEC.replace("[0.25]", "[5e-324]"))
    assert "grid.epsilon: must be at least 1e-200" in refusal("run", spec)
    assert not Path("study.zarr").exists()
    assert "at least 1e-200" in refusal("threshold", store, "--epsilon", "5e-324")


def test_paths_that_name_nothing_are_refused():
    assert "A store is a local path" in refusal("status", "a\0.zarr")
    assert "Cannot write" in refusal("init", "~nobody-here/study.toml")


@pytest.mark.parametrize("content", ["[grid]", "[]", "{}", '{"address": 1}'])
def test_another_file_is_not_taken_for_a_scheduler_file(content):
    line = refusal("run", write(SPEC), "--scheduler", write(content, "other.json"))
    assert "other.json is not a scheduler file" in line
    assert not Path("study.zarr").exists()
