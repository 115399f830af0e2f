"""The posterior over wirings: one table per gene, since it factorises by target (eq. 16, 17)."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grncore.actions import FLIP, Action, moves_of
from grncore.candidates import ALL_ON, Tables, candidates_of, fill_contexts, output, signs_of, tables_of
from grncore.draws import Draws, draws_from
from grncore.errors import InputError, check_choice, quoted
from grncore.jit import Bits, Floats, Ints, inlined, kernel, pick, uniform, vectorised
from grncore.problem import Problem
from grncore.settings import BELIEFS

TIE = 1 - 1e-9  # Probabilities this close to the maximum share it.
_RULED_OUT = 2**30
_POWERS = 4096


class Beliefs(NamedTuple):
    """One belief per trial. The exact one counts mispredictions, so no evidence is ever lost to underflow."""

    probability: Floats  # (trials, candidates)
    misses: NDArray[np.int32]  # (trials, candidates)
    marginals: Floats  # (trials, unknown edges, 3)
    best: Floats  # (trials, slots): the probability of the likeliest signs of the gene's edges in focus.
    prior: Floats
    odds: Floats  # odds[k] = (noise / (1 - noise))^k, and 0 where that is negligible.
    paper: bool
    scratch: Floats


def prior_beliefs(tables: Tables, trials: int, noise: float, kind: str = "exact") -> Beliefs:
    check_choice("The belief", kind, BELIEFS)
    ratio = noise / (1 - noise)
    beliefs = Beliefs(
        probability=np.empty((trials, len(tables.prior))),
        misses=np.empty((trials, len(tables.prior)), np.int32),
        marginals=np.empty((trials, len(tables.edges), 3)),
        best=np.empty((trials, len(tables.uncertain))),
        prior=tables.prior.copy(),
        odds=ratio ** np.arange(min(_POWERS, 2 + int(-170 / math.log10(ratio))) if ratio else 2, dtype=float),
        paper=kind == "paper",
        scratch=np.empty(np.diff(tables.first).max(initial=1)),
    )
    _reset_all(tables, beliefs)
    return beliefs


def copied(beliefs: Beliefs) -> Beliefs:
    return Beliefs._make(np.copy(part) if isinstance(part, np.ndarray) else part for part in beliefs)


@kernel
def _reset_all(tables: Tables, beliefs: Beliefs) -> None:
    for trial in range(len(beliefs.best)):
        reset(tables, beliefs, trial)


@kernel
def reset(tables: Tables, beliefs: Beliefs, trial: int) -> None:
    for candidate in range(len(beliefs.prior)):
        beliefs.probability[trial, candidate] = beliefs.prior[candidate]
        beliefs.misses[trial, candidate] = 0 if beliefs.prior[candidate] > 0 else _RULED_OUT
    for slot in range(len(tables.uncertain)):
        summarise(tables, beliefs, trial, slot)


@inlined
def observe(tables: Tables, beliefs: Beliefs, trial: int, contexts: Ints, effects: Bits, following: Bits) -> int:
    """Apply Bayes' rule to one transition. Return a gene that nothing explains (at noise 0), else -1."""
    for gene in range(len(following)):
        if effects[gene] > FLIP:
            continue  # A gene that was set says nothing about its rule.
        row, seen = tables.row_of[contexts[gene]], following[gene] ^ effects[gene]
        if row > ALL_ON:
            if not _weigh(tables, beliefs, trial, tables.slot_of[gene], row, seen):
                return gene
        elif row != seen and beliefs.odds[1] == 0:
            return gene
    return -1


@inlined
def _weigh(tables: Tables, beliefs: Beliefs, trial: int, slot: int, row: int, seen: int) -> bool:
    first, last = tables.first[slot], tables.first[slot + 1]
    probability, misses = beliefs.probability[trial, first:last], beliefs.misses[trial, first:last]
    odds, total = beliefs.odds, 0.0
    if beliefs.paper:
        for candidate in range(len(probability)):
            probability[candidate] *= odds[output(tables.bits, row, candidate) ^ seen]
            total += probability[candidate]
    else:
        fewest, prior = _RULED_OUT, beliefs.prior[first:last]
        for candidate in range(len(misses)):
            misses[candidate] += output(tables.bits, row, candidate) ^ seen
            fewest = min(fewest, misses[candidate])
        if fewest > 0 and odds[1] == 0:
            return False
        for candidate in range(len(misses)):
            behind = misses[candidate] - fewest
            weight = odds[behind] if behind < len(odds) else odds[1] ** behind if len(odds) == _POWERS else 0.0
            probability[candidate] = prior[candidate] * weight
            total += probability[candidate]
    if total == 0:
        return False
    scale = 1 / total
    for candidate in range(len(probability)):
        probability[candidate] *= scale
    summarise(tables, beliefs, trial, slot)
    return True


