"""`sweep.rare` on a real cluster and a real store."""

import json
import signal
import time

import numpy as np
import pytest
import xarray as xr

import sweep
from sweep.cube.variables import ESTIMATES
from sweep.engine.events import Estimates, Progress
from sweep.splitting.record import Record
from tests.engine.studies import python

NAMES = [variable.name for variable in ESTIMATES]


def study(**grid):
    """A fit is the cheapest run. Width 3 mostly fails, and width 30 about once in 300."""
    return {
        "grid": {"width": [3, 30], "eta": [0.35], "epsilon": [1e-4], "seeds": 40} | grid,
        "success": {"kind": "fit", "tolerance": 1e-5, "steps": 600},
        "datasets": {"ball": {"kind": "sphere", "samples": 4, "dim": 4}},
    }


def estimates(store):
    return sweep.open_cube(store)[NAMES].load()


@pytest.fixture(scope="module")
def finished(client, tmp_path_factory):
    store, events = tmp_path_factory.mktemp("rare") / "study.zarr", []
    return store, sweep.rare(study(), store, client, progress=events.append), events


def test_common_failures_are_counted_and_rare_ones_split(finished):
    store, found, _ = finished
    assert found.estimate.dims == ("dataset", "width", "eta")
    assert found.method.values.ravel().tolist() == ["seeds", "splitting"]
    assert found.status.values.ravel().tolist() == ["plain", "settled"]
    assert (found.upper <= 4 * found.lower).all()
    plain = sweep.failure_probability(sweep.open_cube(store))
    assert found.estimate[0, 0, 0] == plain.estimate[0, 0, 0]
    assert found.runs[0, 0, 0] == 40 < 1000 < found.runs[0, 1, 0]
    assert 1e-4 < found.estimate[0, 1, 0] < 0.03


def test_progress_counts_seeds_and_then_repeats(finished):
    events = finished[2]
    last = {event.unit: event for event in events if isinstance(event, Progress)}
    assert last["run"].done == 80
    assert last["repeat"].done == last["repeat"].total >= 13
    assert [event for event in events if isinstance(event, Estimates)][-1].cells[0].width == 30


def test_plain_xarray_reads_the_estimates(finished):
    store, found, _ = finished
    plain = xr.open_zarr(store)
    for name in ("estimate", "lower", "upper", "runs"):
        np.testing.assert_array_equal(plain[f"rare_{name}"], found[name])


def test_a_finished_study_needs_no_cluster(finished):
    store, found, _ = finished
    xr.testing.assert_identical(sweep.rare(study(), store, workers=1, progress=pytest.fail), found)


def test_a_kept_start_replays_as_a_failure(finished):
    store = finished[0]
    first, second = (sweep.replay(store, width=30, rare=number) for number in (0, 1))
    assert first.confirmed and second.confirmed
    assert first.run.stop_reason == sweep.StopReason.NOT_FITTED
    assert not np.array_equal(first.run.weights.output, second.run.weights.output)
    for labels, cause in [
        ({"width": 3, "rare": 0}, "no failing start"),
        ({"width": 30, "rare": 5}, "0 to 4"),
        ({"width": 30, "rare": 0, "seed": 0}, "not both"),
        ({"rare": 0}, "which width"),
    ]:
        with pytest.raises(sweep.InputError, match=cause):
            sweep.replay(store, **labels)


def test_a_killed_study_continues_to_the_same_result_on_other_workers(finished, client, tmp_path):
    store = tmp_path / "study.zarr"
    code = (  # Each result is stored at once, and the driver is slow to ask for the next.
        "import time, sweep, sweep.cube.writing.buffer as buffer; buffer.FLUSH_SECONDS = 0;"
        f"sweep.rare({study()!r}, {str(store)!r}, workers=1, progress=lambda _: time.sleep(0.1))"
    )
    with python("-c", code) as driver:
        while not _repeats(store):
            assert driver.poll() is None, driver.stderr.read()
            time.sleep(0.1)
        driver.send_signal(signal.SIGKILL)
    kept, events = len(_repeats(store)), []
    sweep.rare(study(), store, client, progress=events.append)
    xr.testing.assert_equal(estimates(store), estimates(finished[0]))
    made = max((event.done for event in events if isinstance(event, Progress)), default=0)
    assert kept + made == len(_repeats(store))


