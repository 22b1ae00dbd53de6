import math
import threading

from sweep.engine.batch import SharedProcess
from sweep.engine.blame import KILLS_WORKER, OUTLASTS_JOB, Deaths, Steps


def test_only_deaths_at_one_point_make_an_error():
    deaths = Deaths()
    for step in [10, 500, 90, 90, 90, 90, 700, 20, 20] * 20:
        deaths.note_unexplained(Steps(step - 5, step + 5))
        assert deaths.error is None
    for step in (22, 19):
        deaths.note_unexplained(Steps(step - 5, step + 5))
        assert deaths.suspect
        assert deaths.error is None
    deaths.note_unexplained(Steps(15, 25))
    assert deaths.error == KILLS_WORKER


def test_only_a_run_that_has_had_most_of_a_job_is_too_long():
    deaths = Deaths()
    for _ in range(100):
        deaths.note_time(1800, time_limit=3600)
        deaths.note_time(1e6, time_limit=math.inf)
    assert deaths.error is None
    for _ in range(3):
        deaths.note_time(3550, time_limit=3600)
    assert deaths.error == OUTLASTS_JOB


def test_a_suspect_shares_its_worker_with_nothing():
    process, inside, company = SharedProcess(), [], {True: set(), False: set()}

    def work(alone):
        for _ in range(30):
            with process.share(alone):
                inside.append(alone)
                threading.Event().wait(0.001)
                company[alone].add(tuple(inside))
                inside.remove(alone)

    threads = [threading.Thread(target=work, args=[n < 2]) for n in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert company[True] == {(True,)}
    assert not any(map(any, company[False]))
    assert max(map(len, company[False])) > 1
