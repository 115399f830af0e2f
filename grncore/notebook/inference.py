"""From a notebook to findings, by the most exact method that the data allow."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from grncore.candidates import Tables, candidates_of, signs_of, tables_of
from grncore.errors import InputError
from grncore.jit import Floats
from grncore.notebook import forward
from grncore.notebook.evidence import Evidence, Steps, evidence_of
from grncore.notebook.misfit import Misfit, misfits
from grncore.notebook.posterior import (
    Noise,
    Posterior,
    by_counting,
    face_value_fit,
    fewest_misses,
    leading_models,
    marginals_of,
    noise_levels,
)
from grncore.notebook.record import Notebook
from grncore.notebook.sampling import CONVERGED, by_sampling
from grncore.problem import SIGN_NAMES, Problem
from grncore.progress import Work, constant, last, reporting
from grncore.words import counted, listed, percent

CALL = 0.95


@dataclass(frozen=True)
class Findings:
    problem: Problem
    notebook: Notebook
    evidence: Evidence
    posterior: Posterior
    misfits: tuple[Misfit, ...] = ()
    fragile: tuple[int, ...] = ()  # Unknown edges whose call changes if a step is half or twice as long.

    @cached_property
    def marginals(self) -> Floats:
        return marginals_of(tables_of(self.problem), self.posterior.probability)

    @property
    def confidence(self) -> float:
        return float(self.posterior.chances[0])

    @property
    def exact(self) -> bool:
        return self.posterior.method != "sampling"

    @property
    def unconverged(self) -> list[int]:
        return [] if self.posterior.error is None else np.flatnonzero(self.posterior.error > CONVERGED).tolist()

    @property
    def unexplained(self) -> list[int]:
        genes = {misfit.gene for misfit in self.misfits if misfit.chance}
        return [at for at, edge in enumerate(self.problem.unknown) if edge.target in genes]

    @property
    def calls(self) -> list[str]:
        """Per unknown edge, its sign in words if one has 95%."""
        unexplained, unconverged = self.unexplained, self.unconverged
        return [
            "no rule fits" if at in unexplained
            else self.problem.sign_names(edge)[chances.argmax()] if chances.max() >= CALL and at not in unconverged
            else "open"
            for at, (edge, chances) in enumerate(zip(self.problem.unknown, self.marginals, strict=True))
        ]  # fmt: skip

    @property
    def verdict(self) -> str:
        if not self.evidence.transitions:
            return "There is no transition to learn from yet, so these are the priors."
        settled = sum(call not in ("open", "no rule fits") for call in self.calls)
        tied = int((self.posterior.chances >= self.confidence * (1 - 1e-9)).sum())
        likeliest = "The likeliest wiring has" if tied == 1 else "Several wirings tie for likeliest, each with"
        return (
            f"{counted(self.evidence.transitions, 'transition')} in {counted(len(self.evidence.runs), 'run')}: "
            f"{settled} of {counted(len(self.calls), 'unknown edge')} settled at 95%. "
            f"{likeliest} {percent(self.confidence)}."
        )

    @property
    def method(self) -> str:
        notebook, posterior = self.notebook, self.posterior
        how = (
            "Exact."
            if self.exact
            else (
                "Approximate: hidden values were sampled, and the chains "
                f"{'disagree' if self.unconverged else 'agree'}."
            )
        )
        levels = (
            ("Process", posterior.noise, notebook.noise),
            ("readout", posterior.readout_noise, notebook.readout_noise),
        )
        noises = [
            f"{name} noise {level:.2g} ({'estimated' if fixed is None else 'fixed'})" for name, level, fixed in levels
        ]
        return f"{how} {', '.join(noises)}." if self.evidence.transitions else ""

    @property
    def cautions(self) -> list[str]:
        lists = {
            "The sampling chains disagree on these, so their probabilities are rough": self.unconverged,
            "These calls change if a step is half or twice as long": self.fragile,
        }
        return [
            f"{title}: {listed([str(self.problem.unknown[at]) for at in edges])}."
            for title, edges in lists.items()
            if edges
        ]

    def edge_table(self) -> pd.DataFrame:
        columns = {
            "edge": [str(edge) for edge in self.problem.unknown],
            **dict(zip(SIGN_NAMES, self.marginals.T, strict=True)),
        }
        return pd.DataFrame({**columns, "call": self.calls})

    def model_table(self) -> pd.DataFrame:
        tables, edges = tables_of(self.problem), self.problem.unknown
        models = np.zeros((len(self.posterior.models), len(self.problem.genes)), np.int64)
        models[:, tables.uncertain] = self.posterior.models
        names = [
            [self.problem.sign_names(edge)[sign + 1] for edge, sign in zip(edges, signs, strict=True)]
            for signs in signs_of(tables, models)
        ]
        table = pd.DataFrame(names, columns=[str(edge) for edge in edges])
        table.insert(0, "probability", self.posterior.chances)
        return table[table["probability"] > 0]


def posterior_of(
    tables: Tables, steps: Steps, notebook: Notebook, seed: int, effort: float = 1.0, exact: bool = True
) -> Work[Posterior]:
    def noise(count: int) -> Noise:
        return Noise(noise_levels(notebook.noise, count), noise_levels(notebook.readout_noise, count))

    if exact and (steps.complete or steps.starts.all()):
        fit = face_value_fit(tables, steps)
        clean = fewest_misses(tables, fit) == 0
        if notebook.noise == notebook.readout_noise == 0 and not clean:
            raise _Impossible
        if notebook.readout_noise == 0 or steps.starts.all() or (notebook.readout_noise is None and clean):
            return by_counting(tables, steps, fit, noise(int(np.clip(2e7 // len(tables.prior), 12, 200))).process)
    if exact and forward.is_affordable(tables, steps, noise(14)):
        sampled = yield from by_sampling(tables, steps, noise(14), seed, 0)
        return (yield from forward.by_forward(tables, steps, noise(14), sampled))
    return (yield from by_sampling(tables, steps, noise(200), seed, effort))


class _Impossible(InputError):
    pass


def inferring(problem: Problem, notebook: Notebook, seed: int = 0, exact: bool = True) -> Iterator[Findings | float]:
    """Yield progress, then findings, then findings again once the length of a step has been questioned."""
    problem.require_unknown()
    tables, evidence = tables_of(problem), evidence_of(problem, notebook)
    steps = evidence.steps()
    try:
        posterior = yield from posterior_of(tables, steps, notebook, seed, exact=exact)
    except _Impossible:
        first = misfits(problem, notebook, steps, steps.states, 0.0)[0]
        raise InputError(
            f"At noise 0, no rule of {first.gene} explains {listed(first.places)}. Let the noise be estimated."
        ) from None
    fixed = (
        None
        if notebook.noise is None or notebook.readout_noise is None
        else notebook.noise + 2 * notebook.readout_noise
    )
    found = tuple(misfits(problem, notebook, steps, (posterior.states > 0.5).astype(np.uint8), fixed))
    if notebook.noise is None:
        posterior = _without_winners(problem, posterior, {misfit.gene for misfit in found if misfit.chance})
    findings = Findings(problem, notebook, evidence, posterior, found)
    yield findings
    if notebook.step.strip() and (findings.marginals.max(axis=1) >= CALL).any():
        fragile = np.zeros(len(problem.unknown), bool)
        called = np.where(findings.marginals.max(axis=1) >= CALL, findings.marginals.argmax(axis=1), -1)
        free = replace(notebook, noise=notebook.noise or None)
        for stretch in (0.5, 2.0):
            other = yield from posterior_of(tables, evidence.steps(stretch), free, seed, 0.05, exact)
            fragile |= (called >= 0) & (marginals_of(tables, other.probability)[np.arange(len(called)), called] < CALL)
        yield replace(findings, fragile=tuple(np.flatnonzero(fragile).tolist()))


def _without_winners(problem: Problem, posterior: Posterior, genes: set[str]) -> Posterior:
    """A gene that follows no candidate has taught nothing about its edges, however the misses happened to fall."""
    tables, probability = tables_of(problem), posterior.probability.copy()
    slots = [slot for slot, gene in enumerate(tables.uncertain) if problem.genes[gene] in genes]
    if not slots:
        return posterior
    for slot in slots:
        probability[candidates_of(tables, slot)] = tables.prior[candidates_of(tables, slot)]
    models, chances = leading_models(tables, probability[None], np.ones(1))
    return replace(posterior, probability=probability, models=models, chances=chances)


def infer(problem: Problem, notebook: Notebook, seed: int = 0, exact: bool = True) -> Findings:
    """The posterior of each unknown edge. With `exact=False`, sample even where an exact answer is at hand."""
    return last(part for part in inferring(problem, notebook, seed, exact) if isinstance(part, Findings))


def confidence_history(findings: Findings, seed: int = 0) -> Iterator[tuple[tuple[int, float], ...]]:
    """Yield ever more of (readings so far, confidence), run after run. Long or sampled records are thinned."""
    tables, steps = tables_of(findings.problem), findings.evidence.steps()
    ends = np.flatnonzero(steps.reading >= 0) + 1
    points = {"counting": 60, "forward": 20, "sampling": 10}[findings.posterior.method]
    unexplained = {misfit.gene for misfit in findings.misfits if misfit.chance and findings.notebook.noise is None}
    history: tuple[tuple[int, float], ...] = ()
    for count in np.unique(np.linspace(min(len(ends), 1), len(ends), points).round().astype(int)).tolist()[:-1]:
        work = posterior_of(tables, steps.until(ends[count - 1]), findings.notebook, seed, 0.05)
        posterior = yield from reporting(work, constant(history))
        history += ((count, float(_without_winners(findings.problem, posterior, unexplained).chances[0])),)
    yield (*history, (len(ends), findings.confidence))
