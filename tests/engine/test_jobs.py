"""SLURM and PBS, with commands that run the job's script on this machine."""

import datetime
import os
import shlex
import signal
import time

import dask
import pytest

import sweep
from sweep.engine import job_queue, jobs
from sweep.spec.cluster import Cluster
from tests.engine.studies import ROOT, assert_same_runs, faulty, python, study

TABLE = {"kind": "slurm", "memory": "2GB", "walltime": "01:00:00", "interface": "lo"}


def command(folder, name, body):
    (folder / name).write_text(f"#!/bin/bash\n{body}\n")
    (folder / name).chmod(0o755)


@pytest.fixture
def batch_system(tmp_path, monkeypatch):
    """Submit and cancel commands that run the job script here, and a list of the jobs' ids."""
    submit = 'cp "$1" job.sh; setsid bash job.sh >>jobs.log 2>&1 & echo $! | tee -a ids'
    cancel = "kill -9 -$1"
    for name in ("sbatch", "qsub"):
        command(tmp_path, name, submit)
    for name in ("scancel", "qdel"):
        command(tmp_path, name, cancel)
    for name in ("squeue", "qselect"):
        command(tmp_path, name, "")
    monkeypatch.setattr(job_queue, "FIRST_WAIT_SECONDS", 0)
    monkeypatch.setattr(job_queue, "QUERY_SECONDS", 0)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.chdir(tmp_path)
    return lambda: [int(job) for job in (tmp_path / "ids").read_text().split()]


def test_a_job_that_ends_is_submitted_again(batch_system, undisturbed, monkeypatch, tmp_path):
    monkeypatch.setattr(job_queue, "LOST_SECONDS", 1)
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
        [key] = (tmp_path / jobs.FOLDER).glob("key*")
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
    with pytest.raises(sweep.InputError, match=f"cluster.{next(iter(keys))}: should be [ao]"):
        sweep.load_spec(study() | {"cluster": TABLE | keys})


def script_of(folder, **keys):
    """The script that a table gives, and the address that its scheduler listens on."""
    for name in ("sbatch", "qsub"):
        command(folder, name, 'cp "$1" job.sh; echo 1')
    for name in ("scancel", "qdel"):
        command(folder, name, "")
    with jobs.job_workers(Cluster(**TABLE | keys)) as (client, _):
        return (folder / "job.sh").read_text(), client.scheduler.address


def test_jobs_that_die_before_their_workers_join_are_retried_and_reported(batch_system, caplog):
    prologue = ["echo 'no module named python' >sweep-jobs/sweep-$$.err; exit 1"]
    with pytest.raises(sweep.SweepError, match=r"3 jobs in a row.*no module named python"):
        sweep.run(study() | {"cluster": TABLE | {"prologue": prologue}}, progress=False)
    assert len(batch_system()) == 3
    assert f"Job {batch_system()[0]} ended before its workers joined" in caplog.text


@pytest.mark.parametrize(("kind", "listing"), [("slurm", "squeue"), ("pbs", "qselect")])
def test_a_job_cancelled_while_it_waits_is_replaced(kind, listing, batch_system, tmp_path):
    for name in ("sbatch", "qsub"):
        command(tmp_path, name, "echo $$.server >queue; echo $$ | tee -a ids")
    for name in ("scancel", "qdel"):
        command(tmp_path, name, "")
    command(tmp_path, listing, "cat queue")
    with jobs.job_workers(Cluster(**TABLE | {"kind": kind})) as (_, tend):
        tend(), tend()
        (tmp_path / "queue").unlink()  # The listing now fails, which says nothing about the job.
        tend(), tend()
        assert len(batch_system()) == 1
        (tmp_path / "queue").touch()
        tend(), tend()
        assert len(batch_system()) == 2


@pytest.mark.slow
def test_a_study_outlives_its_jobs_time_limit_and_a_refused_resubmission(
    batch_system, undisturbed, script_faults, tmp_path, caplog
):
    def reach_limit(progress):
        if progress.long_runs and len(batch_system()) == 1 and not (tmp_path / "refuse").exists():
            (tmp_path / "refuse").touch()
            os.killpg(batch_system()[0], signal.SIGTERM)

    script_faults(run_seconds=1.5)
    refuse_once = "[ -e refuse ] && mkdir refused 2>/dev/null && echo 'timed out' >&2 && exit 1"
    command(tmp_path, "sbatch", f"{refuse_once}\n{(tmp_path / 'sbatch').read_text()}")
    table = TABLE | {"cores": 2, "prologue": [f"export PYTHONPATH={shlex.quote(str(ROOT))}"]}
    with caplog.at_level("INFO", "sweep"):
        cube = sweep.run(study(seeds=1) | {"cluster": table}, progress=reach_limit)
    assert_same_runs(cube, undisturbed.sel(seed=[0]))
    assert "A job was refused: timed out. Another is submitted" in caplog.text
    assert "A worker died" not in caplog.text


def test_a_closed_terminal_cancels_the_jobs_and_removes_the_key(batch_system, tmp_path):
    command(tmp_path, "sbatch", "echo 7")
    command(tmp_path, "scancel", "touch cancelling; sleep 0.5; echo $1 >cancelled")
    spec = study() | {"cluster": TABLE}
    code = f"import sweep; sweep.run({spec}, progress=lambda event: print(flush=True))"
    with python("-c", code) as driver:
        driver.stdout.readline()
        while driver.poll() is None and not (tmp_path / "cancelling").exists():
            driver.send_signal(signal.SIGHUP)
            time.sleep(0.05)
        assert "Interrupted" in driver.communicate(timeout=60)[1]
    assert (tmp_path / "cancelled").read_text() == "7\n"
    assert not list((tmp_path / jobs.FOLDER).iterdir())


def test_the_sites_settings_are_kept(batch_system, tmp_path):
    site = {
        "jobqueue.slurm.python": "srun /site/python",
        "jobqueue.slurm.worker-extra-args": ["--lifetime", "55m"],
        "jobqueue.slurm.scheduler-options": {"host": "127.0.0.2", "protocol": "tcp"},
    }
    with dask.config.set(site):
        script, address = script_of(tmp_path, interface=None)
    assert address.startswith("tls://127.0.0.2:")
    assert f"srun /site/python -m distributed.cli.dask_worker {address} " in script
    assert "--lifetime 55m --no-dashboard" in script


@pytest.mark.parametrize(
    ("keys", "line"),
    [
        ({"kind": "pbs", "walltime": "2-01:30:00"}, "#PBS -l walltime=49:30:00"),
        ({"walltime": datetime.time(4)}, "#SBATCH -t 04:00:00"),
        ({"memory": "16G"}, "#SBATCH --mem=16G"),
        ({"memory": "16gb"}, "#SBATCH --mem=15G"),
        ({"memory": "0.5 GiB"}, "#SBATCH --mem=512M"),
        ({}, "export DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False"),
    ],
)
def test_values_as_users_type_them(keys, line, batch_system, tmp_path):
    assert line in script_of(tmp_path, **keys)[0].splitlines()


def test_too_little_memory_for_the_workers_is_named_before_any_job(batch_system, tmp_path):
    spec = study() | {"cluster": TABLE | {"cores": 4, "memory": "1GB"}}
    with pytest.raises(sweep.InputError, match='Set memory = "1678MB"') as refusal:
        sweep.run(spec, progress=False)
    assert not (tmp_path / "ids").exists()
    assert str(refusal.value) in sweep.plan(spec).notes
