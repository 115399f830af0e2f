"""Whole experiments, ranked by the information that they are expected to bring."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from grncore.actions import FLIP, OFF, Action, moves_of
from grncore.belief import Beliefs, copied, observe, prior_beliefs
from grncore.candidates import Tables, candidates_of, fill_contexts, tables_of
from grncore.dynamics import step
from grncore.errors import check_range
from grncore.jit import Bits, Ints, allocating, random_stream, uniform
from grncore.notebook.inference import CALL, Findings
from grncore.policies.explain import entropy
from grncore.problem import Problem
from grncore.progress import Work, finished
from grncore.words import counted, listed

_WORK = 6e7  # Genes and candidates updated, for one ranking.
_RECONSIDERED = 24  # How many of the best single experiments a batch is chosen from.
_WORTH_NAMING = 0.1  # Bits.


@dataclass(frozen=True)
class Design:
    """What every planned experiment has in common."""

    readings: int = 5
    replicates: int = 3
    batch: int = 3

    def __post_init__(self) -> None:
        check_range("The number of time points", self.readings, 2, 50)
        check_range("The number of replicates", self.replicates, 1, 20)
        check_range("The number of experiments in a batch", self.batch, 1, 20)


class Experiment(NamedTuple):
    action: Action  # Knockouts and over-expression are held throughout; a flip happens once, at the first step.
    bits: float
    settles: tuple[str, ...]
    narrows: tuple[str, ...]

    @property
    def name(self) -> str:
        return str(self.action) if self.action.genes else "none"


@dataclass(frozen=True)
class Plans:
    ranked: tuple[Experiment, ...]  # Each on its own.
    batch: tuple[Experiment, ...]  # Each with what it adds to those before it.
    doubt: float  # Bits, now.
    protocol: str

    @property
    def verdict(self) -> str:
        best = self.ranked[0]
        if best.bits < 0.02:
            return "No allowed experiment is expected to teach much more."
        doing = str(best.action) if best.action.genes else "perturb nothing"
        gain = f" It should settle {listed(best.settles, 4)}." if best.settles else ""
        return (
            f"Next: {doing} {self.protocol}. Expect {best.bits:.1f} of the {self.doubt:.1f} bits still unknown.{gain}"
        )


def experiment_table(experiments: tuple[Experiment, ...]) -> pd.DataFrame:
    rows = [(e.name, round(e.bits, 2), ", ".join(e.settles), ", ".join(e.narrows)) for e in experiments]
    return pd.DataFrame(rows, columns=["perturbation", "expected bits", "should settle", "should narrow"])


def conditions(problem: Problem) -> list[Action]:
    """A lab that can flip a gene can push it either way, so flips alone stand for knockouts and over-expression."""
    kinds = set(problem.kinds)
    if kinds - {"wait"} == {"flip"}:
        kinds = {"knockout", "overexpress"}
    return list(replace(problem, kinds=tuple(kinds | {"wait"})).actions)


class Bench:
    """Simulated outcomes of experiments, under wirings drawn from the present posterior."""

    def __init__(self, findings: Findings, design: Design, seed: int, worlds: int = 0) -> None:
        self.problem, self.design, self.seed = findings.problem, design, seed
        self.tables = tables = tables_of(self.problem)._replace(prior=findings.posterior.probability)
        self.noise, self.readout = expected_noise(findings)
        cost = (
            design.replicates
            * design.readings
            * (len(self.problem.genes) + len(tables.prior))
            * len(conditions(self.problem))
        )
        worlds = worlds or int(np.clip(_WORK / cost, 4, 128))
        rng, self.truths = np.random.default_rng(seed), np.zeros((worlds, len(self.problem.genes)), np.int64)
        for slot, gene in enumerate(tables.uncertain):
            totals = tables.prior[candidates_of(tables, slot)].cumsum()
            self.truths[:, gene] = np.searchsorted(
                totals, (rng.permutation(worlds) + rng.random(worlds)) / worlds * totals[-1]
            )
        wrong = self.noise + self.readout - 2 * self.noise * self.readout
        self.now = prior_beliefs(tables, worlds, min(wrong, 0.499))

    def after(self, beliefs: Beliefs, action: Action, turn: int = 0) -> Beliefs:
        beliefs, first = copied(beliefs), moves_of([action], self.problem.genes).effects[0]
        held = np.where(first > FLIP, first, 0).astype(np.uint8)
        start = np.where(held > 0, held - OFF, self.problem.start_state).astype(np.uint8)
        effects = np.array([first, *[held] * (self.design.readings - 2)])
        streams = random_stream(self.seed, turn) + np.arange(len(self.truths))[:, None] * 7919
        _perform(
            self.tables, beliefs, self.truths, start, effects, self.design.replicates, self.noise, self.readout, streams
        )
        return beliefs

    def doubt(self, beliefs: Beliefs) -> float:
        """The mean entropy of the edges in focus, in bits."""
        tables = self.tables
        groups = np.concatenate(
            [np.arange(tables.first[slot], tables.first[slot + 1], size) for slot, size in enumerate(tables.group)]
        )
        return float(entropy(np.add.reduceat(beliefs.probability, groups, axis=1), axis=1).mean())

    def outcome(self, before: Beliefs, action: Action, turn: int = 0) -> Experiment:
        after = self.after(before, action, turn)
        gains = (entropy(before.marginals, axis=2) - entropy(after.marginals, axis=2)).mean(axis=0)
        was, will = ((beliefs.marginals.max(axis=2) >= CALL).mean(axis=0) for beliefs in (before, after))
        settled = (will >= 0.75) & (was < 0.75)
        settles, narrows = (
            tuple(str(self.problem.unknown[at]) for at in np.flatnonzero(edges))
            for edges in (settled, ~settled & (gains > _WORTH_NAMING))
        )
        return Experiment(action, max(self.doubt(before) - self.doubt(after), 0.0), settles, narrows)


def expected_noise(findings: Findings) -> tuple[float, float]:
    """As measured or, before any data, as the problem supposes."""
    if findings.evidence.transitions:
        return findings.posterior.noise, findings.posterior.readout_noise
    notebook = findings.notebook
    return float(findings.problem.noise if notebook.noise is None else notebook.noise), float(
        notebook.readout_noise or 0
    )


@allocating
def _perform(
    tables: Tables,
    beliefs: Beliefs,
    truths: Ints,
    start: Bits,
    effects: Bits,
    replicates: int,
    noise: float,
    readout: float,
    streams: Ints,
) -> None:
    """Regulators count as read correctly, which makes the gain a little optimistic under readout noise."""
    contexts, reading = np.empty(len(start), np.int64), start.copy()
    for world in range(len(truths)):
        for _ in range(replicates):
            state = start.copy()
            for applied in effects:
                fill_contexts(tables, state, contexts)
                step(tables, truths[world], contexts, applied, noise, streams[world], state)
                for gene in range(len(state)):
                    reading[gene] = state[gene] ^ (uniform(streams[world]) < readout)
                observe(tables, beliefs, world, contexts, applied, reading)


def planning(findings: Findings, design: Design, seed: int = 0) -> Work[Plans]:
    bench, options = Bench(findings, design, seed), conditions(findings.problem)
    total, done = len(options) + _RECONSIDERED * (design.batch - 1), 0
    beliefs, batch, ranked = bench.now, list[Experiment](), tuple[Experiment, ...]()
    while options and len(batch) < design.batch:
        outcomes = []
        for action in options:
            outcomes.append(bench.outcome(beliefs, action, len(batch)))
            yield (done := done + 1) / total
        outcomes.sort(key=lambda experiment: -experiment.bits / experiment.action.cost)
        ranked = ranked or tuple(outcomes)
        beliefs = bench.after(beliefs, outcomes[0].action, len(batch))
        batch.append(outcomes[0])
        options = [experiment.action for experiment in outcomes[1 : _RECONSIDERED + 1]]
    return Plans(ranked, tuple(batch), bench.doubt(bench.now), _protocol(findings, design))


def _protocol(findings: Findings, design: Design) -> str:
    evidence, start = findings.evidence, findings.problem.start
    times = listed([f"{count * evidence.step:.4g}" for count in range(design.readings)], 12)
    when = f"{times} {evidence.unit}" if evidence.unit else f"{'steps' if evidence.step == 1 else 'times'} {times}"
    origin = f"with {listed(start, 5)} on" if start else "with all genes off"
    return f"(starting {origin}) and measure at {when}, in {counted(design.replicates, 'replicate')}"


def plan_experiments(findings: Findings, design: Design | None = None, seed: int = 0) -> Plans:
    """Rank whole experiments by bits per cost, and choose a batch in which each adds most to those before it."""
    return finished(planning(findings, design or Design(), seed))