@inlined
def summarise(tables: Tables, beliefs: Beliefs, trial: int, slot: int) -> None:
    """Refresh a gene's marginals and maximum. The paper's belief then forgets all but the marginals (eq. 9)."""
    probability = beliefs.probability[trial, tables.first[slot] : tables.first[slot + 1]]
    edges = tables.edges[tables.edge_start[slot] : tables.edge_start[slot + 1]]
    marginals, table, size = beliefs.marginals[trial], probability, len(probability)
    for edge in edges:
        size //= 3
        low = middle = high = 0.0
        for index in range(size):
            a, b, c = table[index], table[size + index], table[2 * size + index]
            low, middle, high = low + a, middle + b, high + c
            beliefs.scratch[index] = a + b + c
        marginals[edge, 0], marginals[edge, 1], marginals[edge, 2] = low, middle, high
        table = beliefs.scratch
    if beliefs.paper:
        multiply_out(marginals, edges, probability)
    best, group = 0.0, tables.group[slot]
    if group == 1:
        for value in probability:
            best = max(best, value)
    else:
        for start in range(0, len(probability), group):
            best = max(best, _total(probability[start : start + group]))
    beliefs.best[trial, slot] = best


@kernel
def multiply_out(marginals: Floats, edges: Ints, probability: Floats) -> None:
    """Fill a gene's table with the product of its edges' marginals, kept clear of underflow."""
    floor, size = 2.0 ** -(900 // len(edges)), 1
    probability[0] = 1.0
    for edge in edges[::-1]:
        for sign in (2, 1, 0):
            chance = max(marginals[edge, sign], floor) if marginals[edge, sign] > 0 else 0.0
            for index in range(size):
                probability[sign * size + index] = probability[index] * chance
        size *= 3


@vectorised
def _total(values: Floats) -> float:
    total = 0.0
    for index in range(len(values)):
        total += values[index]
    return total


@inlined
def log_confidence(beliefs: Beliefs, trial: int) -> float:
    total = 0.0
    for best in beliefs.best[trial]:
        total += math.log(best)
    return min(total, 0.0)


@kernel
def share_correct(tables: Tables, beliefs: Beliefs, trial: int, truth: Ints) -> float:
    """1 / (number of tied MAP models) if the truth is among them, else 0."""
    share = 1.0
    for slot, gene in enumerate(tables.uncertain):
        probability = beliefs.probability[trial, tables.first[slot] : tables.first[slot + 1]]
        group, top = tables.group[slot], beliefs.best[trial, slot] * TIE
        own = truth[gene] // group * group
        if _total(probability[own : own + group]) < top:
            return 0.0
        tied = 0
        for start in range(0, len(probability), group):
            tied += (probability[start] if group == 1 else _total(probability[start : start + group])) >= top
        share /= tied
    return share


@inlined
def draw_model(tables: Tables, probability: Floats, stream: Ints, model: Ints) -> None:
    for slot, gene in enumerate(tables.uncertain):
        model[gene] = pick(probability[tables.first[slot] : tables.first[slot + 1]], uniform(stream))


@dataclass(frozen=True)
class Belief:
    """What is believed about a problem's unknown edges. `updated` returns a new belief."""

    problem: Problem
    arrays: Beliefs

    @classmethod
    def prior(cls, problem: Problem, kind: str = "exact") -> Belief:
        return cls(problem, prior_beliefs(tables_of(problem), 1, problem.noise, kind))

    def updated(self, state: ArrayLike, action: Action, following: ArrayLike) -> Belief:
        """The belief after seeing `state` turn into `following` under `action`."""
        genes = self.problem.genes
        for values in (np.asarray(state), np.asarray(following)):
            if values.shape != (len(genes),) or not np.isin(values, (0, 1)).all():
                raise InputError(f"A state must be {len(genes)} values, each 0 or 1.")
        arrays = copied(self.arrays)
        before, after = np.array(state, np.uint8), np.array(following, np.uint8)
        effects = moves_of([action], genes).effects[0]
        gene = _observe_once(tables_of(self.problem), arrays, before, np.empty(len(genes), np.int64), effects, after)
        if gene >= 0:
            raise InputError(f"At noise 0, no candidate rule of {quoted(genes[gene])} explains this observation.")
        return Belief(self.problem, arrays)

    @property
    def marginals(self) -> Floats:
        """(unknown edges, 3): the probabilities of inhibits, absent and activates."""
        return self.arrays.marginals[0].copy()

    @property
    def confidence(self) -> float:
        """The probability of the likeliest wiring (eq. 5), over the edges in focus."""
        return float(self.arrays.best[0].prod())

    def draws(self) -> Draws:
        return draws_from(tables_of(self.problem), self.arrays.probability[0])

    def map_model(self) -> tuple[list[int], int]:
        """The signs of a likeliest wiring (eq. 4), and how many wirings tie for that place."""
        tables = tables_of(self.problem)
        model, tied = np.zeros(len(self.problem.genes), np.int64), 1
        for slot, gene in enumerate(tables.uncertain):
            table = self.arrays.probability[0, candidates_of(tables, slot)]
            model[gene] = table.argmax()
            tied *= int((table >= table.max() * TIE).sum())
        return signs_of(tables, model).tolist(), tied


@kernel
def _observe_once(tables: Tables, beliefs: Beliefs, state: Bits, contexts: Ints, effects: Bits, following: Bits) -> int:
    fill_contexts(tables, state, contexts)
    return observe(tables, beliefs, 0, contexts, effects, following)
