"""Synchronous attractors and their basins, without noise: exhaustive for small networks, sampled beyond."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from grncore.actions import Action, moves_of
from grncore.candidates import Tables, fill_contexts, shift_contexts, tables_of
from grncore.dynamics import run, step
from grncore.errors import check_limit
from grncore.jit import Bits, Ints, kernel
from grncore.network import Network
from grncore.problem import Problem
from grncore.states import code_of, state_key, states_of
from grncore.words import counted

EXHAUSTIVE_GENES = 22
MOST_LISTED = 1000
_SAMPLES = 2000
_SAMPLING_WORK = 200_000_000  # Gene and edge updates, over all samples.


@dataclass(frozen=True)
class Attractor:
    states: Bits  # (period, genes)
    basin: int  # The number of states that lead to it; an estimate when sampled.
    share: float


@dataclass(frozen=True)
class Attractors:
    largest: tuple[Attractor, ...]
    count: int  # When sampled, how many were found.
    exact: bool
    unsettled: float = 0.0  # The share of sampled runs that were cut off before they repeated.

    def __str__(self) -> str:
        found = counted(self.count, "attractor")
        cut = f"; {self.unsettled:.0%} of them had not settled when cut off" if self.unsettled else ""
        return found if self.exact else f"{found} found from {_SAMPLES:,} sampled start states (there may be more{cut})"


def successors(network: Network, held: Action = Action()) -> NDArray[np.int32]:
    """The code of the state that follows each state."""
    check_limit(len(network.genes), EXHAUSTIVE_GENES, "genes for a table of every state")
    tables, genes = tables_of(Problem(network)), len(network.genes)
    following = np.empty(2**genes, np.int32)
    effects = moves_of([held], network.genes).effects[0]
    _fill_successors(
        tables, np.zeros(genes, np.int64), tables.origin.copy(), effects, np.empty(genes, np.uint8), following
    )
    return following


@kernel
def _fill_successors(
    tables: Tables, model: Ints, contexts: Ints, effects: Bits, state: Bits, following: NDArray[np.int32]
) -> None:
    code = 0
    for count in range(len(following)):
        if count:  # In Gray-code order one gene changes at a time.
            gene = 0
            while not count >> gene & 1:
                gene += 1
            code ^= 1 << gene
            shift_contexts(tables, gene, 2 * (code >> gene & 1) - 1, contexts)
        step(tables, model, contexts, effects, 0.0, model, state)
        following[code] = code_of(state)


@kernel
def _label_basins(following: NDArray[np.int32], label: NDArray[np.int32]) -> None:
    """Label each state with one state of its attractor. Labels come in as -1."""
    for start in range(len(following)):
        state = start
        while label[state] == -1:
            label[state], state = -2, following[state]
        found = state if label[state] == -2 else label[state]
        state = start
        while label[state] == -2:
            label[state], state = found, following[state]


@lru_cache(maxsize=32)
def attractors_of(network: Network, held: Action = Action()) -> Attractors:
    """The attractors when `held` is applied at every step."""
    genes = len(network.genes)
    if genes > EXHAUSTIVE_GENES:
        return _sampled(network, held)
    following = successors(network, held)
    label = np.full(len(following), -1, np.int32)
    _label_basins(following, label)
    basins = np.bincount(label)
    members = np.flatnonzero(basins)
    largest = []
    for member in members[np.argsort(-basins[members], kind="stable")[:MOST_LISTED]].tolist():
        cycle = [member]
        while (code := following.item(cycle[-1])) != member:
            cycle.append(code)
        states = states_of(np.roll(cycle, -np.argmin(cycle)), genes)
        largest.append(Attractor(states, int(basins[member]), float(basins[member] / len(label))))
    return Attractors(tuple(largest), len(members), True)


def _sampled(network: Network, held: Action) -> Attractors:
    tables, genes = tables_of(Problem(network)), len(network.genes)
    states = np.random.default_rng(0).integers(2, size=(_SAMPLES, genes), dtype=np.uint8)
    periods, (model, contexts) = np.zeros(_SAMPLES, np.int64), np.zeros((2, genes), np.int64)
    effects = moves_of([held], network.genes).effects[0]
    most = max(64, _SAMPLING_WORK // _SAMPLES // (genes + len(tables.target)))
    _settle(tables, model, contexts, effects, states, np.empty(genes, np.uint8), most, periods)
    settled = periods > 0
    found, first, hits = np.unique(states[settled], axis=0, return_index=True, return_counts=True)
    largest = tuple(
        Attractor(
            run(network, found[i], [held] * (periods[settled][first[i]] - 1)),
            int(hits[i]) * 2**genes // _SAMPLES,
            float(hits[i] / _SAMPLES),
        )
        for i in np.argsort(-hits, kind="stable")[:MOST_LISTED]
    )
    return Attractors(largest, len(found), False, float(1 - settled.mean()))


@kernel
def _settle(
    tables: Tables, model: Ints, contexts: Ints, effects: Bits, states: Bits, state: Bits, most: int, periods: Ints
) -> None:
    """Replace each state by the least-hashed state of its attractor (Brent's cycle finding)."""
    for sample, kept in enumerate(states):
        fill_contexts(tables, kept, contexts)
        anchor, least, since, leash = state_key(kept), 0, 0, 1
        for _ in range(most):
            step(tables, model, contexts, effects, 0.0, model, state)
            fill_contexts(tables, state, contexts)
            key, since = state_key(state), since + 1
            if since == 1 or key < least:
                least = key
                for gene in range(len(state)):
                    kept[gene] = state[gene]
            if key == anchor:
                periods[sample] = since
                break
            if since == leash:
                anchor, since, leash = key, 0, 2 * leash


def resting_states(network: Network) -> list[Attractor]:
    """The fixed points found, largest basin first."""
    return [attractor for attractor in attractors_of(network).largest if len(attractor.states) == 1]
