"""A bounded pool that runs generators a slice at a time, fairly, and only while someone is watching."""

import logging
import os
import threading
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from typing import Any

from grncore.errors import InputError

_SLICE_SECONDS = 0.03
_SENIORITY = 0.03  # Seconds of work forgiven for each second of age, or a stream of newcomers would starve a job.
_KEPT_JOBS = 40  # Of those that nobody watches,
_KEPT_SECONDS = 120.0  # and for how long an unfinished one can be continued.


@dataclass(eq=False)
class Job:
    work: Iterator[Any] | None  # None once it has ended.
    latest: Any = None
    error: str = ""
    served: float = 0.0  # Seconds of work so far.
    busy: bool = False
    watchers: set[str] = field(default_factory=set)
    born: float = field(default_factory=time.monotonic)
    touched: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)


class Pool:
    """A job's key holds all its input, so sessions that share a job learn nothing from each other."""

    def __init__(self, is_present: Callable[[str], bool], workers: int = min(os.cpu_count() or 1, 2)) -> None:
        self.is_present = is_present
        self.jobs: dict[Hashable, Job] = {}
        self.changed = threading.Condition()
        for _ in range(workers):
            threading.Thread(target=self._serve, daemon=True).start()

    def watch(self, key: Hashable, start: Callable[[], Iterator[Any]], watcher: str) -> Job:
        with self.changed:
            job = self.jobs[key] = self.jobs.pop(key) if key in self.jobs else Job(start())
            now = time.monotonic()
            if not job.watchers:
                job.born += now - job.touched  # A pause is not a wait.
            job.watchers.add(watcher)
            job.touched = now
            self.changed.notify_all()
        return job

    def leave(self, job: Job, watcher: str) -> None:
        with self.changed:
            job.watchers.discard(watcher)
            job.touched = time.monotonic()

    def running(self) -> int:
        with self.changed:
            return sum(bool(job.work and job.watchers) for job in self.jobs.values())

    def _next(self) -> Job | None:
        """The job that has had least so far: small jobs finish at once, however large the others are."""
        for job in self.jobs.values():
            job.watchers = set(filter(self.is_present, job.watchers))
        idle = [(key, job) for key, job in self.jobs.items() if not job.watchers and not job.busy]
        paused = [key for key, job in idle if job.work]  # These hold their working memory.
        stale = [key for key in paused if time.monotonic() - self.jobs[key].touched > _KEPT_SECONDS]
        for key in {*stale, *paused[: -_KEPT_JOBS // 4], *(key for key, _ in idle[:-_KEPT_JOBS])}:
            del self.jobs[key]
        ready = [job for job in self.jobs.values() if job.work and job.watchers and not job.busy]
        return min(ready, key=lambda job: job.served + _SENIORITY * job.born, default=None)

    def _serve(self) -> None:
        while True:
            with self.changed:
                while (job := self._next()) is None:
                    self.changed.wait(10)
                job.busy = True
            _advance(job)
            job.busy = False


def _advance(job: Job) -> None:
    began = time.perf_counter()
    try:
        for snapshot in job.work or ():
            job.latest = snapshot
            if time.perf_counter() - began > _SLICE_SECONDS:
                job.served += min(time.perf_counter() - began, 1.0)  # Compiling is not held against it.
                return
    except InputError as error:
        job.error = str(error)
    except Exception:  # One job's failure must not stop the thread that serves everyone.
        logging.getLogger(__name__).exception("A job failed")
        job.error = "This computation failed unexpectedly. Your work is unchanged; the server's log has the details."
    job.work = None
    job.ended.set()
