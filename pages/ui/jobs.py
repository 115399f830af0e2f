"""Long work as a page sees it: the latest snapshot, redrawn live, with Stop and Continue."""

import random
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import streamlit as st
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx

from grncore.jit import is_compiling
from pages.ui import state
from pages.ui.pool import Job, Pool
from pages.ui.text import safe

SERVER = "server"  # A watcher that is always there.
COMPILING = "Compiling for this computer. This happens once, and can take a minute…"
_REDRAW_SECONDS = 0.35
_GRACE_SECONDS = 0.12  # Work that ends this soon is simply waited for.

pool = Pool(lambda name: name == SERVER or not runtime.exists() or runtime.get_instance().is_active_session(name))


@dataclass
class Watch:
    key: Hashable
    job: Job
    stopped: bool = False
    was_running: bool = False  # When the page last asked. If that has changed, the page is out of date.
    frozen: Any = None  # What was on screen at Stop. Others may keep a shared job going.

    @property
    def latest(self) -> Any:
        return self.frozen if self.stopped else self.job.latest

    @property
    def running(self) -> bool:
        return not self.stopped and not self.job.ended.is_set()

    @property
    def finished(self) -> bool:
        return not self.stopped and self.job.ended.is_set() and not self.job.error

    def stop(self) -> None:
        self.stopped, self.frozen = True, self.job.latest

    def resume(self) -> None:
        self.stopped = False


def current(slot: str) -> Watch | None:
    return st.session_state.get(f"watch {slot}")


def watch(slot: str, work: Callable[..., Iterator[Any]], *arguments: Hashable) -> Watch:
    """Follow `work(*arguments)`. A session has one job a slot, so a change drops the outdated one."""
    context, key, old = get_script_run_ctx(), (work, *arguments), current(slot)
    watcher = context.session_id if context else SERVER
    if old and (old.key != key or old.stopped):
        pool.leave(old.job, watcher)
    if old and old.key == key and not old.running:
        old.was_running = False
        return old
    new = st.session_state[f"watch {slot}"] = Watch(key, pool.watch(key, lambda: work(*arguments), watcher))
    if not old or old.job is not new.job:
        new.job.ended.wait(_GRACE_SECONDS)
    new.was_running = new.running
    return new


def start(work: Callable[..., Iterator[Any]], *arguments: Hashable) -> None:
    """Begin work that sessions will ask for, and keep it."""
    pool.watch((work, *arguments), lambda: work(*arguments), SERVER)


def _to_the_end(function: Callable[..., Any], *arguments: Hashable) -> Iterator[Any]:
    """A function, or work that yields its progress, as a job whose last snapshot is its result."""
    outcome = function(*arguments)
    yield (yield from outcome) if isinstance(outcome, Generator) else outcome


def live(watch: Watch, draw: Callable[[Any], None]) -> None:
    """Draw the latest snapshot, and again while work goes on; less often on a busy server."""
    was_running = watch.was_running
    pause = _REDRAW_SECONDS * min(max(pool.running(), len(watch.job.watchers) / 2, 1), 12)
    pause *= random.uniform(0.7, 1.3)  # Or a class that clicks together would go on redrawing together.

    @st.fragment(run_every=pause if was_running else None)
    def redraw() -> None:
        # A full rerun starts or ends the timer, and follows a change that was made from inside this part.
        if drawn and (was_running != watch.running or state.workspace().revision != drawn[0]):
            st.rerun()
        drawn[:] = [state.workspace().revision]
        if watch.job.error:
            st.error(safe(watch.job.error))
        else:
            draw(watch.latest)

    drawn: list[int] = []
    redraw()


def status(watch: Watch, name: str, progress: float, doing: str, done: str = "") -> None:
    """One row: a progress bar with Stop or Continue, or what was done."""
    if watch.finished and not done:
        return
    with st.container(horizontal=True, vertical_alignment="center", height=56, border=False):
        if watch.finished:
            st.caption(done)
            return
        if watch.stopped:
            doing = "Stopped. What is shown is incomplete."
        elif is_compiling():
            doing = COMPILING
        elif (others := pool.running() - 1) > 1:
            doing = f"{doing if watch.latest else 'Waiting for a turn'} (sharing this server with {others} other jobs)"
        st.progress(min(float(progress), 1.0), doing)
        if watch.stopped:
            st.button("Continue", key=f"continue {name}", on_click=watch.resume, icon=":material/play_arrow:")
        else:
            st.button("Stop", key=f"stop {name}", on_click=watch.stop, icon=":material/stop:")


def result(slot: str, function: Callable[..., Any], *arguments: Hashable) -> Any:
    """`function(*arguments)` once it is done. Until then None, with progress shown; the page then reruns."""
    job = watch(slot, _to_the_end, function, *arguments)
    if job.finished:
        return job.latest
    live(job, lambda progress: status(job, slot, progress if isinstance(progress, float) else 0, "Working"))
    return None


def brief_wait() -> AbstractContextManager[None]:
    """For kernels that answer at once, except the first time."""
    return st.spinner("Working. The first use on a computer also compiles, which can take half a minute.")
