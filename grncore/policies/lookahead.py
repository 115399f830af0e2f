"""`lookahead`: plan afresh after every reading, with no training."""

import math

import numpy as np

from grncore.candidates import tables_of
from grncore.draws import Draws, empty_draws, fill_draws
from grncore.jit import Bits, Floats, Ints, random_stream
from grncore.policies.foresight import new_pad
from grncore.policies.rivals import RivalPlanner, suits
from grncore.policies.search import DEPTH, gain_soon, new_graph, plan_beams, plan_exactly
from grncore.problem import Problem
from grncore.simulator import Trials

DISCOUNT = 0.9
EXACT_WIRINGS = 100  # Exact planning is tried up to this many plausible wirings,
EXACT_WORK = 5000  # and given up beyond this many (outcome, action) pairs.
WIDE = 12  # The beam that shortlists actions,
SHORTLIST = 5
NARROW = 5  # and the one that then follows up each of them.
SCENARIOS = 8
WIDEST = 80  # The beam under one wiring alone,
BARREN = 0.1  # for when the next two readings would bring less than this share of a plan's worth.
_REMEMBERED = 20_000


class Lookahead:
    """Dynamic programming for a few plausible wirings or a small, noisy network; otherwise beam searches."""

    def __init__(self, problem: Problem) -> None:
        problem.require_actions()
        self.tables, self.moves = tables_of(problem), problem.moves
        genes, actions = len(problem.genes), len(problem.actions)
        # A step of a plan rests on about three genes, and noise in any of them derails it, so far rewards count for
        # less.
        self.discounts = (DISCOUNT * (1 - problem.noise) ** 3) ** (self.moves.cost / self.moves.cost.mean())
        self.pad = new_pad(genes)
        self.whole = new_graph(genes, actions, max(1, EXACT_WORK // max(actions, genes)))
        self.beam = new_graph(genes, actions, WIDE * DEPTH * 3 // 2)
        self.widest = new_graph(genes, actions, WIDEST * DEPTH * 3 // 2)
        self.rivals = RivalPlanner(problem) if suits(problem) else None
        self.decided: dict[int, Ints] = {}

    def plan(self, draws: Draws, states: Bits, seed: int = 0) -> Floats:
        """Value each action, given draws of the rules and one or more equally likely current states."""
        tables, moves, values = self.tables, self.moves, np.zeros(len(self.discounts))
        if self.rivals and len(states) == 1 and (noisy := self.rivals.plan(draws, states[0])) is not None:
            return noisy
        if len(states) == 1 and math.prod(draws.counts.tolist()) <= EXACT_WIRINGS:
            solved = plan_exactly(tables, moves, draws, states[0], self.pad, self.whole, self.discounts, values)
            if solved and np.ptp(values) > 1e-12:
                return values
        scenarios = self._scenarios(draws, np.random.default_rng(seed))

        def search(scenarios: Ints, opening: int, width: int) -> Floats:
            table = np.empty((len(scenarios), len(values)))
            graph = self.widest if width > WIDE else self.beam
            plan_beams(tables, moves, draws, states, self.pad, graph, self.discounts, scenarios, opening, width, table)
            return table

        # A shared beam flatters the actions that it happened to follow, so each finalist gets an equal search.
        rough = search(scenarios[: len(scenarios) // 3 + 1], -1, WIDE)
        promise = (rough - rough.max(axis=1, keepdims=True)).max(axis=0) + 0.01 * rough.mean(axis=0)
        values[:] = 0
        for action in np.argsort(-promise, kind="stable")[: SHORTLIST if rough.any() else 0].tolist():
            values[action] = search(scenarios, action, NARROW)[:, action].mean()
        # An average over wirings likes to keep options open, and can put off a distant reading for ever.
        soon = gain_soon(tables, moves, draws, states[0], self.pad, self.beam, scenarios[0], int(values.argmax()))
        if values.max() > BARREN / 2 and soon < BARREN * min(1, values.max()):
            values = search(scenarios[:1], -1, WIDEST)[0]
        return values

    def _scenarios(self, draws: Draws, rng: np.random.Generator) -> Ints:
        """Wirings as one draw per gene, stratified; fewer where one search is costly."""
        genes, actions = len(self.tables.origin), len(self.discounts)
        effort = (actions + genes) * (10 + draws.counts.sum() * len(self.tables.target) / genes**2)
        count = int(np.clip(SCENARIOS * 1200 / effort, 2, SCENARIOS))
        strata = rng.permuted(np.tile(np.arange(count), (len(draws.counts), 1)), axis=1).T
        positions = (strata + rng.random(strata.shape)) / count
        picks = (positions[..., None] > draws.weights.cumsum(axis=1)).sum(axis=2)
        scenarios = np.zeros((count, genes), np.int64)
        scenarios[:, self.tables.uncertain] = np.minimum(picks, draws.counts - 1)
        return scenarios

    def choose(self, trials: Trials, rng: np.random.Generator) -> Ints:
        states, draws, fresh = trials.states, empty_draws(self.tables), random_stream(0)
        # A state met again gets other scenarios, so that a plan that misleads is not repeated for ever.
        returns = (trials.history == states[:, None]).all(axis=2).sum(axis=1).tolist()
        luck = rng.random(len(trials))
        cheapest = np.flatnonzero(self.moves.cost == self.moves.cost.min())
        chosen = cheapest[(luck * len(cheapest)).astype(int)]
        for trial, probability in enumerate(trials.beliefs.probability):
            if fill_draws(self.tables, probability, fresh + trials.step, draws) > 1e-12:
                best = self._best(draws, states[trial : trial + 1], returns[trial] % 8)
                chosen[trial] = best[int(luck[trial] * len(best))]
        return chosen

    def _best(self, draws: Draws, state: Bits, seed: int) -> Ints:
        """The actions that tie for best. Trials often stand where another has stood, so answers are kept."""
        drawn = draws.weights > 0
        key = hash((seed, state.tobytes(), draws.rules[drawn].tobytes(), draws.weights.tobytes()))
        if key not in self.decided:
            if len(self.decided) >= _REMEMBERED:
                self.decided.clear()
            values = self.plan(draws, state, seed)
            self.decided[key] = np.flatnonzero(values >= values.max() - 1e-12)
        return self.decided[key]
