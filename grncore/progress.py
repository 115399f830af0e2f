"""Long work is a generator: it yields its progress, so that it can be shown and stopped, and returns its result."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from typing import Any

type Work[Outcome] = Generator[float, None, Outcome]


def reporting[Outcome, Report](
    work: Generator[Any, None, Outcome], report: Callable[[Any], Report]
) -> Generator[Report, None, Outcome]:
    """The same work, with each piece of progress turned into something else."""
    while True:
        try:
            progress = next(work)
        except StopIteration as end:
            return end.value
        yield report(progress)


def finished[Outcome](work: Generator[Any, None, Outcome]) -> Outcome:
    while True:
        try:
            next(work)
        except StopIteration as end:
            return end.value


def last[Report](snapshots: Iterable[Report]) -> Report:
    """The end of work that yields ever more complete results."""
    return deque(snapshots, maxlen=1)[0]


def constant[Report](report: Report) -> Callable[[Any], Report]:
    """For `reporting`, where a part's own progress does not matter."""
    return lambda _: report
