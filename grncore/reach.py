"""What the allowed perturbations could settle without help from noise, given the states that they can reach."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from grncore.actions import FLIP, OFF, ON, Action
from grncore.attractors import EXHAUSTIVE_GENES
from grncore.candidates import (
    Tables,
    candidate_signs,
    candidates_of,
    count_of,
    edges_of,
    fill_contexts,
    kinds_on,
    links_into,
    models_of,
    outputs,
    tables_of,
)
from grncore.ceiling import best_confidence
from grncore.dynamics import step
from grncore.jit import Bits, Floats, Ints, allocating
from grncore.problem import Problem, Unknown
from grncore.simulator import draw_signs, truth_chances
from grncore.states import code_of

_WIRINGS = 243  # Up to this many are all tried; beyond, as many are drawn.
_WORK = 1_500_000  # States visited and candidates compared, after which no more wirings are tried.


@dataclass(frozen=True)
class OutOfReach:
    edge: Unknown
    remedy: Action  # A perturbation that would lead to a state that tells more.

    def __str__(self) -> str:
        return f"{self.edge} needs a state that the allowed perturbations cannot reach. This would: {self.remedy}."


@dataclass(frozen=True)
class Reach:
    ceiling: float
    exact: bool  # False if only a sample of the possible true wirings was tried.
    missed: tuple[OutOfReach, ...]


@lru_cache(maxsize=16)
def reach(problem: Problem, truth: str = "network") -> Reach | None:
    """None past the size at which states can be listed."""
    if len(problem.genes) > EXHAUSTIVE_GENES or not problem.unknown or not problem.actions:
        return None
    tables, effects = tables_of(problem), problem.moves.effects[:-1]
    masks = np.stack([(effects == effect) @ (1 << np.arange(len(problem.genes))) for effect in (FLIP, OFF, ON)], axis=1)
    readable = (effects <= FLIP).sum(axis=0) > 0
    wirings, weights, exact = _wirings(truth_chances(problem, truth))
    values: list[float] = []
    missed: dict[Unknown, OutOfReach] = {}
    known: dict[tuple[int, bytes], tuple[Ints, Floats]] = {}
    work = 0
    for model in models_of(tables, wirings):
        if work > _WORK:
            break
        met, images, visited = _explore(tables, model, masks, problem.start_state)
        work, confidence, contexts = work + visited + 2 ** len(problem.genes) // 200, 1.0, np.flatnonzero(met)
        for slot, gene in enumerate(tables.uncertain):
            strides = links_into(tables, gene)[1]
            low, high = tables.origin[gene] + strides.clip(max=0).sum(), tables.origin[gene] + strides.clip(min=0).sum()
            rows = np.unique(tables.row_of[contexts[(low <= contexts) & (contexts <= high) & readable[gene]]])
            if (key := (slot, rows.tobytes())) not in known:
                kinds = kinds_on(tables.bits, rows, count_of(tables, slot))
                known[key] = kinds, best_confidence(tables, slot, kinds)
                work += len(kinds) * (len(rows) // 100 + 1)
            kinds, best = known[key]
            work, confidence = work + 200, confidence * best[model[gene]]
            for edge, rival in _rivals(tables, slot, kinds, model[gene]) if readable[gene] else ():
                if problem.unknown[edge] not in missed:
                    remedy = _remedy(problem, slot, model[gene], rival, images)
                    missed[problem.unknown[edge]] = OutOfReach(problem.unknown[edge], remedy)
        values.append(confidence)
    mean = float(np.average(values, weights=weights[: len(values)]))
    return Reach(mean, exact and len(values) == len(wirings), tuple(missed.values()))


def _wirings(chances: Floats) -> tuple[Ints, Floats, bool]:
    """Possible true wirings in random order, their weights, and whether that is all of them."""
    rng = np.random.default_rng(0)
    if (chances > 0).sum(axis=1).prod(dtype=float) > _WIRINGS:
        return draw_signs(chances, _WIRINGS, rng), np.ones(_WIRINGS), False
    digits = np.zeros((1, 0), np.int64)
    for row in chances:
        digits = np.array([[*start, digit] for start in digits for digit in np.flatnonzero(row)])
    digits = rng.permutation(digits)
    return digits - 1, chances[np.arange(len(chances)), digits].prod(axis=1), True


@allocating
def _explore(tables: Tables, model: Ints, masks: Ints, start: Bits) -> tuple[Bits, NDArray[np.int32], int]:
    """Breadth-first search. Return the contexts met, some states as they are before a perturbation, and a count."""
    state, contexts, nothing = start.copy(), np.empty(len(start), np.int64), np.zeros(len(start), np.uint8)
    met, queued, stepped = (
        np.zeros(len(tables.row_of), np.uint8),
        np.zeros(1 << len(start), np.uint8),
        np.zeros(1 << len(start), np.uint8),
    )
    queue, images = np.empty(1 << len(start), np.int32), np.empty(16, np.int32)
    queue[0], done, count, image_count = code_of(start), 0, 1, 0
    queued[queue[0]] = 1
    while done < count:
        for gene in range(len(state)):
            state[gene] = queue[done] >> gene & 1
        fill_contexts(tables, state, contexts)
        for context in contexts:
            met[context] = 1
        step(tables, model, contexts, nothing, 0.0, model, state)
        image, done = code_of(state), done + 1
        if not stepped[image]:
            stepped[image] = 1
            if image_count < len(images):
                images[image_count], image_count = image, image_count + 1
            for action in range(len(masks)):
                code = (image ^ masks[action, 0]) & ~masks[action, 1] | masks[action, 2]
                if not queued[code]:
                    queued[code], queue[count], count = 1, code, count + 1
    return met, images[:image_count], count


def _rivals(tables: Tables, slot: int, kinds: Ints, true: int) -> Iterator[tuple[int, int]]:
    """Edges with a wrong sign that only unreachable states would rule out, and a candidate that has it."""
    own, edges = candidates_of(tables, slot), edges_of(tables, slot)
    alike = np.flatnonzero((kinds == kinds[true]) & (tables.prior[own] > 0))
    inseparable = tables.kind[own][alike] == tables.kind[own][true]
    if not inseparable.all():
        for edge, signs in zip(edges, candidate_signs(len(edges))[alike].T, strict=True):
            if len(rivals := alike[~np.isin(signs, signs[inseparable])]):
                yield edge, rivals[0]


def _remedy(problem: Problem, slot: int, true: int, rival: int, images: NDArray[np.int32]) -> Action:
    """The fewest genes to set, after some reachable state, for the two candidates to disagree."""
    tables = tables_of(problem)
    gene = tables.uncertain[slot]
    regulators, strides = links_into(tables, gene)
    codes, contexts = np.zeros(1, np.int64), tables.origin[[gene]]
    for regulator, stride in zip(regulators, strides, strict=True):
        codes, contexts = np.append(codes, codes | 1 << regulator), np.append(contexts, contexts + stride)
    rows, inverse = np.unique(tables.row_of[contexts], return_inverse=True)
    telling = np.array([np.ptp(outputs(tables, row, count_of(tables, slot))[[true, rival]]) > 0 for row in rows])
    wanted = codes[telling[inverse]][:100_000]
    changes = (wanted[:, None] ^ images) & codes[-1]
    best = np.unravel_index(np.bitwise_count(changes).argmin(), changes.shape)
    changed = [g for g in regulators if (changes[best] or codes[-1]) >> g & 1]
    off, on = (tuple(problem.genes[g] for g in changed if wanted[best[0]] >> g & 1 == value) for value in (0, 1))
    return Action(off=off, on=on)
