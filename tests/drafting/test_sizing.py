"""The choice of the rows, with a pilot whose runs are simulated, and cost a known time."""

import tomllib
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from sweep import Verdict
from sweep.drafting import draft_for
from sweep.engine import pilot
from sweep.engine.scouting import Clock


@pytest.fixture
def drafted(tmp_path, monkeypatch):
    """The draft for 100 rows, of which two are close, if runs fail below `needed(samples)`."""
    x = np.random.default_rng(0).normal(size=(100, 30))
    x[8] = x[3] + 0.2 * x[8]
    frame = pd.DataFrame(x).add_prefix("x").assign(y=np.resize([*"pq"], 100))
    frame.to_csv(tmp_path / "data.csv", index=False)
    seeds, spent = [], [0.0]

    def drafted(needed, seconds_a_neuron=1e-5, **given):
        def descend(problem, width, eta, options, on_progress):
            spent[0] += seconds_a_neuron * width
            on_progress(None)
            fails = width < needed(problem.samples)
            return SimpleNamespace(verdict=Verdict.FAILS if fails else Verdict.HOLDS)

        monkeypatch.setattr(pilot, "descend", descend)
        monkeypatch.setattr(pilot, "draw_start", lambda _, width, seed: seeds.append(seed) or width)
        monkeypatch.setattr(Clock, "__call__", lambda _: spent[0])
        draft = draft_for(tmp_path / "data.csv", "y", tmp_path, given)
        spec = tomllib.loads(draft.toml())
        assert min(seeds) > 10**9
        return spec["datasets"]["data"], spec["grid"]["width"], " ".join(draft.summary().split())

    return drafted


def test_quick_data_keep_all_rows_and_the_widths_enclose_the_answer(drafted):
    table, widths, _ = drafted(lambda samples: 700)
    assert "samples" not in table
    assert {512, 768} < {*widths}
    assert 64 <= widths[0] < 512 < 1024 <= widths[-1] <= 8192


def test_slow_data_get_a_subset_and_the_way_to_lift_it(drafted):
    table, widths, said = drafted(lambda samples: 10**5 if samples > 64 else 300)
    assert (table["samples"] in (32, 64), widths[-1] < 10**4) == (True, True)
    assert "--set samples=100" in said
    assert "rows 5 and 10 are close" in said


def test_given_samples_get_their_pilot_however_long_it_takes(drafted):
    table, widths, said = drafted(lambda samples: 700, seconds_a_neuron=0.01, samples=100)
    assert (table["samples"], widths[0] < 700 < widths[-1]) == (100, True)
    assert "hours of CPU time" in said


def test_a_bracket_that_will_stay_open_is_announced_with_its_cause(drafted):
    said = drafted(lambda samples: np.inf, seconds_a_neuron=1e-8, samples=100)[2]
    assert "may stay open. The likely cause: rows 5 and 10 are close" in said


def test_a_subset_of_one_class_gets_a_question(drafted):
    assert "has the same label" in drafted(lambda samples: 20, samples=1)[2]
