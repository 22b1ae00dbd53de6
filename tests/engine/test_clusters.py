import copy
import logging
import os
import socket
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

import dask
import psutil
import pytest
from distributed import Client, Security, SpecCluster

import sweep
from sweep.engine import dispatch
from sweep.engine.clusters import ClusterChoice
from tests.engine.studies import assert_same_runs, count, study

pytestmark = pytest.mark.usefixtures("dataset_task")


@pytest.mark.parametrize("real", [["--dashboard"]], indirect=True)
def test_workers_come_and_go_on_a_real_scheduler(real, undisturbed, caplog):
    workers = []

    def churn(progress):
        if not workers:
            workers.append(real.worker(hangs=(32, 11)))
        elif len(workers) == 1 and progress.done:
            workers[0].kill()
            workers.append(real.worker())

    with caplog.at_level(logging.INFO, "sweep"):
        assert_same_runs(sweep.run(study(), scheduler=real.file, progress=churn), undisturbed)
    assert "Dashboard: http://127.0.0.1:" in caplog.text
    assert_same_runs(sweep.run(study(), scheduler=real.address, progress=False), undisturbed)


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"version": "0.0.1"}, r"has sweep 0\.0\.1"), ({"other_stream": True}, "would draw other")],
)
def test_workers_that_differ_are_refused_whenever_they_join(fault, message, real, tmp_path):
    late = []

    def join(progress):
        late[:] = late or [real.worker(**fault)]

    with pytest.raises(sweep.SweepError, match=f"A worker {message}"):
        sweep.run(study(), tmp_path / "s", scheduler=real.file, progress=join)
    with pytest.raises(sweep.SweepError, match=f"The worker at tls://.* {message}"):
        sweep.run(study(), tmp_path / "s", scheduler=real.file, progress=False)
    assert count(sweep.open_cube(tmp_path / "s")) == 48


def test_a_lost_scheduler_is_one_line(real):
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "2s"}),
        pytest.raises(sweep.SweepError, match="scheduler was lost"),
    ):
        sweep.run(study(), scheduler=real.file, progress=lambda event: real.scheduler.kill())


def test_no_link_is_shown_where_there_is_no_dashboard(client, caplog):
    with caplog.at_level(logging.INFO, "sweep"):
        sweep.run(study(seeds=1), client=client, progress=False)
    assert "Dashboard" not in caplog.text


def test_an_address_where_nothing_listens_is_bad_input():
    with socket.socket() as reserved, dask.config.set({"distributed.comm.timeouts.connect": 0.2}):
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(sweep.InputError, match="No Dask scheduler answers"):
            sweep.run(study(), scheduler=f"tcp://127.0.0.1:{reserved.getsockname()[1]}")


def test_the_local_cluster_listens_on_loopback_under_its_own_key(client):
    addresses = [client.scheduler.address, *client.nthreads()]
    assert all(address.startswith("tls://127.0.0.1:") for address in addresses)
    for address, pid in client.run(os.getpid).items():
        sockets = psutil.Process(pid).net_connections()
        listening = [f"tls://{s.laddr.ip}:{s.laddr.port}" for s in sockets if s.status == "LISTEN"]
        assert listening == [address]
    assert not client.cluster.scheduler.services
    with pytest.raises((OSError, RuntimeError)):
        Client(addresses[0], security=Security.temporary(), timeout=1, set_as_default=False)


@pytest.mark.slow
def test_a_paused_worker_hands_back_its_batches_or_ends_the_study(
    real, undisturbed, monkeypatch, caplog
):
    monkeypatch.setattr(dispatch, "PAUSE_CHECK_SECONDS", 1)
    real.worker("--memory-limit", "40MB")
    with pytest.raises(sweep.SweepError, match=r"paused every worker.*limit is 38\.15 MiB"):
        sweep.run(study(), scheduler=real.file, progress=False)

    def pause(dask_worker):
        if dask_worker.name == "second":
            dask_worker.memory_manager.memory_limit = 1

    def pause_one_midway(progress):
        if progress.done and not paused:
            paused.append(client.run(pause))

    paused = []
    real.worker("--name", "second", delay=0.1)
    real.worker(delay=0.1)
    with Client(real.address, set_as_default=False) as client:
        client.wait_for_workers(2)
        assert_same_runs(sweep.run(study(), client=client, progress=pause_one_midway), undisturbed)
    assert "paused some workers" in caplog.text


def test_an_adaptive_cluster_is_shown_enough_work_to_grow(real):
    def wanted_workers(progress):
        targets.append(client.sync(client.scheduler.adaptive_target))
        if targets[-1] >= 4 or progress.done > 300:
            raise KeyboardInterrupt

    targets = []
    real.worker("--nthreads", "1", delay=0.05)
    with Client(real.address, set_as_default=False) as client, pytest.raises(KeyboardInterrupt):
        sweep.run(study(eta=[0.5], seeds=20_000), client=client, progress=wanted_workers)
    assert max(targets) >= 4


def test_calls_in_threads_leave_dasks_settings_and_log_as_they_were(monkeypatch):
    def state():
        handlers = logging.getLogger("distributed").handlers
        return copy.deepcopy(dask.config.config), [(h.level, h.filters[:]) for h in handlers]

    def start_slowly(self, *args, **options):
        time.sleep(0.5)
        start(self, *args, **options)

    def connect(delay):
        time.sleep(delay)
        with ClusterChoice(workers=1).connect(most_runs=1, run_bytes=0):
            time.sleep(0.7)

    before, start = state(), SpecCluster.__init__
    monkeypatch.setattr(SpecCluster, "__init__", start_slowly)
    with ThreadPoolExecutor() as threads:
        list(threads.map(connect, [0, 0.2]))
    assert state() == before


def test_local_workers_limit_every_blas_and_leave_their_input_unread(client):
    def waits_for_input():
        return any(
            "stdin" in "".join(traceback.format_stack(frame, limit=1))
            for frame in sys._current_frames().values()
            if frame is not sys._getframe()
        )

    assert set(client.run(os.getenv, "VECLIB_MAXIMUM_THREADS").values()) == {"1"}
    assert not any(client.run(waits_for_input).values())
