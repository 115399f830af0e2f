"""Everything that a notebook yields, as a stream of ever more complete snapshots."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from grncore.notebook.advice import Advice, next_perturbations
from grncore.notebook.evidence import HowLongIsAStep
from grncore.notebook.inference import Findings, confidence_history, inferring
from grncore.notebook.plans import Design, Plans, planning
from grncore.notebook.record import Notebook
from grncore.problem import Problem
from grncore.progress import reporting


@dataclass(frozen=True)
class Analysis:
    findings: Findings | None = None
    plans: Plans | None = None
    advice: tuple[Advice, ...] = ()
    history: tuple[tuple[int, float], ...] = ()
    question: HowLongIsAStep | None = None
    doing: str = "Weighing the candidate wirings"
    progress: float = 0.0


def analysing(problem: Problem, notebook: Notebook, design: Design, seed: int) -> Iterator[Analysis]:
    now, work = Analysis(), inferring(problem, notebook, seed)
    try:
        while not isinstance(findings := next(work), Findings):
            yield replace(now, progress=0.5 * findings)
    except HowLongIsAStep as question:
        yield Analysis(question=question)
        return
    now = Analysis(findings, doing="Planning experiments")
    plans = yield from reporting(planning(findings, design, seed), lambda done: replace(now, progress=0.5 + 0.2 * done))
    advice = tuple(next_perturbations(findings, seed=seed)) if problem.actions else ()
    now = Analysis(findings, plans, advice, doing="Trying a step half and twice as long", progress=0.7)
    for part in work:
        now = replace(now, findings=part) if isinstance(part, Findings) else now
        yield now
    for history in confidence_history(findings, seed):
        done = history[-1][0] / max(len(notebook.readings), 1) if history else 0
        yield replace(now, history=history, doing="Going back over the readings", progress=0.8 + 0.2 * done)
