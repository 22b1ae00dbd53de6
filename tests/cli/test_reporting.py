import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest

from sweep import Verdict, failure_probability, open_cube, smallest_width, theorem_bounds
from tests.cli.commands import NAME, refusal, sweep


def rows(*arguments):
    text = sweep(*arguments, "--format", "json").stdout
    return pd.DataFrame(json.loads(text, parse_constant=pytest.fail))


def test_failures_are_those_of_the_analysis_on_the_selection(store):
    selection = ["--width", 8, "--width", 2, "--eta", 0.1 + 0.2, "--dataset", NAME]
    table = rows("failures", store, *selection, "--rate", 0.5, "--confidence", 0.8)
    expected = failure_probability(open_cube(store).sel(width=[2, 8], eta=0.3), 0.5, 0.8)
    assert list(table.width) == [2, 8]
    for name in ("runs", "failures", "undecided", "estimate", "lower", "upper"):
        assert list(table[name]) == expected[name].values.ravel().tolist()


@pytest.mark.parametrize("epsilon", [0.25, 0.01])
def test_threshold_stands_beside_the_theorem_at_any_epsilon(store, epsilon):
    table = rows("threshold", store, "--epsilon", epsilon)
    cube = open_cube(store)
    expected = smallest_width(cube.assign_coords(epsilon=[epsilon]))
    for name in ("estimate", "lower", "upper", "above"):
        np.testing.assert_array_equal(table[name].astype(float), expected[name].values.ravel())
    bounds = theorem_bounds(cube.x[0], cube.y[0], [epsilon]).sel(result="theorem_4_3")
    np.testing.assert_allclose(table.log10_theorem_width, bounds.log10_width_min.item())


@pytest.mark.parametrize("command", ["threshold", "failures"])
def test_a_fixed_interval_is_given_on_request(store, command):
    assert "confidence sequence" in " ".join(
        sweep(command, store, "--format", "csv").stderr.split()
    )
    assert (
        "Clopper–Pearson" in sweep(command, store, "--format", "csv", "--interval", "fixed").stderr
    )


def test_latex_shows_the_bracket_as_above_and_at_most(store):
    assert "estimate & above & at most &" in sweep("threshold", store, "--format", "latex").stdout


def test_bounds_are_those_in_the_store(spec, store):
    expected = open_cube(store).log10_width_min.values.ravel()
    np.testing.assert_allclose(rows("bounds", spec).log10_width_min, expected)
    assert "Corollary 4.8" in sweep("bounds").stdout


@pytest.mark.parametrize("command", ["status", "failures", "threshold", "failed-seeds", "bounds"])
def test_a_name_stays_text_in_every_format(command, spec, store):
    def printed(style):
        return sweep(command, spec if command == "bounds" else store, "--format", style).stdout

    assert NAME in printed("table")
    assert set(pd.read_csv(io.StringIO(printed("csv"))).dataset) == {f"'{NAME}"}
    assert json.loads(printed("json"))[0]["dataset"] == NAME
    assert r"=[b]\'e\_\$1\%[/b] &" in printed("latex")


def test_status_counts_verdicts_and_names_versions(store):
    failing = (open_cube(store).verdict == Verdict.FAILS).sum()
    assert rows("status", store).fails.item() == failing
    text = sweep("status", store).stdout
    assert text.startswith("96 of 96 runs finished.")
    assert f"numpy {np.__version__}" in text


def test_a_failed_seed_replays_as_listed(store):
    commands = sweep("failed-seeds", store, "--commands").stdout.splitlines()
    assert len(commands) == (open_cube(store).verdict == Verdict.FAILS).sum()
    text = sweep(*shlex.split(commands[-1])[1:]).stdout
    assert "verdict fails fails" in " ".join(text.split())
    assert "confirmed" in text


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("--eta", 0.2, "no eta 0.2. It holds 0.1, 0.3."),
        ("--width", 3, "no width 3. It holds 2, 8, 256."),
        ("--dataset", "other", NAME),
        ("--epsilon", 2, "between 0 and 1"),
        ("--confidence", 95, "between 0 and 1"),
        ("--rate", "fast", "positive number"),
    ],
)
def test_a_bad_selection_is_refused(store, option, value, cause):
    assert cause in refusal("threshold", store, option, value)


def test_a_missing_store_is_refused():
    assert "no store at" in refusal("status", "absent.zarr")
