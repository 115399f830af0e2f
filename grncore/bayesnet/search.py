"""Beyond the exact size: sampling orders of the variables, over a few candidate parents for each."""

import math

import numpy as np

from grncore.bayesnet.families import Families, allowed_by
from grncore.bayesnet.scores import Scorer
from grncore.jit import Bits, Floats, Ints, allocating, pick, uniform

_FORBIDDEN = -1e9  # A finite stand-in for −∞, so that differences stay numbers.


def candidates_for(scorer: Scorer, dag: Bits, rules: Ints, count: int) -> Ints:
    """Per variable: its required parents, its neighbours in `dag`, then those that would add most."""
    size = len(dag)
    gains = np.column_stack([scorer.additions(child, np.flatnonzero(dag[:, child]).tolist()) for child in range(size)])
    spouses = (dag.astype(float) @ dag.T) > 0
    near = ((dag + dag.T).astype(float) @ (dag + dag.T)) > 0
    promise = np.maximum(gains, gains.T)
    promise = np.where(near, np.maximum(promise, 0) + 2 * spouses, promise)
    promise[dag.T > 0], promise[dag > 0], promise[rules > 0], promise[rules < 0] = 1e12, 1e13, 1e14, -1e14
    np.fill_diagonal(promise, -np.inf)
    return np.sort(np.argsort(-promise, axis=0, kind="stable")[:count].T, axis=1)


@allocating
def wander(families: Families, order: Ints, temperatures: Floats, stream: Ints) -> tuple[Ints, Floats]:
    """For each temperature, move every variable once to a place drawn from all places (Gibbs).

    Return the order after each round, and the score of the best DAG that fits it.
    """
    count, bit, sums = len(order), families.bit, families.sums
    allowed, weights = allowed_by(families, order), np.empty(count)
    visited, bests = np.empty((len(temperatures), count), np.int64), np.zeros(len(temperatures))
    for turn, temperature in enumerate(temperatures):
        for _ in range(count):
            place = int(uniform(stream) * count)
            mover = order[place]
            for at in range(place, 0, -1):
                order[at] = order[at - 1]
            own, others, weights[0] = 0, 0.0, max(sums[mover, 0], _FORBIDDEN)
            for at in range(1, count):
                other = order[at]
                own |= bit[mover, other]
                if bit[other, mover]:
                    with_mover = allowed[other] = allowed[other] | bit[other, mover]
                    others += max(sums[other, with_mover ^ bit[other, mover]], _FORBIDDEN) - max(
                        sums[other, with_mover], _FORBIDDEN
                    )
                weights[at] = others + max(sums[mover, own], _FORBIDDEN)
            top, total, last, value = weights.max(), 0.0, np.inf, 0.0
            for at in range(count):
                if weights[at] != last:
                    last, value = weights[at], math.exp((weights[at] - top) / temperature)
                weights[at], total = value, total + value
            place, allowed[mover] = pick(weights, uniform(stream) * total), 0
            for at in range(place):
                other = order[at] = order[at + 1]
                allowed[mover], allowed[other] = allowed[mover] | bit[mover, other], allowed[other] & ~bit[other, mover]
            order[place] = mover
        visited[turn] = order
        for variable in range(count):
            bests[turn] += families.maxima[variable, allowed[variable]]
    return visited, bests
