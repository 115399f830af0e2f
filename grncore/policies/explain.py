"""Why a perturbation is worth making, in bits and in a sentence."""

from typing import NamedTuple

import numpy as np

from grncore.belief import Belief
from grncore.candidates import ALL_ON, candidate_signs, count_of, edges_of, links_into, outputs, rows_at, tables_of
from grncore.draws import Draws
from grncore.dynamics import perturbed
from grncore.jit import Bits, Floats
from grncore.policies.lookahead import Lookahead
from grncore.problem import Problem
from grncore.simulator import Trial
from grncore.words import counted, listed

_WORTH_SAYING = 0.05  # Bits.


class Forecast(NamedTuple):
    """What the reading after a state is expected to bring."""

    turns_on: Floats  # Per gene.
    bits: float
    edge_bits: Floats  # Per unknown edge.
    edge_doubt: Floats  # Per unknown edge: its entropy now, in bits.
    after: Draws  # The draws that agree with the likeliest reading.


def entropy(chances: Floats, axis: int | None = None) -> Floats:
    chances = np.clip(chances, 1e-300, 1)
    return np.asarray(-(chances * np.log2(chances)).sum(axis=axis))


def _information(joint: Floats) -> float:
    return max(0.0, float(entropy(joint.sum(axis=0)) + entropy(joint.sum(axis=1)) - entropy(joint)))


def forecast(problem: Problem, draws: Draws, state: Bits) -> Forecast:
    tables = tables_of(problem)
    rows = rows_at(tables, state[None])[0]
    turns_on, bits = (rows == ALL_ON).astype(float), 0.0
    edge_bits, edge_doubt = np.zeros((2, len(problem.unknown)))
    weights = draws.weights.copy()
    for slot, gene in enumerate(tables.uncertain):
        on = outputs(tables, rows[gene], count_of(tables, slot))[draws.rules[slot]]
        turns_on[gene] = draws.weights[slot] @ on
        weights[slot] *= np.where(on == (turns_on[gene] >= 0.5), 1, max(problem.noise, 1e-9))
        joint = draws.weights[slot][:, None] * np.where(on[:, None] == (0, 1), 1 - problem.noise, problem.noise)
        bits += _information(joint)
        edges = edges_of(tables, slot)
        for edge, signs in zip(edges, candidate_signs(len(edges))[draws.rules[slot]].T, strict=True):
            by_sign = (signs == np.array([[-1], [0], [1]])) @ joint
            edge_bits[edge], edge_doubt[edge] = _information(by_sign), entropy(by_sign.sum(axis=1))
    return Forecast(
        turns_on, bits, edge_bits, edge_doubt, draws._replace(weights=weights / weights.sum(axis=1, keepdims=True))
    )


def likeliest_next(problem: Problem, coming: Forecast, action: int) -> Bits:
    values = (coming.turns_on >= 0.5).tolist()
    effects = problem.moves.effects[action].tolist()
    return np.array([perturbed(int(value), effect) for value, effect in zip(values, effects, strict=True)], np.uint8)


def explain(problem: Problem, draws: Draws, state: Bits, action: int, planner: Lookahead | None = None) -> str:
    """One sentence on what taking `action` in `state` is for."""
    name = str(problem.actions[action])
    opening = name[0].upper() + name[1:] if not problem.actions[action].name else name
    planner, now = planner or Lookahead(problem), forecast(problem, draws, state)
    coming = now
    for later in range(5):
        state, draws = likeliest_next(problem, coming, action), coming.after
        coming = forecast(problem, draws, state)
        if coming.edge_bits.max() > _WORTH_SAYING:
            finding = _finding(problem, state, coming)
            return (
                f"{opening}: "
                + (f"this sets up a test {counted(later, 'step')} later; then, " if later else "")
                + f"{finding}."
            )
        values = planner.plan(draws, state[None])
        if values.max() < 1e-3:
            break
        action = int(values.argmax())
    if now.edge_bits.max() > _WORTH_SAYING:
        return (
            f"{opening}: "
            f"the present state already tests {problem.unknown[now.edge_bits.argmax()]}, so this reading counts."
        )
    return f"{opening}: nothing within reach is in much doubt, so this only checks what is known."


def _finding(problem: Problem, state: Bits, coming: Forecast) -> str:
    best = int(coming.edge_bits.argmax())
    edge = problem.unknown[best]
    regulators = links_into(tables_of(problem), problem.network.index[edge.target])[0]
    groups = {
        word: [problem.genes[g] for g in regulators if state[g] == value] for word, value in (("on", 1), ("off", 0))
    }
    setting = " and ".join(f"{listed(names, 4)} {word}" for word, names in groups.items() if names) or "no input"
    verb = "settles" if coming.edge_bits[best] > 0.9 * coming.edge_doubt[best] else "tests"
    return f"with {setting}, the next reading {verb} {edge}"


def explain_trial(problem: Problem, trial: Trial, step: int, kind: str = "exact") -> str:
    """What a simulated trial's perturbation at `step` was good for, given what was known by then."""
    action, belief = trial.actions[step - 1], Belief.prior(problem, kind)
    if action not in problem.actions:
        return "Nothing is perturbed."
    for time in range(step - 1):
        belief = belief.updated(trial.states[time], trial.actions[time], trial.states[time + 1])
    return explain(problem, belief.draws(), trial.states[step - 1], problem.actions.index(action))