def _repeats(store):
    try:
        text = estimates(store).rare_record.values[0, 1, 0]
    except sweep.InputError:
        return {}
    return Record.from_json(text).repeats if text else {}


def test_a_budget_is_kept_and_raising_it_continues(finished, client, tmp_path, caplog):
    store = tmp_path / "study.zarr"
    assert sweep.rare(study(), store, client, progress=False, budget=30).runs.sum() <= 30
    assert "wider than was asked" in caplog.text
    found = sweep.rare(study(), store, client, progress=False, budget=10**6)
    xr.testing.assert_identical(found, finished[1])


def test_estimates_survive_growth_and_merging(finished, client, tmp_path):
    merged = tmp_path / "merged.zarr"
    sweep.run(study(width=[2, 10], seeds=1), tmp_path / "other.zarr", client, progress=False)
    sweep.merge([tmp_path / "other.zarr", finished[0]], merged)
    sweep.run(study(width=[5], eta=[0.1], seeds=1), merged, client, progress=False)
    grown = estimates(merged)
    xr.testing.assert_equal(grown.sel(width=[3, 30], eta=[0.35]), estimates(finished[0]))
    assert np.count_nonzero(grown.rare_status) == 2


def test_an_error_ends_its_cell_and_the_next_call_retries(finished, client, tmp_path, caplog):
    def swap():
        from sweep.engine import rare_batch

        def broken(*arguments):
            raise ArithmeticError("scripted")

        kept = getattr(rare_batch, "kept", None)
        rare_batch.kept, rare_batch.run_repeat = (
            (None, kept) if kept else (rare_batch.run_repeat, broken)
        )

    store = tmp_path / "study.zarr"
    client.run(swap)
    try:
        found = sweep.rare(study(), store, client, progress=False)
    finally:
        client.run(swap)
    assert found.status.values.ravel().tolist() == ["plain", "error"]
    assert "ArithmeticError: scripted" in caplog.text
    xr.testing.assert_identical(sweep.rare(study(), store, client, progress=False), finished[1])


def test_another_rate_is_refused(client, tmp_path):
    spec = study(width=[2], seeds=1) | {"train": {"rates": [1, 2], "max_steps": 20}}
    del spec["success"]
    sweep.rare(spec, tmp_path / "study.zarr", client, progress=False, rate=2, factor=100)
    assert json.loads(estimates(tmp_path / "study.zarr").rare_record.item())["rate"] == 2
    with pytest.raises(sweep.InputError, match="estimates at rate 2"):
        sweep.rare(spec, tmp_path / "study.zarr", client, progress=False)


@pytest.mark.parametrize(
    ("grid", "options", "cause"),
    [
        ({}, {"factor": 1}, "factor"),
        ({}, {"budget": 0}, "budget"),
        ({}, {"rate": 3}, "rates"),
        ({"epsilon": [1e-30]}, {}, "1e-15"),
        ({"width": [10**6]}, {}, "GiB"),
    ],
)
def test_bad_input_is_refused_before_a_store_is_made(tmp_path, grid, options, cause):
    with pytest.raises(sweep.InputError, match=cause):
        sweep.rare(study(**grid), tmp_path / "study.zarr", **options)
    assert not any(tmp_path.iterdir())


def test_redrawn_data_are_refused():
    spec = study()
    spec["datasets"]["ball"]["redraw"] = True
    with pytest.raises(sweep.InputError, match="`redraw`"):
        sweep.rare(spec)
