"""Family scores: the log marginal likelihood of a variable given its parents, by BDeu or BGe.

Families are asked for as a *walk*: entry (depth, v) keeps the first depth − 1 parents of the family before it and
adds v. Work on the shared parents is then done once. A walk's first score is that of no parents.
"""

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grncore.bayesnet.graph import Dag, members
from grncore.bayesnet.samples import Samples
from grncore.jit import Floats, Ints, allocating

_SMALL_COUNT = 48
_RIDGE = 0.5  # BGe's prior scatter for a prior sample size of 1 and n + 2 degrees of freedom, on standardised data.


@cache
def _subset_walk(count: int) -> tuple[Ints, Ints]:
    subsets = np.arange(1, 2**count)
    return np.bitwise_count(subsets).astype(np.int64), np.bitwise_count((subsets & -subsets) - 1).astype(np.int64)


class Scorer:
    """A row in which a variable was manipulated leaves that variable's own family, and no other."""

    def __init__(self, samples: Samples, prior_size: float = 1.0) -> None:
        self.samples, self.prior_size = samples, float(prior_size)
        self.sizes = np.array([len(states) for states in samples.states])
        self._columns: NDArray[Any]
        self._summaries: dict[bytes, tuple[NDArray[Any], ...]] = {}
        self._subsets: dict[tuple[int, tuple[int, ...]], Floats] = {}
        if samples.discrete:
            rows = np.ascontiguousarray(samples.values, np.uint8)
            _, first, self._pattern = np.unique(
                rows.view(f"V{rows.shape[1]}").ravel(), return_index=True, return_inverse=True
            )
            self._columns = np.ascontiguousarray(rows[first].T)
        else:
            values = np.ascontiguousarray(samples.values)  # Rounding must not depend on how they were laid out.
            self._columns = (values - values.mean(axis=0)) / np.maximum(values.std(axis=0), 1e-300)

    @property
    def cost(self) -> int:
        """Of one family, in rows."""
        return self._columns.shape[1] if self.samples.discrete else 10

    def _summary(self, variable: int) -> tuple[NDArray[Any], ...]:
        kept = ~self.samples.manipulated[:, variable]
        if (key := kept.tobytes()) not in self._summaries:
            if self.samples.discrete:
                self._summaries[key] = (np.bincount(self._pattern[kept], minlength=self._columns.shape[1]),)
            else:
                rows = self._columns[kept]
                scatter = rows.T @ rows - np.outer(rows.sum(axis=0), rows.sum(axis=0)) / (len(rows) + 1)
                self._summaries[key] = scatter + _RIDGE * np.eye(len(scatter)), np.array(len(rows))
        return self._summaries[key]

    def walk(self, variable: int, depths: Sequence[int] | Ints, parents: Sequence[int] | Ints) -> Floats:
        steps, summary = (np.asarray(depths, np.int64), np.asarray(parents, np.int64)), self._summary(variable)
        if self.samples.discrete:
            return _bdeu(self._columns, summary[0], self.sizes, self.prior_size, variable, *steps)
        return _bge(summary[0], int(summary[1]), variable, *steps)

    def subsets(self, variable: int, candidates: tuple[int, ...]) -> Floats:
        """The score of every subset of the candidates, by bit set."""
        if (variable, candidates) not in self._subsets:
            depths, places = _subset_walk(len(candidates))
            self._subsets[variable, candidates] = self.walk(variable, depths, np.array(candidates, np.int64)[places])
        return self._subsets[variable, candidates]

    def additions(self, variable: int, parents: Sequence[int]) -> Floats:
        """What each other variable would add to a family's score; −∞ for itself and its parents."""
        others = [other for other in range(len(self.sizes)) if other != variable and other not in parents]
        scores = self.walk(
            variable, [*range(1, len(parents) + 1), *[len(parents) + 1] * len(others)], [*parents, *others]
        )
        gains = np.full(len(self.sizes), -np.inf)
        gains[others] = scores[len(parents) + 1 :] - scores[len(parents)]
        return gains

    def family(self, variable: int, parents: Sequence[int]) -> float:
        return float(self.walk(variable, range(1, len(parents) + 1), parents)[-1])


