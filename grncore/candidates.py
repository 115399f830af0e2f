"""Each gene as a list of candidate rules, in tables that no longer know threshold from logic.

A state gives each gene a *context*: its origin plus one stride for each regulator that is on. The context
names a *row*, which holds one bit per candidate: whether that rule turns the gene on. A candidate's number,
written in base 3, spells the signs of the gene's unknown edges.
"""

from collections.abc import Sequence
from functools import lru_cache, reduce
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grncore import logic
from grncore.errors import InputError, quoted
from grncore.jit import Bits, Floats, Ints, inlined, kernel, scramble
from grncore.network import SIGNS, Logic, Network, Threshold
from grncore.problem import Problem, Unknown

MAX_TABLE_BYTES = 512 * 2**20
ALL_OFF, ALL_ON = 0, 1  # Rows on which every candidate agrees. Any other row is an offset into `bits`.


class Tables(NamedTuple):
    origin: Ints  # (genes,)
    target_start: Ints  # Gene g, when on, adds stride[i] to target[i], for i in target_start[g]:target_start[g + 1].
    target: Ints
    stride: Ints
    row_of: NDArray[np.int32]  # By context.
    bits: Ints
    uncertain: Ints  # The genes with more than one candidate; "slot" is a position in this list.
    slot_of: Ints  # (genes,): -1 for a known gene.
    first: Ints  # Slot u owns candidates first[u]:first[u + 1] of any per-candidate array.
    edge_start: Ints  # Slot u owns the unknown edges edges[edge_start[u]:edge_start[u + 1]], leading digit first.
    edges: Ints
    group: Ints  # Runs of this many candidates agree on the edges in focus, which are the leading digits.
    kind: Ints  # Per candidate: the first one of its gene with the same truth table.
    prior: Floats


@inlined
def fill_contexts(tables: Tables, state: Bits, contexts: Ints) -> None:
    for gene in range(len(state)):
        contexts[gene] = tables.origin[gene]
    for gene in range(len(state)):
        if state[gene]:
            shift_contexts(tables, gene, 1, contexts)


@inlined
def shift_contexts(tables: Tables, gene: int, change: int, contexts: Ints) -> None:
    for link in range(tables.target_start[gene], tables.target_start[gene + 1]):
        contexts[tables.target[link]] += change * tables.stride[link]


@inlined
def output(bits: Ints, row: int, candidate: int) -> int:
    return row if row <= ALL_ON else bits[row + (candidate >> 6)] >> (candidate & 63) & 1


def rows_at(tables: Tables, states: Bits) -> NDArray[np.int32]:
    """(states, genes): the row of each gene in each state."""
    rows = np.empty(states.shape, np.int32)
    _fill_rows(tables, np.array(states, np.uint8, order="C"), np.empty(len(tables.origin), np.int64), rows)
    return rows


@kernel
def _fill_rows(tables: Tables, states: Bits, contexts: Ints, rows: NDArray[np.int32]) -> None:
    for index, state in enumerate(states):
        fill_contexts(tables, state, contexts)
        for gene in range(len(state)):
            rows[index, gene] = tables.row_of[contexts[gene]]


