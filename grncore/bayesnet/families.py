"""Scored families in tables, and what can be read off them once an order of the variables is given."""

import math
from typing import NamedTuple

import numpy as np

from grncore.jit import Bits, Floats, Ints, allocating, inlined, uniform


class Families(NamedTuple):
    """A set of parents is a bit set over the variable's own candidates."""

    candidates: Ints  # (variables, K)
    bit: Ints  # [child, other]: the other's bit among the child's candidates, or 0.
    scores: Floats  # (variables, 2^K), with the prior; −∞ where a constraint rules the family out.
    sums: Floats  # The log sum over subsets,
    maxima: Floats  # and their maximum.


@allocating
def families_of(candidates: Ints, scores: Floats) -> Families:
    bit, sums, maxima = np.zeros((len(scores), len(scores)), np.int64), scores.copy(), scores.copy()
    for child in range(len(scores)):
        for place, other in enumerate(candidates[child]):
            bit[child, other] = 1 << place
            for subset in range(scores.shape[1]):
                if subset >> place & 1:
                    sums[child, subset] = log_add(sums[child, subset], sums[child, subset ^ 1 << place])
                    maxima[child, subset] = max(maxima[child, subset], maxima[child, subset ^ 1 << place])
    return Families(candidates, bit, scores, sums, maxima)


@inlined
def log_add(first: float, second: float) -> float:
    high, low = max(first, second), min(first, second)
    return high if low <= high - 37 else high + math.log1p(math.exp(low - high))


@allocating
def allowed_by(families: Families, order: Ints) -> Ints:
    """Per variable, its candidates that come before it."""
    allowed = np.zeros(len(order), np.int64)
    for place, child in enumerate(order):
        for other in order[:place]:
            allowed[child] |= families.bit[child, other]
    return allowed


@allocating
def _fill_dag(families: Families, order: Ints, stream: Ints, best: bool, dag: Bits) -> float:
    """Write the best DAG that fits an order, or a draw, as a [parent, child] matrix. Return its score."""
    total = 0.0
    for child, allowed in enumerate(allowed_by(families, order)):
        scores, subset, chosen, left = families.scores[child], 0, 0, uniform(stream)
        while True:
            if best and scores[subset] == families.maxima[child, allowed]:
                chosen = subset
                break
            if not best and scores[subset] > families.sums[child, allowed] - 30:
                chosen, left = subset, left - math.exp(scores[subset] - families.sums[child, allowed])
            if subset == allowed or left < 0:
                break
            subset = (subset - allowed) & allowed
        total += scores[chosen]
        for place, parent in enumerate(families.candidates[child]):
            dag[parent, child] = chosen >> place & 1
    return total


@allocating
def shuffle_within_class(dag: Bits, reversible: Bits, stream: Ints) -> None:
    """Reverse covered edges at random. The score stays, and members that fit many orders lose their head start."""
    parents, children = np.nonzero(dag)
    for _ in range(8 * len(parents)):
        edge = int(uniform(stream) * len(parents))
        parent, child = parents[edge], children[edge]
        if reversible[parent, child] and uniform(stream) < 0.8:
            covered = True
            for other in range(len(dag)):
                if other != parent and dag[other, parent] != dag[other, child]:
                    covered = False
                    break
            if covered:
                dag[parent, child], dag[child, parent], parents[edge], children[edge] = 0, 1, child, parent


@allocating
def draw_dags(families: Families, orders: Ints, stream: Ints) -> tuple[Bits, Floats]:
    dags, scores = np.zeros((len(orders), orders.shape[1], orders.shape[1]), np.uint8), np.empty(len(orders))
    for at in range(len(orders)):
        scores[at] = _fill_dag(families, orders[at], stream, False, dags[at])
    return dags, scores


def best_dag(families: Families, order: Ints, stream: Ints) -> tuple[Bits, float]:
    dag = np.zeros((len(order), len(order)), np.uint8)
    return dag, _fill_dag(families, order, stream, True, dag)