def score(dag: Dag, samples: Samples, prior_size: float = 1.0) -> float:
    """log P(data | DAG). `prior_size` is BDeu's equivalent sample size."""
    scorer = Scorer(samples.reordered(dag.variables), prior_size)
    return sum(scorer.family(variable, list(members(bits))) for variable, bits in enumerate(dag.parents))


@allocating
def _log_rising(counts: Ints, prior: float, small: Ints) -> float:
    """The sum of log Γ(prior + count) − log Γ(prior). Most counts are small, and are tallied first."""
    total, most, base = 0.0, 0, math.lgamma(prior)
    small[:] = 0
    for count in counts:
        if count < _SMALL_COUNT:
            small[count], most = small[count] + 1, max(most, count)
        else:
            total += math.lgamma(prior + count) - base
    rising = 0.0
    for count in range(1, most + 1):
        rising += math.log(prior + (count - 1))
        total += small[count] * rising
    return total


@allocating
def _bdeu(
    columns: NDArray[np.uint8], weights: Ints, sizes: Ints, prior_size: float, child: int, depths: Ints, parents: Ints
) -> Floats:
    rows, states, deepest = len(weights), sizes[child], depths.max() if len(depths) else 0
    groups, configurations = np.zeros((deepest + 1, rows), np.int32), np.ones(deepest + 1)
    seen, counts = np.ones(deepest + 1, np.int64), np.zeros(max(rows, 1) * states, np.int64)
    renumbered, totals = np.empty(max(rows, 1) * sizes.max(), np.int32), np.zeros(max(rows, 1), np.int64)
    scores, small, own = np.empty(len(depths) + 1), np.empty(_SMALL_COUNT, np.int64), columns[child]
    for at in range(len(scores)):
        depth = depths[at - 1] if at else 0
        group = groups[depth]
        if at:  # Split the groups of rows by one more parent, numbering only those that occur.
            column, size, above, found = columns[parents[at - 1]], sizes[parents[at - 1]], groups[depth - 1], 0
            renumbered[: seen[depth - 1] * size] = -1
            for row in range(rows):
                key = above[row] * size + column[row]
                if renumbered[key] < 0:
                    renumbered[key], found = found, found + 1
                group[row] = renumbered[key]
            seen[depth], configurations[depth] = found, configurations[depth - 1] * size
        counts[: seen[depth] * states], totals[: seen[depth]] = 0, 0
        for row in range(rows):
            counts[group[row] * states + own[row]] += weights[row]
            totals[group[row]] += weights[row]
        prior = prior_size / configurations[depth]
        scores[at] = _log_rising(counts[: seen[depth] * states], prior / states, small) - _log_rising(
            totals[: seen[depth]], prior, small
        )
    return scores


@allocating
def _bge(scatter: Floats, rows: int, child: int, depths: Ints, parents: Ints) -> Floats:
    """Kuipers, Moffa & Heckerman's corrected form, with one more row of a Cholesky factor for each parent."""
    size = (depths.max() if len(depths) else 0) + 1
    factor, chosen, towards = np.zeros((size, size)), np.zeros(size, np.int64), np.zeros(size)
    log_determinant, residual, constant = np.zeros(size), np.full(size, scatter[child, child]), np.empty(size)
    for depth in range(size):
        constant[depth] = (
            math.lgamma((rows + depth + 3) / 2) - math.lgamma((depth + 3) / 2) + (depth + 1.5) * math.log(_RIDGE)
        )
    constant -= (rows * math.log(math.pi) + math.log(rows + 1)) / 2
    scores = np.empty(len(depths) + 1)
    for at in range(len(scores)):
        depth = depths[at - 1] if at else 0
        if at:
            last, parent = depth - 1, parents[at - 1]
            chosen[last], pivot, cross = parent, scatter[parent, parent], scatter[parent, child]
            for column in range(last):
                value = scatter[parent, chosen[column]]
                for earlier in range(column):
                    value -= factor[last, earlier] * factor[column, earlier]
                value = factor[last, column] = value / factor[column, column]
                pivot, cross = pivot - value * value, cross - value * towards[column]
            factor[last, last] = math.sqrt(pivot)
            towards[last] = cross / factor[last, last]
            log_determinant[depth], residual[depth] = (
                log_determinant[last] + math.log(pivot),
                residual[last] - towards[last] ** 2,
            )
        scores[at] = constant[depth] - log_determinant[depth] / 2 - (rows + depth + 3) / 2 * math.log(residual[depth])
    return scores
