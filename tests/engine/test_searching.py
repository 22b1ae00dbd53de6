import numpy as np
import pytest

import sweep
from sweep.engine import searching
from sweep.engine.clusters import ClusterChoice
from sweep.engine.events import Brackets, Progress
from sweep.engine.grid_runs import GridRuns
from tests.engine.studies import assert_same_runs, count, study

SPEC = study(width={"start": 2, "stop": 256, "count": 10}, eta=[0.5], epsilon=[0.3], seeds=300)


@pytest.fixture(scope="module")
def searched(client):
    events = []
    return sweep.search(SPEC, client=client, progress=events.append, factor=2).load(), events


def test_a_search_closes_the_bracket_with_few_runs(searched):
    cube, events = searched
    answer = sweep.smallest_width(cube).squeeze()
    assert cube.adaptive
    assert 2 < answer.lower <= answer.upper <= 2 * answer.lower
    assert count(cube) > 0.7 * cube.verdict.size
    shown = [event.brackets[0] for event in events if isinstance(event, Brackets)]
    assert not shown[0].closed
    assert shown[-1] == ("ball", 0.5, 0.3, answer.lower, answer.upper, True)
    np.testing.assert_array_equal(cube.event_a1.notnull().squeeze(), (cube.verdict > 0).squeeze())


def test_a_search_resumes_as_if_it_had_not_stopped(searched, client, tmp_path, monkeypatch):
    def stop_midway(event):
        if isinstance(event, Progress) and event.done > 30:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep.search(SPEC, tmp_path / "s", client, progress=stop_midway, factor=2)
    assert count(searched[0]) < count(sweep.open_cube(tmp_path / "s")) < searched[0].verdict.size
    assert_same_runs(sweep.search(SPEC, tmp_path / "s", client, factor=2), searched[0])
    monkeypatch.delattr(ClusterChoice, "connect")
    assert_same_runs(sweep.search(SPEC, tmp_path / "s", factor=2), searched[0])


def test_a_large_cluster_runs_ahead_and_stores_the_same_runs(searched, client, monkeypatch):
    monkeypatch.setattr(client, "nthreads", lambda: {"many": 60})
    record, trained = GridRuns.record, []

    def counting(work, runs, results):
        trained.extend(results.output.outcomes.get("steps", []))
        record(work, runs, results)

    monkeypatch.setattr(GridRuns, "record", counting)
    cube = sweep.search(SPEC, client=client, progress=False, factor=2)
    assert_same_runs(cube, searched[0])
    stored = cube.verdict.size - count(cube)
    assert stored < len(trained) <= searching.MOST_AHEAD * stored


def test_a_budget_is_kept(client):
    cube = sweep.search(SPEC, client=client, progress=False, budget=40)
    assert cube.verdict.size - count(cube) == 40


def test_a_search_at_another_rate(client):
    spec = SPEC | {"train": {"rates": [0.5], "max_steps": 3000}}
    events = []
    cube = sweep.search(spec, client=client, progress=events.append, factor=2, rate=0.5)
    answer = sweep.smallest_width(cube, rate=0.5).squeeze()
    assert events[-1].brackets[0][3:] == (answer.lower, answer.upper, True)


@pytest.mark.parametrize("options", [{"factor": 0.5}, {"budget": 0}, {"rate": 0.5}])
def test_a_bad_goal_writes_nothing(options, tmp_path):
    with pytest.raises(sweep.InputError, match=next(iter(options))):
        sweep.search(SPEC, tmp_path / "s", **options)
    assert not list(tmp_path.iterdir())
