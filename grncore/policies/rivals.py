"""Planning under noise, where a reading eliminates nothing.

It only weakens the doubt between two *rival* rules of a gene that disagree on it. Each pair of rivals is followed
apart, so that a second reading of a pair counts for less than the first.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grncore.actions import FLIP, OFF, ON
from grncore.candidates import ALL_ON, Tables, output, rows_at, tables_of
from grncore.draws import MOST, Draws
from grncore.jit import Bits, Floats, Ints, Singles, inlined, kernel, signed
from grncore.policies.courses import PAIRS, Space, fill_outcomes, fill_values, new_space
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


class Contest(NamedTuple):
    """Working arrays. Those by situation end with the present state."""

    rows: NDArray[np.int32]  # (situations, genes)
    on: Bits  # (situations, slots, draws): what each drawn rule gives.
    turns_on: Floats  # (situations, genes): the chance.
    held: Bits  # (actions, slots)
    leads: Bits  # (slots, draws): of rules that behave alike, the likeliest stands for all.
    weights: Floats  # (slots, draws): the belief after the coming reading.
    pairs: Ints  # (PAIRS, 3): a slot and two of its draws.
    noise: Floats  # Per gene,
    first_noise: Floats  # and at this step: 0 for a gene whose reading is planned for apart.
    values: Singles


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
        self.tables, genes = tables_of(problem), len(problem.genes)
        effects, self.place = problem.moves.effects[:-1], 1 << np.arange(genes)
        states = np.arange(2**genes)[:, None]
        rows, situation = np.unique(rows_at(self.tables, states & self.place > 0), axis=0, return_inverse=True)
        flipped, off, on = ((effects == effect) @ self.place for effect in (FLIP, OFF, ON))
        self.space = new_space(situation.ravel(), (states ^ flipped) & ~off | on)
        rows, draws = np.vstack([rows, rows[0]]), (len(self.tables.uncertain), MOST)
        self.contest = Contest(
            rows=rows,
            on=np.zeros((len(rows), *draws), np.uint8),
            turns_on=np.zeros(rows.shape),
            held=np.array(effects[:, self.tables.uncertain] > FLIP, np.uint8, order="C"),
            leads=np.zeros(draws, np.uint8),
            weights=np.zeros(draws),
            pairs=np.zeros((PAIRS, 3), np.int64),
            noise=np.full(genes, float(problem.noise)),
            first_noise=np.zeros(genes),
            values=np.zeros(len(effects), np.float32),
        )
        self.can_be_hidden = self.contest.held.any(axis=0)

    def plan(self, draws: Draws, state: Bits) -> Floats | None:
        """The doubt that each action leads to removing. None if it is spread over more pairs than can be followed."""
        contest, space = self.contest, self.space
        contest.rows[-1] = contest.rows[space.situation[state @ self.place]]
        if not _set_up(self.tables, draws, contest, space):
            return None
        values = np.zeros(len(contest.values))
        _add_values(self.tables, draws, contest, space, self._watched(), values)
        return values

    def _watched(self) -> Ints:
        """The slots whose coming reading is most open, and which no action can hide."""
        space = self.space
        work = space.first[-1] * space.after.shape[1] + len(space.situation) * len(self.place)
        chances = self.contest.turns_on[-1, self.tables.uncertain]
        spread = chances * (1 - chances) * ~self.can_be_hidden
        count = min(MOST_WATCHED, (spread > 0.005).sum(), int(np.log2(max(WORK / work, 1))))
        return np.argsort(-spread, kind="stable")[:count]


@kernel
def _set_up(tables: Tables, draws: Draws, contest: Contest, space: Space) -> bool:
    """Return whether the pairs that can be followed cover the doubt."""
    for slot, count in enumerate(draws.counts):
        rules, weights, first = draws.rules[slot], draws.weights[slot], tables.first[slot]
        for draw in range(count):
            contest.leads[slot, draw], contest.weights[slot, draw] = 1, weights[draw]
            for other in range(count):
                ahead = weights[other] > weights[draw] or (weights[other] == weights[draw] and other < draw)
                if ahead and tables.kind[first + rules[other]] == tables.kind[first + rules[draw]]:
                    contest.leads[slot, draw] = 0
    if not _choose_pairs(draws, contest, space):
        return False
    for situation, rows in enumerate(contest.rows):
        for gene, row in enumerate(rows):
            contest.turns_on[situation, gene] = row == ALL_ON
        for slot, gene in enumerate(tables.uncertain):
            for draw in range(draws.counts[slot]):
                contest.on[situation, slot, draw] = output(tables.bits, rows[gene], draws.rules[slot, draw])
    for slot in range(len(draws.counts)):
        _predict(tables, draws, contest, slot)
    fill_outcomes(space, contest.turns_on)
    return True


@kernel
def _add_values(tables: Tables, draws: Draws, contest: Contest, space: Space, watched: Ints, values: Floats) -> None:
    """Plan for each thing that the watched genes may show, and average."""
    for gene, noise in enumerate(contest.noise):
        contest.first_noise[gene] = noise
    for readings in range(1 << len(watched)):
        chance, promise = 1.0, 1.0
        for place, slot in enumerate(watched):
            gene, seen = tables.uncertain[slot], readings >> place & 1
            likelihood, rise = _read(draws, contest, slot, seen)
            chance, promise = chance * likelihood, promise * rise**PROMISE
            _predict(tables, draws, contest, slot)
            contest.turns_on[-1, gene], contest.first_noise[gene] = seen, 0
        if chance >= 0.01:
            _choose_pairs(draws, contest, space)
            for pair in range(PAIRS):
                _follow(tables, contest, space, pair)
            fill_outcomes(space, contest.turns_on)
            fill_values(space, contest.noise, contest.first_noise, contest.values)
            for action, value in enumerate(contest.values):
                values[action] += chance * promise * value


@inlined
def _read(draws: Draws, contest: Contest, slot: int, seen: int) -> tuple[float, float]:
    """Weigh a slot's rules by the coming reading. Return its chance, and the factor by which confidence rises."""
    noise, weights = contest.noise[0], contest.weights[slot]
    chance, before, after = 0.0, 0.0, 0.0
    for draw in range(draws.counts[slot]):
        weights[draw] = draws.weights[slot, draw] * (1 - noise if contest.on[-1, slot, draw] == seen else noise)
        chance += weights[draw]
        before, after = max(before, draws.weights[slot, draw]), max(after, weights[draw])
    for draw in range(draws.counts[slot]):
        weights[draw] /= chance
    return chance, after / chance / before


