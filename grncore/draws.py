"""Weighted draws from a belief: all that a planning policy gets to see of it."""

import math
from typing import NamedTuple

import numpy as np

from grncore.candidates import Tables
from grncore.jit import Floats, Ints, kernel, random_stream, uniform

MOST = 32  # Draws per gene, so that any set of them fits one word.
NEGLIGIBLE = 1e-5  # Relative to the gene's likeliest rule.


class Draws(NamedTuple):
    """For each uncertain gene, its plausible rules, or a weighted sample of them where there are many."""

    rules: Ints  # (slots, MOST), in increasing order.
    weights: Floats  # (slots, MOST), summing to 1; 0 past `counts`.
    counts: Ints  # (slots,)


def empty_draws(tables: Tables) -> Draws:
    slots = len(tables.uncertain)
    return Draws(np.zeros((slots, MOST), np.int64), np.zeros((slots, MOST)), np.zeros(slots, np.int64))


def draws_from(tables: Tables, probability: Floats, seed: int = 0) -> Draws:
    draws = empty_draws(tables)
    fill_draws(tables, probability, random_stream(seed), draws)
    return draws


@kernel
def fill_draws(tables: Tables, probability: Floats, stream: Ints, draws: Draws) -> float:
    """Return the doubt that experiments could still remove: minus the log probability of the likeliest behaviour."""
    doubt = 0.0
    for slot in range(len(tables.uncertain)):
        first, last = tables.first[slot], tables.first[slot + 1]
        rules, weights = draws.rules[slot], draws.weights[slot]
        count = _draw_rules(probability[first:last], stream, rules, weights)
        total, likeliest = 0.0, 0.0
        for index in range(count):
            total += weights[index]
            alike = 0.0
            for other in range(index, count):
                alike += weights[other] * (tables.kind[first + rules[other]] == tables.kind[first + rules[index]])
            likeliest = max(likeliest, alike)
        if tables.group[slot] < last - first:
            doubt += math.log(total / likeliest)
        for index in range(MOST):
            weights[index] = weights[index] / total if index < count else 0.0
        draws.counts[slot] = count
    return doubt


@kernel
def _draw_rules(probability: Floats, stream: Ints, rules: Ints, weights: Floats) -> int:
    floor = 0.0
    for value in probability:
        floor = max(floor, value * NEGLIGIBLE)
    count, roots = 0, 0.0
    for candidate, value in enumerate(probability):
        if value > floor:
            if count < MOST:
                rules[count], weights[count] = candidate, value
            count += 1
            roots += math.sqrt(value)
    if count <= MOST:
        return count
    # Stratified by the root of the probability, so that the rivals of a clear leader are still drawn.
    count, stratum, passed, position = 0, 0, 0.0, uniform(stream)
    for candidate, value in enumerate(probability):
        if value > floor:
            passed += math.sqrt(value) * MOST / roots
            before = stratum
            while position < passed and stratum < MOST:
                stratum += 1
                position = stratum + uniform(stream)
            if stratum > before:
                rules[count], weights[count] = candidate, (stratum - before) * math.sqrt(value)
                count += 1
    return count
