import json
import logging
import os
import shlex
import socket
import time
from contextlib import ExitStack
from subprocess import DEVNULL

import dask
import psutil
import pytest
from distributed import Client, Security

import sweep
from sweep.engine import jobs
from sweep.spec.cluster import Cluster
from tests.engine.studies import ROOT, assert_same_runs, count, faulty, python, study

LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]


class RealCluster(ExitStack):
    """`dask scheduler` and `dask worker`, under TLS that only Dask's configuration knows of."""

    def __init__(self, folder, *options):
        super().__init__()
        self.file = folder / "scheduler.json"
        keys = Security.temporary()
        (folder / "cert").write_text(keys.tls_ca_file)
        (folder / "key").write_text(keys.tls_client_key)
        pair = {"cert": str(folder / "cert"), "key": str(folder / "key")}
        tls = {"ca-file": pair["cert"], "scheduler": pair, "worker": pair, "client": pair}
        (folder / "dask.json").write_text(json.dumps({"distributed": {"comm": {"tls": tls}}}))
        self.enter_context(
            dask.config.set({f"distributed.comm.tls.{k}": v for k, v in tls.items()})
        )
        self._env = {"DASK_CONFIG": str(folder / "dask.json"), "TMPDIR": str(folder)}
        self.scheduler = self._start("scheduler", "--port", "0", *options)
        while not (self.file.exists() and self.file.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(self.file.read_text())["address"]

    def worker(self, **faults):
        return self._start(
            "worker", "--no-nanny", "--no-dashboard", "--nthreads", "2", env=faulty(**faults)
        )

    def _start(self, *command, env=None):
        process = python(
            *["-m", "dask", *command, *LOOPBACK, "--protocol", "tls"],
            *["--scheduler-file", self.file],
            env=self._env | (env or {}),
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
        self.enter_context(process)
        self.callback(process.kill)
        return process


@pytest.fixture
def real(tmp_path, request):
    with RealCluster(tmp_path, *getattr(request, "param", ["--no-dashboard"])) as cluster:
        yield cluster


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


TABLE = {"kind": "slurm", "memory": "2GB", "walltime": "01:00:00", "interface": "lo"}


@pytest.fixture
def batch_system(tmp_path, monkeypatch):
    """Submit and cancel commands that run the job script here, and a list of the jobs' ids."""
    submit = 'cp "$1" job.sh; setsid bash job.sh >>jobs.log 2>&1 & echo $! | tee -a ids'
    cancel = "kill -9 -$1"
    for name, body in zip(
        ["sbatch", "qsub", "scancel", "qdel"], [submit, submit, cancel, cancel], strict=True
    ):
        (tmp_path / name).write_text(f"#!/bin/bash\n{body}\n")
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return lambda: [int(job) for job in (tmp_path / "ids").read_text().split()]


def test_a_job_that_ends_is_submitted_again(batch_system, undisturbed, monkeypatch, tmp_path):
    monkeypatch.setattr(jobs, "LOST_SECONDS", 1)
    hang = " ".join(f"{k}={shlex.quote(v)}" for k, v in faulty(hangs=(32, 11)).items())
    prologue = [f"mkdir first && export PYTHONPATH={shlex.quote(str(ROOT))} {hang}"]
    ended = []

    def end_first_job(progress):
        if progress.done and not ended:
            os.killpg(batch_system()[0], 9)
            ended.append(True)

    spec = study() | {"cluster": TABLE | {"prologue": prologue}}
    assert_same_runs(sweep.run(spec, progress=end_first_job), undisturbed)
    assert len(batch_system()) == 2
    assert not list((tmp_path / jobs.FOLDER).glob("key*"))


def test_a_refused_job_gives_the_batch_systems_reason(batch_system, tmp_path):
    (tmp_path / "sbatch").write_text("#!/bin/sh\necho 'invalid partition' >&2; exit 1\n")
    with pytest.raises(sweep.SweepError, match="A job was refused: invalid partition"):
        sweep.run(study() | {"cluster": TABLE}, progress=False)


@pytest.mark.parametrize(
    ("kind", "submit", "cancel", "lines"),
    [
        (
            "slurm",
            "sbatch",
            "scancel",
            ["#SBATCH -p long", "#SBATCH -t 01:00:00", "#SBATCH --qos=high"],
        ),
        ("pbs", "qsub", "qdel", ["#PBS -q long", "#PBS -l walltime=01:00:00", "#PBS --qos=high"]),
    ],
)
def test_the_job_script(kind, submit, cancel, lines, batch_system, tmp_path):
    keys = {"queue": "long", "directives": ["--qos=high"], "prologue": ["module load python"]}
    (tmp_path / submit).write_text('#!/bin/sh\ncp "$1" job.sh; echo 1\n')
    (tmp_path / cancel).write_text("#!/bin/sh\n")
    with jobs.job_workers(Cluster(**TABLE | keys | {"kind": kind, "cores": 8})):
        script = (tmp_path / "job.sh").read_text()
        [key] = (tmp_path / jobs.FOLDER).iterdir()
        assert key.stat().st_mode & 0o077 == 0
    assert {*lines, "module load python"} <= set(script.splitlines())
    for part in ["tls://127.0.0.1:", "--tls-key", "--nthreads 1", "--nworkers 8", "--no-dashboard"]:
        assert part in script


@pytest.mark.parametrize(
    "keys",
    [
        {"queue": "long; echo"},
        {"account": "a\nb"},
        {"account": "a\n"},
        {"interface": "$(x)"},
        {"directives": ["--qos=a\necho"]},
        {"walltime": "90"},
        {"memory": "16"},
    ],
)
def test_text_that_would_change_a_job_script_is_refused(keys):
    with pytest.raises(sweep.InputError, match=f"cluster.{next(iter(keys))}"):
        sweep.load_spec(study() | {"cluster": TABLE | keys})
