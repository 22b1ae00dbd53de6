import logging

import pytest

import sweep
from sweep.engine.cautions import cautions
from sweep.engine.loading import load_with_data
from sweep.spec import builtin_spec
from tests.benchmarks.real_data import real_table
from tests.engine.studies import study

ALL_WINES = study(width=[256, 1024], eta=[0.3]) | {"datasets": {"wine": real_table("wine")}}


def said(spec, **train):
    return " ".join(cautions(load_with_data(spec | {"train": train})))


def test_an_ordinary_study_gets_none():
    assert not cautions(load_with_data(builtin_spec()))
    assert not said(ALL_WINES, method="leap")
    assert not said(study(eta=[1e-7]), method="leap")


def test_leaping_is_advised_where_it_pays_and_can_be_used():
    assert "times cheaper on dataset 'wine'" in said(ALL_WINES)
    near_the_limit = ALL_WINES | {"grid": ALL_WINES["grid"] | {"eta": [0.95]}}
    assert not said(near_the_limit, eta_unit="stability")


@pytest.mark.parametrize(
    ("eta", "train", "remedy"),
    [
        (1e-7, {}, 'Set method = "leap"'),
        (1e-7, {"method": "leap", "max_steps": 10**6}, "Remove `max_steps`"),
        (1e-20, {"method": "leap"}, "Use a larger η"),
    ],
)
def test_too_small_a_step_gets_its_remedy(eta, train, remedy):
    assert f"would end undecided. {remedy}" in said(study(eta=[eta]), **train)


def test_a_run_warns_before_its_first_result(client, caplog):
    def check(event):
        assert "too small for max_steps = 6,000" in caplog.text

    with caplog.at_level(logging.WARNING, "sweep"):
        sweep.run(study(eta=[1e-7], seeds=1), client=client, progress=check)
    assert "too small" in sweep.plan(study(eta=[1e-7], seeds=1)).notes[0]
