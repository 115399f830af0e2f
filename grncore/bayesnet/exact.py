"""Sums over every DAG by dynamic programming over subsets. Every other variable must be a candidate, in order."""

import math

import numpy as np

from grncore.bayesnet.families import Families, log_add
from grncore.jit import Bits, Floats, Ints, allocating, inlined, pick, signed, uniform


@inlined
def _own(subset: int, variable: int) -> int:
    """A set of variables as a set of this one's candidates."""
    low = (1 << variable) - 1
    return subset & low | subset >> 1 & ~low


@allocating
def edge_probabilities(families: Families) -> Floats:
    """[parent, child] under a uniform prior over DAGs, in n·3^n steps (Tian & He 2009).

    The DAGs on a set are summed by inclusion and exclusion over their sinks. No term exceeds the sum, so little
    cancels. The edge probabilities are the derivatives of the log total, taken backwards through the same terms.
    """
    count = len(families.sums)
    full, sums = (1 << count) - 1, families.sums
    top, total = np.full(full + 1, -np.inf), np.zeros(full + 1)  # The sum over a set is total × exp(top).
    top[0], total[0] = 0.0, 1.0
    for subset in range(1, full + 1):
        for sink in range(count):
            if subset >> sink & 1:
                top[subset] = max(top[subset], top[subset ^ 1 << sink] + sums[sink, _own(subset, sink)])
    logs, signs, sinks = np.zeros(full + 1), np.ones(full + 1), np.zeros(full + 1, np.int64)
    for base in range(full):
        if top[base] == -np.inf:
            continue
        for at in range(1, _fill_terms(sums, base, logs, signs, sinks)):
            share = top[base] + logs[at] - top[base | sinks[at]]
            if share > -45:
                total[base | sinks[at]] += signs[at] * total[base] * math.exp(share)

    pull, edges = np.zeros(full + 1), np.zeros((count, count))
    pull[full] = 1 / total[full]
    for base in range(full - 1, -1, -1):
        if top[base] == -np.inf:
            continue
        size = _fill_terms(sums, base, logs, signs, sinks)
        for at in range(1, size):
            share = top[base] + logs[at] - top[base | sinks[at]]
            logs[at] = signs[at] * pull[base | sinks[at]] * math.exp(share) if share > -45 else 0.0
        logs[0] = 0.0
        while size > 1:  # Fold the terms in half for each sink, last first.
            size, weight = size // 2, 0.0
            for at in range(size):
                weight += logs[size + at]
                logs[at] += logs[size + at]
            child = int(math.log2(sinks[size]))
            for parent in range(count):
                if weight != 0 and base >> parent & 1:
                    without = sums[child, _own(base ^ 1 << parent, child)] - sums[child, _own(base, child)]
                    edges[parent, child] -= weight * total[base] * math.expm1(without)
        pull[base] = logs[0]
    return np.minimum(np.maximum(edges, 0.0), 1.0)


@inlined
def _fill_terms(sums: Floats, base: int, logs: Floats, signs: Floats, sinks: Ints) -> int:
    """Every set of sinks that could be added to `base`, with its log weight and sign. Return their number."""
    logs[0], signs[0], sinks[0], size = 0.0, -1.0, 0, 1
    for sink in range(len(sums)):
        if not base >> sink & 1:
            weight = sums[sink, _own(base, sink)]
            for at in range(size):
                logs[size + at], signs[size + at], sinks[size + at] = (
                    logs[at] + weight,
                    -signs[at],
                    sinks[at] | 1 << sink,
                )
            size *= 2
    return size


@allocating
def orders(tables: Floats, draws: int, stream: Ints, best: bool) -> Ints:
    """Exact draws of an order from the tables of sums, or the order of the best DAG from those of maxima."""
    count = len(tables)
    totals, weights = np.full(1 << count, -np.inf), np.empty(count)
    totals[0] = 0.0
    for subset in range(1, 1 << count):
        for last in range(count):
            if subset >> last & 1:
                value = totals[subset ^ 1 << last] + tables[last, _own(subset, last)]
                totals[subset] = max(totals[subset], value) if best else log_add(totals[subset], value)
    found = np.empty((draws, count), np.int64)
    for order in found:
        subset = (1 << count) - 1
        for place in range(count - 1, -1, -1):
            for last in range(count):
                inside = subset >> last & 1
                weights[last] = (
                    math.exp(totals[subset ^ 1 << last] + tables[last, _own(subset, last)] - totals[subset])
                    if inside
                    else 0.0
                )
            order[place] = weights.argmax() if best else pick(weights, uniform(stream))
            subset ^= 1 << order[place]
    return found


@allocating
def orders_that_fit(dags: Bits) -> Floats:
    """Drawing an order and then a DAG favours each DAG by this number, which a resampling then undoes."""
    count = dags.shape[1]
    ways, parents, found = np.empty(1 << count), np.empty(count, np.int64), np.empty(len(dags))
    for at, dag in enumerate(dags):
        parents[:], ways[:], ways[0] = 0, 0.0, 1.0
        for parent in range(count):
            for child in range(count):
                parents[child] |= signed(dag[parent, child]) << parent
        for placed in range(len(ways)):
            if ways[placed]:
                for child in range(count):
                    if not placed >> child & 1 and parents[child] & ~placed == 0:
                        ways[placed | 1 << child] += ways[placed]
        found[at] = ways[-1]
    return found