def outputs(tables: Tables, row: int, count: int) -> Bits:
    """A row, unpacked: what each of a gene's `count` candidates gives."""
    if row <= ALL_ON:
        return np.full(count, row, np.uint8)
    return np.unpackbits(tables.bits[row : row + count // 64 + 1].view(np.uint8), count=count, bitorder="little")


@lru_cache(maxsize=16)
def candidate_signs(count: int) -> NDArray[np.int8]:
    """(3^count, count): the signs that each candidate gives to a gene's unknown edges."""
    return np.array(list(product(SIGNS, repeat=count)), np.int8).reshape(3**count, count)


def count_of(tables: Tables, slot: int) -> int:
    return int(tables.first[slot + 1] - tables.first[slot])


def edges_of(tables: Tables, slot: int) -> Ints:
    return tables.edges[tables.edge_start[slot] : tables.edge_start[slot + 1]]


def candidates_of(tables: Tables, slot: int) -> slice:
    return slice(tables.first[slot], tables.first[slot + 1])


def joint(tables: Tables, chances: Floats) -> Floats:
    """Per-candidate probabilities from independent per-edge ones (eq. 3)."""
    slots = range(len(tables.uncertain))
    return np.concatenate([[], *(reduce(np.multiply.outer, chances[edges_of(tables, u)]).ravel() for u in slots)])


def signs_of(tables: Tables, models: Ints) -> Ints:
    """(..., unknown edges): the signs in models given as one candidate per gene."""
    signs = np.zeros((*models.shape[:-1], len(tables.edges)), np.int64)
    for slot, gene in enumerate(tables.uncertain):
        edges = edges_of(tables, slot)
        signs[..., edges] = candidate_signs(len(edges))[models[..., gene]]
    return signs


def models_of(tables: Tables, signs: Ints) -> Ints:
    """The inverse of `signs_of`."""
    models = np.zeros((*signs.shape[:-1], len(tables.origin)), np.int64)
    for slot, gene in enumerate(tables.uncertain):
        edges = edges_of(tables, slot)
        models[..., gene] = (signs[..., edges] + 1) @ 3 ** np.arange(len(edges))[::-1]
    return models


def kinds_on(bits: Ints, rows: NDArray[Any], count: int) -> Ints:
    """For each of `count` candidates, the first that agrees with it on all these rows."""
    hashes = np.zeros(count, np.int64)
    _hash_columns(bits, np.unique(rows).astype(np.int64), hashes)
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    return first[inverse]


@kernel
def _hash_columns(bits: Ints, rows: Ints, hashes: Ints) -> None:
    for row in rows:
        if row > ALL_ON:
            salt = scramble(row)
            for start in range(0, len(hashes), 64):
                word, part = bits[row + (start >> 6)], hashes[start : start + 64]
                for offset in range(len(part)):
                    part[offset] += salt & -(word >> offset & 1)


def _packed(on: NDArray[np.bool_]) -> Ints:
    """Pack the last axis into 64-bit words."""
    packed = np.packbits(on, axis=-1, bitorder="little")
    return np.pad(packed, [(0, 0)] * (on.ndim - 1) + [(0, -packed.shape[-1] % 8)]).view(np.int64)


class _Gene(NamedTuple):
    strides: dict[str, int]
    origin: int
    rows: NDArray[Any]


class _Builder:
    """Collects rows, sharing them between genes that have the same ones."""

    def __init__(self) -> None:
        self.blocks = [np.zeros(2, np.int64)]
        self.words = 2
        self.size = 0
        self.sum_rows: dict[tuple[int, int], Ints] = {}

    def reserve(self, size: int, gene: str) -> None:
        self.size += size
        if self.size > MAX_TABLE_BYTES:
            raise InputError(
                f"With {quoted(gene)}, the candidate rules are past the limit of {MAX_TABLE_BYTES >> 20} MB. "
                "Mark fewer edges unknown on the genes that have the longest rules."
            )

    def add(self, block: Ints, candidates: int) -> Ints:
        every = _packed(np.ones(candidates, bool))
        block = block & every
        rows = np.where(block.any(axis=1), ALL_ON, ALL_OFF)
        split = (rows == ALL_ON) & (block != every).any(axis=1)
        rows[split] = self.words + block.shape[1] * np.arange(split.sum())
        self.blocks.append(block[split].ravel())
        self.words += len(self.blocks[-1])
        return rows

    def rows_reaching(self, count: int, needed: int) -> Ints:
        """For each on/off pattern of `count` unknown inputs, the row of "their sum is at least `needed`"."""
        if not -count < needed <= count:
            return np.full(2**count, ALL_ON if needed <= 0 else ALL_OFF)
        if (count, needed) not in self.sum_rows:
            sums = np.zeros((1, 3**count), np.int8)
            for signs in candidate_signs(count).T:
                sums = np.concatenate([sums, sums + signs])
            self.sum_rows[count, needed] = self.add(_packed(sums >= needed), 3**count)
        return self.sum_rows[count, needed]

    def threshold(self, gene: str, rule: Threshold, unknown: Sequence[str | None]) -> _Gene:
        known = {name: sign for name, sign in rule.inputs if name not in unknown}
        patterns = np.arange(2 ** len(unknown))
        memory = np.zeros_like(patterns)
        if rule.remembers and gene in unknown:
            memory = patterns >> unknown.index(gene) & 1
        elif rule.remembers:
            known[gene] = known.get(gene, 0) + 1
        low = sum(min(weight, 0) for weight in known.values())
        high = sum(max(weight, 0) for weight in known.values())
        rows = np.zeros((high - low + 1, len(patterns)), np.int32)
        # A lone self-activation that also keeps ties weighs 2, and then no state has the sum in between.
        for total in range(low, high + 1, 2 if list(known.values()) == [2] else 1):
            for held in {0, memory[-1]}:
                reached = self.rows_reaching(len(unknown), rule.needed - total - held)
                rows[total - low, memory == held] = reached[memory == held]
        strides = {name: weight * len(patterns) for name, weight in known.items()}
        strides |= {name: 1 << position for position, name in enumerate(unknown) if name is not None}
        always_on = 1 << unknown.index(None) if None in unknown else 0
        rows[:, patterns & always_on != always_on] = ALL_OFF
        return _Gene(strides, always_on - low * len(patterns), rows.ravel())

    def logic(self, gene: str, rule: Logic, unknown: Sequence[Any]) -> _Gene:
        """The table of `rule.with_signs` for every candidate at once."""
        names = list(dict.fromkeys([*rule.signs, *unknown]))
        strides = {name: 1 << position for position, name in enumerate(names)}
        count, words = 2 ** len(names), -(-(3 ** len(unknown)) // 64)
        self.reserve(count * (4 + 8 * words * bool(unknown)), gene)
        if not unknown:
            table = logic.truth_table(rule.expression, names).to_bytes(-(-count // 8), "little")
            return _Gene(strides, 0, np.unpackbits(np.frombuffer(table, np.uint8), count=count, bitorder="little"))
        signs = candidate_signs(len(unknown))
        having = {name: {s: _packed(signs[:, i] == s) for s in SIGNS} for i, name in enumerate(unknown)}
        rows, chunk = [], max(1, 2**16 // words)
        for start in range(0, count, chunk):
            contexts = np.arange(start, min(start + chunk, count))[:, None]
            value = {name: -(contexts >> position & 1) for position, name in enumerate(names)}
            leaves: dict[str, tuple[Any, Any]] = {name: (value[name], -1) for name in names}
            for name in rule.signs.keys() & having.keys():
                kept = rule.signs[name] or 1
                leaves[name] = value[name] & having[name][kept] | ~value[name] & having[name][-kept], ~having[name][0]
            on = logic.evaluate(rule.expression, leaves.__getitem__)[0]
            new = [name for name in unknown if name not in rule.signs]
            for name in new:
                on = on | value[name] & having[name][1]
            for name in new:
                on = on & ~(value[name] & having[name][-1])
            rows.append(self.add(np.broadcast_to(on, (len(contexts), words)), len(signs)))
        return _Gene(strides, 0, np.concatenate(rows))


def tables_of(problem: Problem) -> Tables:
    return _tables(problem.network, problem.unknown)


@lru_cache(maxsize=8)
def _tables(network: Network, unknown: tuple[Unknown, ...]) -> Tables:
    focused = [edge.focus for edge in unknown] if any(edge.focus for edge in unknown) else [True] * len(unknown)
    edges_into: list[list[int]] = [[] for _ in network.genes]
    for position in sorted(range(len(unknown)), key=lambda position: not focused[position]):
        edges_into[network.index[unknown[position].target]].append(position)

    builder, genes = _Builder(), []
    for name, rule, edges in zip(network.genes, network.rules, edges_into, strict=True):
        doubted = [unknown[position].regulator for position in edges]
        genes.append(
            builder.logic(name, rule, doubted) if isinstance(rule, Logic) else builder.threshold(name, rule, doubted)
        )
    bits = np.concatenate(builder.blocks)
    links = sorted(
        (network.index[name], g, stride) for g, gene in enumerate(genes) for name, stride in gene.strides.items()
    )
    regulator, target, stride = np.array(links, np.int64).reshape(-1, 3).T.copy()
    uncertain = [gene for gene, edges in enumerate(edges_into) if edges]
    slot_of = np.full(len(genes), -1)
    slot_of[uncertain] = np.arange(len(uncertain))
    kinds: dict[tuple[int, bytes], Ints] = {}
    keys = [(3 ** len(edges_into[gene]), np.unique(genes[gene].rows).astype(np.int64).tobytes()) for gene in uncertain]
    for count, rows in set(keys):
        kinds[count, rows] = kinds_on(bits, np.frombuffer(rows, np.int64), count)
    tables = Tables(
        origin=np.cumsum([0, *(len(gene.rows) for gene in genes)])[:-1] + np.array([g.origin for g in genes], np.int64),
        target_start=np.searchsorted(regulator, np.arange(len(genes) + 1)),
        target=target,
        stride=stride,
        row_of=np.concatenate([np.zeros(0, np.int32), *(gene.rows for gene in genes)], dtype=np.int32),
        bits=bits,
        uncertain=np.array(uncertain, np.int64),
        slot_of=slot_of,
        first=np.cumsum([0, *(count for count, _ in keys)]),
        edge_start=np.cumsum([0, *(len(edges_into[gene]) for gene in uncertain)]),
        edges=np.array([position for edges in edges_into for position in edges], np.int64),
        group=np.array([3 ** sum(not focused[e] for e in edges_into[gene]) for gene in uncertain], np.int64),
        kind=np.concatenate([np.zeros(0, np.int64), *(kinds[key] for key in keys)]),
        prior=np.zeros(0),
    )
    return tables._replace(prior=joint(tables, np.array([edge.chances for edge in unknown])))


def links_into(tables: Tables, gene: int) -> tuple[Ints, Ints]:
    """The genes that a gene's context depends on, and their strides."""
    links = np.flatnonzero(tables.target == gene)
    return np.searchsorted(tables.target_start, links, side="right") - 1, tables.stride[links]
