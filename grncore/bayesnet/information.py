"""Expected information gain: simulate each manipulation's rows, and see how far they would settle the edges."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from grncore.bayesnet.learning import Structure
from grncore.jit import Bits, Floats, Ints, allocating, inlined, kernel, pick, random_stream, uniform

_WORLDS = 32
_MOST_CELLS = 2_000_000
_MOST_SIMULATED = 10  # Variables. With more, a few hundred draws cannot stand for the posterior after new rows.


class _Urns(NamedTuple):
    """The counts so far, prior included, of every family that some drawn DAG has."""

    child: Ints
    strides: Ints  # (families, variables): what each parent's state adds to the cell.
    start: Ints
    counts: Floats  # For each configuration of parents: a count for each state, then their total.


def expected_information(structure: Structure, rows: int = 50, seed: int = 0) -> Floats:
    """Per variable, the bits of doubt about edges that `rows` samples with it manipulated are expected to remove."""
    samples, draws = structure.samples, structure.drawn[0]
    if samples.discrete and len(samples.variables) <= _MOST_SIMULATED:
        sizes = np.array([len(states) for states in samples.states])
        keys = (draws.transpose(0, 2, 1) @ (1 << np.arange(len(sizes)))) * len(sizes) + np.arange(len(sizes))
        distinct, family = np.unique(keys, return_inverse=True)
        child, parents = distinct % len(sizes), distinct[:, None] // len(sizes) >> np.arange(len(sizes)) & 1
        spans = (sizes[child, None] + 1.0) * np.cumprod(np.where(parents, sizes, 1.0), axis=1)
        if spans[:, -1].sum() <= _MOST_CELLS:
            start = np.append(0, spans[:, -1].cumsum()).astype(np.int64)
            urns = _Urns(child, (parents * spans // sizes).astype(np.int64), start, np.zeros(start[-1]))
            _fill(
                urns, sizes, np.ascontiguousarray(samples.values, np.int64), np.ascontiguousarray(samples.manipulated)
            )
            return _gains(urns, sizes, draws, family, rows, random_stream(seed))
    return _doubt_about_targets(draws)


def _doubt_about_targets(draws: Bits) -> Floats:
    """The limit of many rows, in which a manipulation reveals exactly which variables it acts on."""
    targets = np.packbits(draws, axis=2)
    counts = (np.unique(own.copy().view(f"V{own.shape[1]}"), return_counts=True)[1] for own in targets.swapaxes(0, 1))
    return np.array([entr(count / len(draws)).sum() / math.log(2) for count in counts])


@allocating
def _fill(urns: _Urns, sizes: Ints, values: Ints, manipulated: Bits) -> None:
    for family, child in enumerate(urns.child):
        counts, states = urns.counts[urns.start[family] : urns.start[family + 1]], sizes[child]
        counts[:] = (states + 1) / len(counts) / states
        counts[states :: states + 1] *= states
        for row in range(len(values)):
            if not manipulated[row, child]:
                cell = 0
                for parent in range(len(sizes)):
                    cell += urns.strides[family, parent] * values[row, parent]
                counts[cell + values[row, child]] += 1
                counts[cell + states] += 1


@allocating
def _simulate(urns: _Urns, sizes: Ints, dag: Bits, families: Ints, target: int, stream: Ints, values: Ints) -> None:
    """Drawing from an urn and adding each draw to it is the same as drawing the tables first."""
    done, cells = np.zeros(len(sizes), np.uint8), np.empty(values.shape[1], np.int64)
    luck = np.empty(values.shape)
    for child in range(len(sizes)):
        for row in range(values.shape[1]):
            luck[child, row] = uniform(stream)
    while not done.all():
        for child in range(len(sizes)):
            if not done[child] and _covers(done, dag[:, child]):
                family, states, done[child] = families[child], sizes[child], 1
                counts = urns.counts[urns.start[family] : urns.start[family + 1]].copy()
                _fill_cells(urns.strides[family], values, cells)
                for row, cell in enumerate(cells):
                    drawn = pick(counts[cell : cell + states], luck[child, row] * counts[cell + states])
                    values[child, row] = int(luck[child, row] * states) if child == target else drawn
                    counts[cell + drawn] += 1
                    counts[cell + states] += 1


@inlined
def _covers(done: Bits, parents: Bits) -> bool:
    missing = 0
    for variable in range(len(done)):
        missing += parents[variable] > done[variable]
    return missing == 0


@inlined
def _fill_cells(strides: Ints, values: Ints, cells: Ints) -> None:
    cells[:] = 0
    for parent, stride in enumerate(strides):
        if stride:
            for row in range(len(cells)):
                cells[row] += stride * values[parent, row]


@kernel
def _log_predictive(urns: _Urns, family: int, states: int, values: Ints, cells: Ints, counts: Floats) -> float:
    """`counts` equals the urns' counts before and after: copying back is quicker than subtracting.

    Indices are unsigned, which spares numba's check for negative ones.
    """
    _fill_cells(urns.strides[family], values, cells)
    start, own = urns.start[family], values[urns.child[family]]
    total, above, below = 0.0, 1.0, 1.0
    for row in range(len(cells)):
        drawn, whole = np.uint64(start + cells[row] + own[row]), np.uint64(start + cells[row] + states)
        above, below = above * counts[drawn], below * counts[whole]
        counts[drawn] += 1
        counts[whole] += 1
        if row % 32 == 31:
            total, above, below = total + math.log(above / below), 1.0, 1.0
    for row in range(len(cells)):
        drawn, whole = np.uint64(start + cells[row] + own[row]), np.uint64(start + cells[row] + states)
        counts[drawn], counts[whole] = urns.counts[drawn], urns.counts[whole]
    return total + math.log(above / below)


@allocating
def _edge_doubt(urns: _Urns, family_of: Ints, scores: Floats) -> float:
    """The sum over pairs of the entropy of their relation, in bits, with draws weighted by their families' scores."""
    (draws, size), total, doubt = family_of.shape, 0.0, 0.0
    logs, weights, edges = np.zeros(draws), np.zeros(len(scores)), np.zeros((size, size))
    for at in range(draws):
        for child in range(size):
            logs[at] += scores[np.uint64(family_of[at, child])]
    top = logs.max()
    for at in range(draws):
        if logs[at] > top - 8:
            weight = math.exp(logs[at] - top)
            total += weight
            for child in range(size):
                weights[np.uint64(family_of[at, child])] += weight
    for family, child in enumerate(urns.child):
        for parent in range(size):
            edges[parent, child] += weights[family] * (urns.strides[family, parent] > 0)
    for a in range(size):
        for b in range(a):
            for weight in (edges[a, b], edges[b, a], total - edges[a, b] - edges[b, a]):
                doubt -= weight / total * math.log2(max(weight / total, 1e-300))
    return doubt


@allocating
def _gains(urns: _Urns, sizes: Ints, draws: Bits, family_of: Ints, rows: int, stream: Ints) -> Floats:
    values, cells = np.zeros((len(sizes), rows), np.int64), np.empty(rows, np.int64)
    scores, counts = np.zeros(len(urns.child)), urns.counts.copy()
    gains = np.full(len(sizes), _edge_doubt(urns, family_of, scores))
    for target in range(len(sizes)):
        luck = stream.copy()  # Every manipulation meets the same worlds.
        for world in range(_WORLDS):
            _simulate(urns, sizes, draws[world], family_of[world], target, luck, values)
            scores[:] = 0.0
            for family, child in enumerate(urns.child):
                if child != target:
                    scores[family] = _log_predictive(urns, family, sizes[child], values, cells, counts)
            gains[target] -= _edge_doubt(urns, family_of, scores) / _WORLDS
    return np.maximum(gains, 0.0)
