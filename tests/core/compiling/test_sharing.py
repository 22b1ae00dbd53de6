import threading

import pytest

from sweep.core.compiling.sharing import share_out


def test_two_workers_each_take_a_part_and_wait_for_the_other(tmp_path):
    both_busy, log = threading.Barrier(2, timeout=30), []

    def work():
        def part(name):
            both_busy.wait()
            if name == "long":
                threading.Event().wait(0.2)
            log.append(name)

        done = []
        parts = [lambda name=name: done or done.append(part(name)) for name in ("long", "short")]
        share_out(parts, tmp_path)
        log.append("ready")

    workers = [threading.Thread(target=work) for _ in range(2)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    assert log == ["short", "long", "ready", "ready"]


def test_a_part_that_fails_keeps_no_lock(tmp_path):
    with pytest.raises(ZeroDivisionError):
        share_out([lambda: 1 / 0], tmp_path)
    called = []
    share_out([lambda: called.append(1)], tmp_path)
    assert called == [1]


def test_without_a_folder_for_locks_nothing_is_compiled_ahead(tmp_path):
    (tmp_path / "file").touch()
    called = []
    for folder in (None, tmp_path / "file" / "below"):
        share_out([lambda: called.append(1)], folder)
    assert not called
