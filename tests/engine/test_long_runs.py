"""Runs that outlast their workers, their driver, or the user's patience."""

import os
import random
import signal
import time

import psutil
import pytest

import sweep
from sweep.core.deciding.verdict import Verdict
from sweep.engine import dispatch
from tests.engine.studies import assert_same_runs, count, python, study

pytestmark = pytest.mark.usefixtures("dataset_task")

ONE_RUN = study(width=[32], eta=[0.5], seeds=1)
#: Real runs, of hours.
ENDLESS = study(width=[32], eta=[1e-12], seeds=4) | {"train": {"max_steps": 10**12}}


class Stopper:
    """A listener that sends a signal to a worker of this call, when `is_time` says so."""

    def __init__(self, is_time, numbers):
        self._is_time, self._numbers = is_time, numbers
        self._others = set(psutil.Process().children())
        self._random = random.Random(0)
        self.stopped = []

    def __call__(self, progress):
        workers = set(psutil.Process().children()) - self._others - set(self.stopped)
        if workers and self._is_time(progress):
            self.stopped.append(self._random.choice(sorted(workers, key=lambda each: each.pid)))
            os.kill(self.stopped[-1].pid, self._random.choice(self._numbers))


@pytest.mark.slow
def test_a_run_whose_workers_are_told_to_stop_is_never_blamed(script_faults, undisturbed):
    """Each worker is stopped at the same point, which would convict a run if they just vanished."""

    def soon_after_each_start(progress):
        if not progress.long_runs:
            waiting.clear()
        elif not waiting and len(stopper.stopped) < 6:
            waiting.append(True)
            return True
        return False

    waiting, stopper = [], Stopper(soon_after_each_start, [signal.SIGTERM])
    script_faults(run_seconds=3)
    cube = sweep.run(ONE_RUN, workers=1, progress=stopper)
    assert len(stopper.stopped) == 6
    assert_same_runs(cube.verdict, undisturbed.verdict.sel(width=[32], eta=[0.5], seed=[0]))


@pytest.mark.slow
def test_workers_stopped_at_random_leave_the_undisturbed_cube(script_faults, undisturbed):
    def every_few_seconds(progress):
        if progress.long_runs and time.monotonic() > due[0] and len(stopper.stopped) < 6:
            due[0] = time.monotonic() + 2
            return True
        return False

    due, stopper = [0], Stopper(every_few_seconds, [signal.SIGTERM, signal.SIGKILL])
    script_faults(run_seconds=2)
    cube = sweep.run(study(seeds=3), workers=3, progress=stopper)
    assert len(stopper.stopped) >= 2
    assert_same_runs(cube, undisturbed.sel(seed=[0, 1, 2]))


@pytest.mark.slow
def test_interrupted_runs_go_on_side_by_side(script_faults):
    def stop_all_once(progress):
        running = progress.long_runs.runs if progress.long_runs else 0
        if running == 2 and history == []:
            history.append("stopped")
            for worker in set(psutil.Process().children()) - others:
                worker.kill()
        elif (running, history[-1:]) in [(0, ["stopped"]), (2, ["idle"])]:
            history.append("side by side" if running else "idle")
        if "side by side" in history:
            raise KeyboardInterrupt

    history, others = [], set(psutil.Process().children())
    script_faults(run_seconds=20)
    with pytest.raises(KeyboardInterrupt):
        sweep.run(study(width=[4], seeds=1), workers=2, progress=stop_all_once)


@pytest.mark.slow
def test_a_run_that_kills_its_worker_midway_ends_in_error(script_faults):
    script_faults(run_seconds=1, dies_at=70)
    cube = sweep.run(ONE_RUN, workers=1, progress=False)
    assert count(cube, Verdict.ERROR) == 1
    assert "at the same point" in cube.error.item()


def test_workers_that_die_before_any_run_gets_going_end_the_study(script_faults, monkeypatch):
    monkeypatch.setattr(dispatch, "MOST_FRUITLESS_DEATHS", -1)
    script_faults(kills_at_setup=True)
    with pytest.raises(sweep.SweepError, match="2 workers in a row died before any run"):
        sweep.run(study(), workers=1, progress=False)


def test_long_runs_are_shown_advancing_with_a_time_left(script_faults, undisturbed):
    script_faults(run_seconds=3)
    events = []
    sweep.run(ONE_RUN, workers=1, progress=events.append)
    shown = [event for event in events if event.long_runs and event.seconds_left]
    shares = [event.long_runs.share_done for event in shown]
    assert shares == sorted(shares)
    assert shares[0] < shares[-1]
    assert shown[-1].seconds_left < shown[0].seconds_left
    assert not any(event.compiling for event in events)


def test_compiling_is_shown_while_it_lasts(tmp_path):
    def stop_once_shown(progress):
        if progress.compiling:
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
        sweep.run(ONE_RUN, workers=1, progress=stop_once_shown)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_study_frees_its_workers(number, real, undisturbed):
    real.worker()
    code = (
        "import sweep\n"
        "show = lambda now: now.long_runs and now.long_runs.runs == 2 and print(flush=True)\n"
        f"sweep.run({ENDLESS}, scheduler={real.address!r}, progress=show)"
    )
    with python("-c", code, env=real.environment) as driver:
        assert driver.stdout.readline()
        driver.send_signal(number)
        driver.communicate(timeout=60)
    assert_same_runs(sweep.run(study(), scheduler=real.address, progress=False), undisturbed)
