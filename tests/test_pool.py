import itertools
import threading

from grncore import InputError
from pages.ui import pool as pools
from pages.ui.pool import Pool


def fails():
    yield 1
    raise InputError("Bad input.")


def test_an_endless_job_starves_nobody_and_an_error_stays_with_its_job():
    present = {"a", "b"}
    pool = Pool(present.__contains__, workers=1)
    endless = pool.watch("endless", itertools.count, "a")
    broken, small = pool.watch("broken", fails, "b"), pool.watch("small", lambda: iter([1, 2]), "b")
    assert small.ended.wait(30) and broken.ended.wait(30)
    assert (small.latest, small.error, broken.error) == (2, "", "Bad input.") and not endless.ended.is_set()
    present.clear()


def test_newcomers_go_first_but_not_for_ever():
    pool = Pool(lambda name: True, workers=0)
    old, new = pool.watch("old", itertools.count, "a"), pool.watch("new", itertools.count, "b")
    old.served, old.born = 1.5, new.born - 5
    assert pool._next() is new
    old.born = new.born - 60
    assert pool._next() is old


def test_a_pause_earns_no_seniority():
    pool = Pool(lambda name: True, workers=0)
    paused, new = pool.watch("paused", itertools.count, "a"), pool.watch("new", itertools.count, "b")
    pool.leave(paused, "a")
    paused.served, paused.born, paused.touched = 1.5, new.born - 65, new.born - 60
    assert pool.watch("paused", itertools.count, "a") is paused and pool._next() is new


def test_identical_work_is_shared_and_stops_with_its_last_watcher():
    present, gone = {"a", "b"}, threading.Event()
    pool = Pool(lambda name: name in present or gone.set(), workers=1)
    job = pool.watch("same", itertools.count, "a")
    assert pool.watch("same", itertools.count, "b") is job
    pool.leave(job, "a")
    assert pool.running() == 1
    present.clear()
    assert gone.wait(30) and pool.running() == 0


def test_finished_jobs_are_bounded():
    pool = Pool(lambda name: True, workers=1)
    for key in range(3 * pools._KEPT_JOBS):
        job = pool.watch(key, lambda: iter([1]), "a")
        job.ended.wait(30)
        pool.leave(job, "a")
    assert len(pool.jobs) <= pools._KEPT_JOBS + 2
