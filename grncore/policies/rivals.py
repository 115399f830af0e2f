"""Planning under noise, where a reading eliminates nothing.

It only weakens the doubt between two *rival* rules of a gene that disagree on it. Each pair of rivals is followed
apart, so that a second reading of a pair counts for less than the first.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grncore.actions import FLIP, OFF, ON
from grncore.candidates import ALL_ON, output, rows_at, tables_of
from grncore.draws import Draws
from grncore.jit import Bits, Floats, Ints, kernel
from grncore.policies.courses import PAIRS, action_values, fill_outcomes, new_space
from grncore.problem import Problem

LEAST_NOISE = 0.03  # Below it, a search that ignores noise does as well.
MOST_GENES = 10
COVERED = 0.97  # The share of all doubt that the followed pairs must hold.
WORK = 150_000  # Spent on planning apart for the outcomes of the coming reading,
MOST_WATCHED = 3  # at up to this many genes.
# Fitted, not derived: a close contest matters more than its Bhattacharyya bound says, and one reading moves it more.
CLOSENESS = 1.3
LOPSIDED_READINGS, CLOSE_READINGS = 0.45, 2.0
PROMISE = 0.4  # Confidence is a product, so doubt removed counts for more where the other genes are settled.


class Pairs(NamedTuple):
    slot: Ints
    one: Ints  # Positions among the slot's draws.
    other: Ints

    def closeness(self, weights: Floats) -> Floats:
        """1 for equally likely rivals, 0 once either is ruled out."""
        one, other = weights[self.slot, self.one], weights[self.slot, self.other]
        return 4 * one * other / (one + other) ** 2

    def doubt(self, weights: Floats) -> Floats:
        together = weights[self.slot, self.one] + weights[self.slot, self.other]
        return self.closeness(weights) ** CLOSENESS * together**2


def suits(problem: Problem) -> bool:
    """Whether the problem is small and noisy, with steps that cost the same and edges that matter alike."""
    return (
        problem.noise >= LEAST_NOISE
        and len(problem.genes) <= MOST_GENES
        and np.ptp(problem.moves.cost) == 0
        and len({edge.focus for edge in problem.unknown}) == 1
    )


class RivalPlanner:
    def __init__(self, problem: Problem) -> None:
        self.tables, self.noise = tables_of(problem), problem.noise
        effects, self.place = problem.moves.effects[:-1], 1 << np.arange(len(problem.genes))
        self.held = effects[:, self.tables.uncertain] > FLIP
        states = np.arange(2 * self.place[-1])[:, None]
        self.rows, situation = np.unique(rows_at(self.tables, states & self.place > 0), axis=0, return_inverse=True)
        flipped, off, on = ((effects == effect) @ self.place for effect in (FLIP, OFF, ON))
        self.space = new_space(situation.ravel(), (states ^ flipped) & ~off | on)

    def plan(self, draws: Draws, state: Bits) -> Floats | None:
        """The doubt that each action leads to removing. None if it is spread over more pairs than can be followed."""
        uncertain, most = self.tables.uncertain, draws.counts.max()
        rules, weights = draws.rules[:, :most].copy(), draws.weights[:, :most]
        pairs = self._pairs(rules, weights)
        doubts = np.sort(pairs.doubt(weights))
        if doubts[-PAIRS:].sum() <= COVERED * doubts.sum():
            return None
        rows = np.vstack([self.rows, self.rows[self.space.situation[state @ self.place]]])
        on = np.empty((len(rows), *rules.shape), np.uint8)
        _fill_outputs(self.tables.bits, rows.take(uncertain, axis=1), rules, on)
        turns_on = (rows == ALL_ON).astype(float)
        turns_on[:, uncertain] = np.einsum("sur,ur->su", on, weights)
        watched = self._watched(turns_on)
        first_noise = np.full(len(state), float(self.noise))
        first_noise[uncertain[watched]] = 0
        values = np.zeros(len(self.held))
        for seen, chance, posterior in self._readings(weights, on[-1], watched):
            turns_on[:, uncertain] = np.einsum("sur,ur->su", on, posterior)
            turns_on[-1, uncertain[watched]] = seen
            fill_outcomes(self.space, turns_on)
            self._follow(pairs, posterior, on, watched)
            promise = (posterior.max(axis=1) / weights.max(axis=1)).prod() ** PROMISE
            values += chance * promise * action_values(self.space, self.noise, first_noise)
        return values

    def _pairs(self, rules: Ints, weights: Floats) -> Pairs:
        """Of rules that behave alike, the likeliest stands for all."""
        kinds = self.tables.kind[self.tables.first[:-1, None] + rules]
        leader = ((kinds[:, :, None] == kinds[:, None]) * weights[:, None]).argmax(axis=2)
        leads = (weights > 0) & (leader == np.arange(rules.shape[1]))
        return Pairs(*np.nonzero(np.triu(leads[:, :, None] & leads[:, None], 1)))

    def _watched(self, turns_on: Floats) -> Ints:
        """The slots whose coming reading is most open, and which no action can hide."""
        fill_outcomes(self.space, turns_on)
        work = self.space.first[-1] * len(self.held) + len(self.space.situation) * len(self.place)
        chances = turns_on[-1, self.tables.uncertain]
        spread = chances * (1 - chances) * ~self.held.any(axis=0)
        count = min(MOST_WATCHED, (spread > 0.005).sum(), int(np.log2(max(WORK / work, 1))))
        return np.argsort(-spread, kind="stable")[:count]

    def _readings(self, weights: Floats, on: Bits, watched: Ints) -> Iterator[tuple[Ints, float, Floats]]:
        """What the watched genes may show, how likely that is, and the weights that follow."""
        for seen in map(np.array, product((0, 1), repeat=len(watched))):
            joint = weights.copy()
            joint[watched] *= np.where(on[watched] == seen[:, None], 1 - self.noise, self.noise)
            totals = joint.sum(axis=1, keepdims=True)
            if totals.prod() >= 0.01:
                yield seen, float(totals.prod()), joint / totals

    def _follow(self, pairs: Pairs, weights: Floats, on: Bits, watched: Ints) -> None:
        """Put the pairs in most doubt at stake. The weights already hold the coming reading of the watched genes."""
        space, doubt = self.space, pairs.doubt(weights)
        chosen = np.resize(np.argsort(-doubt, kind="stable"), PAIRS)
        top = Pairs(*(part[chosen] for part in pairs))
        overlap = 2 * np.sqrt(self.noise * (1 - self.noise))
        kept = overlap ** (LOPSIDED_READINGS + CLOSE_READINGS * top.closeness(weights))
        space.stakes[:] = doubt[chosen] * (np.arange(PAIRS) < len(doubt))
        space.share[:] = (on[:, top.slot, top.one] != on[:, top.slot, top.other]) * (1 - kept)
        space.share[-1] *= (top.slot[:, None] != watched).all(axis=1)
        space.visible[:] = ~self.held[:, top.slot]


@kernel
def _fill_outputs(bits: Ints, rows: NDArray[np.int32], rules: Ints, on: Bits) -> None:
    for situation in range(len(rows)):
        for slot in range(len(rules)):
            for draw in range(rules.shape[1]):
                on[situation, slot, draw] = output(bits, rows[situation, slot], rules[slot, draw])
