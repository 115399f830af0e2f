"""What unlimited data could settle. Candidates with the same truth table behave alike for ever."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from grncore.candidates import Tables, candidate_signs, candidates_of, edges_of, joint, tables_of
from grncore.jit import Floats, Ints
from grncore.network import SIGNS, Threshold
from grncore.problem import Problem, Unknown
from grncore.settings import TRUTHS
from grncore.simulator import truth_chances
from grncore.words import listed


@dataclass(frozen=True)
class Twins:
    """Two signs of an edge that behave alike."""

    edge: Unknown
    signs: tuple[int, int]
    always: bool  # Whatever the gene's other unknown edges are.
    supposed: bool  # In the supposed wiring.
    sentence: str


def best_confidence(tables: Tables, slot: int, kinds: Ints) -> Floats:
    """Per candidate: the confidence that is left if it is true and all other kinds have been ruled out."""
    prior, count = tables.prior[candidates_of(tables, slot)], len(kinds)
    cells, inverse = np.unique(kinds * count + np.arange(count) // tables.group[slot], return_inverse=True)
    best = np.zeros(count)
    np.maximum.at(best, cells // count, np.bincount(inverse, prior))
    return best[kinds] / np.maximum(np.bincount(kinds, prior)[kinds], 1e-300)


def ceiling(problem: Problem, truth: str = "network") -> float:
    """The mean confidence that unlimited data would give."""
    tables = tables_of(problem)
    chances, product = joint(tables, truth_chances(problem, truth)), 1.0
    for slot in range(len(tables.uncertain)):
        own = candidates_of(tables, slot)
        product *= float(chances[own] @ best_confidence(tables, slot, tables.kind[own]))
    return min(product, 1.0)


def ceilings(problem: Problem) -> dict[str, float]:
    return {truth: ceiling(problem, truth) for truth in TRUTHS}


@lru_cache(maxsize=16)
def twins(problem: Problem) -> tuple[Twins, ...]:
    """Every pair of signs that no experiment can tell apart, always or in some wirings of the same gene."""
    tables, found = tables_of(problem), []
    truths = joint(tables, truth_chances(problem, "network"))
    for slot in range(len(tables.uncertain)):
        own, edges = candidates_of(tables, slot), edges_of(tables, slot)
        possible = tables.prior[own] > 0
        kinds, true = tables.kind[own][possible], truths[own][possible] > 0
        for edge, signs in zip(edges, candidate_signs(len(edges))[possible].T, strict=True):
            seen = {sign: np.bincount(kinds[signs == sign], minlength=len(possible)) > 0 for sign in SIGNS}
            for first, second in combinations(SIGNS, 2):
                shared = seen[first] & seen[second]
                if shared.any():
                    always = bool((seen[first] == seen[second]).all())
                    supposed = bool(shared[kinds[true]].all() and np.isin(signs[true], (first, second)).all())
                    unknown = problem.unknown[edge]
                    sentence = _sentence(problem, unknown, (first, second), always, supposed)
                    found.append(Twins(unknown, (first, second), always, supposed, sentence))
    return tuple(sorted(found, key=lambda pair: (not pair.supposed, not pair.always, problem.unknown.index(pair.edge))))


def _sentence(problem: Problem, edge: Unknown, signs: tuple[int, int], always: bool, supposed: bool) -> str:
    names = listed([f"“{problem.sign_names(edge)[sign + 1]}”" for sign in signs])
    rule, target = problem.network.rule(edge.target), edge.target
    siblings = {other.regulator for other in problem.unknown if other.target == target}
    reason = f"the rule of {target} gives the same result either way"
    if isinstance(rule, Threshold):
        activated = rule.needed <= 0 or rule.remembers or any(s > 0 and name not in siblings for name, s in rule.inputs)
        if not activated and signs == (-1, 0):
            reason = (
                f"inhibiting {target} changes nothing " + ("since" if always else "when") + " nothing else activates it"
            )
        else:
            reason = f"the other inputs of {target} then decide its value"
    if always:
        return f"{edge}: {names} can never be told apart: {reason}."
    where = (
        "in the supposed wiring"
        if supposed
        else "in some wirings other than the supposed one"
        if edge.sign is not None
        else "in some wirings"
    )
    return f"{edge}: {names} behave alike {where}: {reason}."
