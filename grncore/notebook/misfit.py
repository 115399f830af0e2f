"""Where measurements contradict a rule, or follow no rule at all."""

from dataclasses import dataclass

import numpy as np
from scipy.special import bdtr, bdtrc

from grncore.actions import FLIP
from grncore.candidates import ALL_ON, candidates_of, count_of, links_into, outputs, tables_of
from grncore.jit import Bits
from grncore.notebook.evidence import Steps
from grncore.notebook.levels import UNREAD
from grncore.notebook.posterior import fit_of
from grncore.notebook.record import Notebook
from grncore.problem import Problem
from grncore.words import listed

_SURPRISE = 0.002  # The chance of so many misses, over all genes, below which noise is no excuse.


@dataclass(frozen=True)
class Misfit:
    gene: str
    places: tuple[str, ...]  # The readings that its best rule gets wrong.
    tests: int
    known: bool  # Whether the gene has no unknown edge.
    chance: bool  # Whether its best rule does no better than a coin.

    def __str__(self) -> str:
        count = f"{len(self.places)} of {self.tests} readings"
        if self.chance and not self.known:
            return (
                f"No candidate rule explains {self.gene} better than chance: "
                f"the best misses {count}. A regulator may be missing."
            )
        rule = f"the known rule of {self.gene}" if self.known else f"every candidate rule of {self.gene}"
        return f"The data contradict {rule} in {count}: {listed(self.places)}."


def misfits(problem: Problem, notebook: Notebook, steps: Steps, states: Bits, usual: float | None) -> list[Misfit]:
    """Judge readings that directly follow another. `usual` is the chance of a miss; by default, the others' rate."""
    tables = tables_of(problem)
    follows = (steps.starts == 0) & (np.roll(steps.reading, 1) >= 0)
    tested = follows[:, None] & (steps.seen != UNREAD)
    fit = fit_of(tables, states, ((steps.seen > 0) ^ (steps.effects == FLIP)).astype(np.uint8), tested)
    predicted = fit.rows.copy()
    for slot, gene in enumerate(tables.uncertain):
        own = candidates_of(tables, slot)
        best = np.where(tables.prior[own] > 0, fit.misses[own], np.inf).argmin()
        for row in np.unique(fit.rows[fit.rows[:, gene] > ALL_ON, gene]):
            predicted[fit.rows[:, gene] == row, gene] = outputs(tables, row, count_of(tables, slot))[best]
    missed = tested & (predicted != fit.outcomes)
    misses, tests, found = missed.sum(axis=0), tested.sum(axis=0), []
    lawless = misses.sum() >= 0.3 * tests.sum()
    for gene in np.flatnonzero(misses).tolist():
        others = (np.arange(len(tests)) != gene) & (tests > 0)
        rates = misses[others] / tests[others]
        typical = (
            1.3 * np.minimum(rates, 3 * np.median(rates) + 2 / tests[others]).mean() + 1 / tests.sum()
            if others.any()
            else 0.1
        )
        rate = min(typical if usual is None else usual, 0.5)
        # A wrong rule may fail on one pattern of its regulators only.
        patterns = np.roll(states, 1, axis=0)[tested[:, gene]][:, links_into(tables, gene)[0]]
        pattern = np.unique(patterns, axis=0, return_inverse=True)[1]
        wrong = np.append(np.bincount(pattern, missed[tested[:, gene], gene]).astype(int), misses[gene])
        surprise = bdtrc(wrong - 1, np.append(np.bincount(pattern), tests[gene]), rate).min() * len(wrong) * len(tests)
        odd = surprise < _SURPRISE
        chance = (
            (odd or lawless)
            and tests[gene] >= 8
            and misses[gene] >= 0.3 * tests[gene]
            and bdtr(misses[gene], tests[gene], 0.5) > 0.001
        )
        known = tables.slot_of[gene] < 0
        if odd or chance:
            places = tuple(notebook.readings[row].place for row in steps.reading[missed[:, gene]])
            found.append(Misfit(problem.genes[gene], places, int(tests[gene]), bool(known), bool(chance)))
    return found