@kernel
def _predict(tables: Tables, draws: Draws, contest: Contest, slot: int) -> None:
    for situation in range(len(contest.rows)):
        chance = 0.0
        for draw in range(draws.counts[slot]):
            chance += contest.weights[slot, draw] * contest.on[situation, slot, draw]
        contest.turns_on[situation, tables.uncertain[slot]] = chance


@inlined
def _closeness(one: float, other: float) -> float:
    """1 for equally likely rivals, 0 once either is ruled out."""
    return 4 * one * other / (one + other) ** 2


@kernel
def _choose_pairs(draws: Draws, contest: Contest, space: Space) -> bool:
    """Put the pairs in most doubt at stake, and return whether they cover enough of it."""
    total, followed, least = 0.0, 0.0, signed(0)
    for pair in range(PAIRS):
        space.stakes[pair] = 0
        contest.pairs[pair, 0] = contest.pairs[pair, 1] = contest.pairs[pair, 2] = 0
    for slot, count in enumerate(draws.counts):
        weights, leads = contest.weights[slot], contest.leads[slot]
        for one in range(count):
            for other in range(one * leads[one]):
                if leads[other]:
                    doubt = _closeness(weights[one], weights[other]) ** CLOSENESS * (weights[one] + weights[other]) ** 2
                    total += doubt
                    if doubt > space.stakes[least]:
                        followed += doubt - space.stakes[least]
                        space.stakes[least] = doubt
                        contest.pairs[least, 0], contest.pairs[least, 1], contest.pairs[least, 2] = slot, one, other
                        for pair in range(PAIRS):
                            least = pair if space.stakes[pair] < space.stakes[least] else least
    return followed > COVERED * total


@inlined
def _follow(tables: Tables, contest: Contest, space: Space, pair: int) -> None:
    """Describe what a reading in each situation does to a pair's doubt."""
    slot, one, other = contest.pairs[pair, 0], contest.pairs[pair, 1], contest.pairs[pair, 2]
    noise, weight, rival = contest.noise[0], contest.weights[slot, one], contest.weights[slot, other]
    overlap = 2 * np.sqrt(noise * (1 - noise))
    share = 1 - overlap ** (LOPSIDED_READINGS + CLOSE_READINGS * _closeness(weight, rival))
    side = _lingering(weight, rival, noise)
    space.gene[pair] = tables.uncertain[slot]
    for situation in range(len(contest.rows)):
        first, second = contest.on[situation, slot, one], contest.on[situation, slot, other]
        space.share[situation, pair] = share * (first != second)
        space.leaning[situation, pair] = side * first + (1 - side) * second
    if contest.first_noise[space.gene[pair]] == 0:  # The weights already hold this reading.
        space.share[-1, pair] = 0
    for action in range(len(contest.held)):
        space.visible[action, pair] = 1 - contest.held[action, slot]


@inlined
def _lingering(weight: float, rival: float, noise: float) -> float:
    """The part of a pair's remaining doubt that goes with the first rule's output.

    Doubt lingers where the underdog wins, so that is the course on which another reading must be within reach.
    """
    right = 1 - noise
    won = (weight * right + rival * noise) * _closeness(weight * right, rival * noise) ** CLOSENESS
    lost = (weight * noise + rival * right) * _closeness(weight * noise, rival * right) ** CLOSENESS
    return min(max((won / (won + lost) - noise) / (right - noise), 0.0), 1.0)  # Noise is added again later.
