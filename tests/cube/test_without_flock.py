"""One writer on a file system that has no `flock`, as some Lustre and NFS mounts."""

import errno
import os
import subprocess
import sys
from contextlib import ExitStack

import pytest

from sweep.cube.storage import lease
from sweep.cube.storage.folder import LOCK, is_staging
from sweep.cube.storage.local import LocalFolder
from sweep.errors import InputError, SweepError
from tests.cube.checks import assert_right_or_pending
from tests.cube.studies import fill, study

fcntl = pytest.importorskip("fcntl")

DIE_WITH_THE_LOCK = """
import errno, fcntl, os, socket, sys
from sweep.cube.storage.local import LocalFolder
def refuse(*arguments):
    raise OSError(errno.ENOSYS, "Function not implemented")
fcntl.flock = refuse
if sys.argv[2] == "elsewhere":
    socket.gethostname = lambda: "another"
with LocalFolder(sys.argv[1]).lock():
    os._exit(0)
"""


def refuse_flock(monkeypatch, code=errno.ENOSYS):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)


@pytest.fixture(autouse=True)
def quick_beat(monkeypatch):
    monkeypatch.setattr(lease, "BEAT_SECONDS", 0.05)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_store_begun_with_flock_goes_on_without(store, monkeypatch, code):
    fill(store, study())
    refuse_flock(monkeypatch, code)
    assert assert_right_or_pending(fill(store, study(width=[8, 16, 32]))[0]) == 30
    assert not any(map(is_staging, LocalFolder(str(store)).names()))


@pytest.mark.parametrize(("place", "lease_seconds"), [("here", 1e6), ("elsewhere", 0.5)])
def test_a_dead_writer_does_not_block(store, monkeypatch, place, lease_seconds):
    subprocess.run([sys.executable, "-c", DIE_WITH_THE_LOCK, store, place], check=True)
    refuse_flock(monkeypatch)
    monkeypatch.setattr(lease, "LEASE_SECONDS", lease_seconds)
    assert assert_right_or_pending(fill(store, study())[0]) == 20
    assert not any(map(is_staging, LocalFolder(str(store)).names()))


@pytest.mark.parametrize("second_has_flock", [False, True])
def test_a_live_writer_elsewhere_blocks_and_its_lease_is_named(
    store, monkeypatch, second_has_flock
):
    with ExitStack() as held:
        with monkeypatch.context() as patch:
            refuse_flock(patch)
            patch.setattr(lease, "this_machine", lambda: "another", raising=False)
            held.enter_context((first := LocalFolder(str(store))).lock())
        if not second_has_flock:
            refuse_flock(monkeypatch)
        (name,) = filter(is_staging, first.names())
        with pytest.raises(InputError, match=f"Another sweep is writing.*{name}"):
            fill(store, study())
        first.write({"steps/c.0": b"still the writer"})
        assert list(filter(is_staging, first.names())) == [name]


def test_a_writer_that_was_taken_for_dead_writes_nothing_more(store, monkeypatch):
    refuse_flock(monkeypatch)
    monkeypatch.setattr(lease, "LEASE_SECONDS", -1)
    with (first := LocalFolder(str(store))).lock(), (second := LocalFolder(str(store))).lock():
        second.write({"steps/c.0": b"second"})
        with pytest.raises(SweepError, match="took over"):
            first.write({"steps/c.0": b"late"})
        assert second.read(["steps/c.0"]) == [b"second"]


def test_with_flock_the_refusal_names_the_lock(store):
    with LocalFolder(str(store)).lock(), pytest.raises(InputError, match=LOCK):
        fill(store, study())
