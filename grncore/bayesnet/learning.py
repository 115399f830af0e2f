"""Structure learning: edge probabilities, the best DAG, and draws from the posterior."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from grncore.bayesnet import exact, search
from grncore.bayesnet.equivalence import Pdag, pdag_of
from grncore.bayesnet.families import Families, best_dag, draw_dags, families_of, shuffle_within_class
from grncore.bayesnet.graph import Dag, Pairs, Parents
from grncore.bayesnet.samples import Samples
from grncore.bayesnet.scores import Scorer
from grncore.errors import InputError, check_limit, find_name
from grncore.jit import Bits, Floats, Ints, random_stream
from grncore.progress import Work, constant, finished, reporting

EXACT_VARIABLES = 14
MAX_REQUIRED_PARENTS = 6
_DRAWS = 200


@dataclass(frozen=True)
class Structure:
    samples: Samples  # With its variables in order of name, so that the order of columns changes nothing.
    edges: Floats  # [parent, child]
    best: Bits  # [parent, child]
    draw: Callable[[], tuple[Bits, Floats]]  # Called on demand: only choosing a manipulation needs draws.
    exact: bool

    @cached_property
    def drawn(self) -> tuple[Bits, Floats]:
        """DAGs from the posterior, as (draws, parent, child), and their scores with the prior."""
        return self.draw()

    @property
    def variables(self) -> tuple[str, ...]:
        return self.samples.variables

    @property
    def dag(self) -> Dag:
        return Dag.from_parents(self.variables, parents_of(self.best))

    @property
    def pdag(self) -> Pdag:
        """The class of the best DAG, given what was manipulated."""
        return pdag_of(parents_of(self.best), self.samples.manipulated_bits)

    def edge_table(self) -> pd.DataFrame:
        """Every ordered pair, likeliest first."""
        parents, children = np.nonzero(~np.eye(len(self.edges), dtype=bool))
        names = np.array(self.variables, object)
        table = pd.DataFrame(
            {"from": names[parents], "to": names[children], "probability": self.edges[parents, children]}
        )
        return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)

    def edge_error(self, truth: Dag) -> float:
        """The sum over pairs of 1 − P(their true relation)."""
        true = np.zeros(self.edges.shape, bool)
        for parent, child in truth.edges:
            true[self.variables.index(parent), self.variables.index(child)] = True
        return float((1 - self.edges[true]).sum() + self.edges[~true & ~true.T].sum())


def parents_of(dag: Bits) -> Parents:
    packed, width = np.packbits(dag.T, axis=1, bitorder="little").tobytes(), (len(dag) + 7) // 8
    return tuple(int.from_bytes(packed[at * width : (at + 1) * width], "little") for at in range(len(dag)))


def _rules(variables: tuple[str, ...], required: Pairs, forbidden: Pairs) -> Ints:
    """[parent, child]: 1 for a required edge and −1 for a forbidden one."""
    rules = np.zeros((len(variables), len(variables)), np.int64)
    for rule, pairs in ((1, required), (-1, forbidden)):
        for pair in pairs:
            parent, child = (variables.index(find_name(name, variables, "variable")) for name in pair)
            if rules[parent, child] == -rule:
                raise InputError(f"{pair[0]} → {pair[1]} is both required and forbidden.")
            rules[parent, child] = rule
    check_limit(int((rules > 0).sum(axis=0).max()), MAX_REQUIRED_PARENTS, "required parents of one variable")
    return rules


def _families(scorer: Scorer, candidates: Ints, rules: Ints, edge_prior: float) -> Work[Families]:
    subsets = np.arange(2 ** candidates.shape[1])
    scores = np.empty((len(candidates), len(subsets)))
    for child, own in enumerate(candidates.tolist()):
        scores[child] = scorer.subsets(child, tuple(own))
        yield child / len(candidates)
    ruled = rules[candidates, np.arange(len(candidates))[:, None]]
    for child, place in np.argwhere(ruled).tolist():
        scores[child, (subsets >> place & 1) != (ruled[child, place] > 0)] = -np.inf
    return families_of(np.ascontiguousarray(candidates), scores + edge_prior * np.bitwise_count(subsets))


def learning(
    samples: Samples, required: Pairs = (), forbidden: Pairs = (), seed: int = 0, start: Structure | None = None
) -> Work[Structure]:
    """Yield progress. With a `start`, a search only refines that earlier answer."""
    samples = samples.reordered(sorted(samples.variables))
    size, scorer, stream = len(samples.variables), Scorer(samples), random_stream(seed)
    rules = _rules(samples.variables, required, forbidden)
    forced = (rules > 0).astype(np.uint8)
    if required:
        Dag.from_parents(samples.variables, parents_of(forced))  # Names a cycle among them.
    if size <= EXACT_VARIABLES:
        others = np.nonzero(~np.eye(size, dtype=bool))[1].reshape(size, size - 1)
        families = yield from _families(scorer, others, rules, 0.0)
        best = best_dag(families, exact.orders(families.maxima, 1, stream, True)[0], stream)[0]
        draw = partial(_exact_draws, families, stream, seed)
        return Structure(samples, exact.edge_probabilities(families), best, draw, True)
    best, families, order = yield from _search(
        scorer, rules, forced if start is None else start.best, start is None, stream
    )
    orders = search.wander(families, order, np.ones(_DRAWS * (10 if start is None else 2)), stream)[0]
    draws, scores = draw_dags(families, orders[:: len(orders) // _DRAWS].copy(), stream)
    touched = samples.touched
    reversible = ((rules == 0) & (rules.T == 0) & ~touched & ~touched[:, None]).astype(np.uint8)
    for dag in draws:
        shuffle_within_class(dag, reversible, stream)
    return Structure(samples, draws.mean(axis=0), best, lambda: (draws, scores), False)


def _exact_draws(families: Families, stream: Ints, seed: int) -> tuple[Bits, Floats]:
    stream = stream.copy()
    draws, scores = draw_dags(families, exact.orders(families.sums, 3 * _DRAWS, stream, False), stream)
    weights = (1 / exact.orders_that_fit(draws)).cumsum()
    kept = np.searchsorted(weights, (np.arange(_DRAWS) + 0.5) / _DRAWS * weights[-1])
    kept = np.random.default_rng(seed).permutation(kept)
    return draws[kept], scores[kept]


def _search(scorer: Scorer, rules: Ints, best: Bits, thorough: bool, stream: Ints) -> Work[tuple[Bits, Families, Ints]]:
    """Anneal the order, choose candidates again around the best DAG so far, and repeat."""
    size, rows = len(best), len(scorer.samples.values)
    count = (10 if thorough else 8) - 2 * (scorer.cost > 1000)
    rounds, turns = (12, 1500 * 60 // max(size, 60)) if thorough else (2, 250)
    # Each edge has odds of 2 in n beforehand, which expects about one parent a variable.
    edge_prior, top = math.log(2 / size), -np.inf
    order = np.array(Dag.from_parents(scorer.samples.variables, parents_of(best)).order())
    for turn in range(rounds):
        candidates = search.candidates_for(scorer, best, rules, count)
        families = yield from reporting(_families(scorer, candidates, rules, edge_prior), constant(turn / rounds))
        temperatures = np.geomspace(max(2.0, rows / (30 if turn % 2 else 100)), 0.7, turns)
        visited, scores = search.wander(families, order.copy(), temperatures, stream)
        for trial in (order, visited[scores.argmax()]):
            dag, score = best_dag(families, trial, stream)
            if score > top:
                best, top, order = dag, score, trial.copy()
    return (
        best,
        (yield from _families(scorer, search.candidates_for(scorer, best, rules, count), rules, edge_prior)),
        order,
    )


def learn(samples: Samples, required: Pairs = (), forbidden: Pairs = (), seed: int = 0) -> Structure:
    """Exact up to 14 variables, under a uniform prior over DAGs; beyond, sampled under a sparsity prior."""
    return finished(learning(samples, required, forbidden, seed))
