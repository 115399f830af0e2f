"""Playing with a network whose wiring is taken as known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from grncore.actions import Action
from grncore.attractors import Attractors, attractors_of, successors
from grncore.belief import Belief
from grncore.dynamics import run
from grncore.jit import Bits
from grncore.network import SIGNS, Network
from grncore.policies.explain import forecast
from grncore.problem import Problem
from grncore.states import state_text, states_of
from grncore.words import counted, listed

MOST_DRAWN_GENES = 6


def with_signs(problem: Problem, signs: dict[int, int]) -> Problem:
    """Suppose these signs for the unknown edges at these positions."""
    return replace(
        problem, unknown=tuple(replace(edge, sign=signs.get(at, edge.sign)) for at, edge in enumerate(problem.unknown))
    )


def describe_run(problem: Problem, states: Bits, held: Action) -> str:
    on = listed([gene for gene, value in zip(problem.genes, states[-1], strict=True) if value]) or "nothing"
    onward = run(problem.supposed, states[-1], [held] * 200)
    returns = np.flatnonzero((onward[1:] == onward[0]).all(axis=1))
    fate = (
        "It is still on its way."
        if not len(returns)
        else "It is at rest."
        if returns[0] == 0
        else f"It is in a cycle of {returns[0] + 1} steps."
    )
    return f"On at step {len(states) - 1}: {on}. {fate}"


def before_and_after(network: Network, held: Action) -> tuple[Attractors, Attractors, str]:
    before, after = attractors_of(network), attractors_of(network, held)
    changed = " Hold a gene to see how that changes."
    if held.genes:
        changed = f" With “{held}” held, it has {_summed_up(after)}."
    return before, after, f"Left alone, the network has {_summed_up(before)}.{changed}"


def _summed_up(found: Attractors) -> str:
    if not found.largest:
        return str(found)
    period = len(found.largest[0].states)
    kind = "a resting state" if period == 1 else f"a cycle of {period} steps"
    return f"{found}, {'the largest ' * (found.count > 1)}{kind}"


def attractor_table(genes: Sequence[str], found: Attractors) -> pd.DataFrame:
    def named(columns: ArrayLike) -> str:
        return ", ".join(genes[at] for at in np.flatnonzero(columns).tolist())

    rows = [
        (
            a.share,
            len(a.states),
            named(a.states.all(axis=0)) or "nothing",
            named(np.ptp(a.states, axis=0)),
            state_text(a.states[0]),
        )
        for a in found.largest
    ]
    return pd.DataFrame(rows, columns=["basin", "length", "always on", "cycling", "state"])


def transitions(network: Network, held: Action) -> list[tuple[str, str]]:
    """Every state with the one that follows it."""
    following = successors(network, held)
    names = [state_text(state) for state in states_of(np.arange(len(following)), len(network.genes))]
    return [(name, names[code]) for name, code in zip(names, following, strict=True)]


def under_each_sign(problem: Problem, edge: int, start: Bits, actions: Sequence[Action]) -> tuple[list[Bits], str]:
    runs = [run(with_signs(problem, {edge: sign}).supposed, start, actions) for sign in SIGNS]
    unknown, names = problem.unknown[edge], problem.sign_names(problem.unknown[edge])
    alike = [(a, b) for a, b in ((0, 1), (1, 2), (0, 2)) if (runs[a] == runs[b]).all()]
    if len(alike) == 3:
        return (
            runs,
            f"This run is the same under all three signs, so it cannot test {unknown}. Try another perturbation.",
        )
    first = int(np.argmax(np.ptp(runs, axis=0).any(axis=1)))
    rest = (
        "All three differ." if not alike else f"“{names[alike[0][0]]}” and “{names[alike[0][1]]}” still look the same."
    )
    return runs, f"The sign of {unknown} first shows at step {first}. {rest}"


def watching(problem: Problem, start: Bits, steps: int = 20) -> tuple[Bits, list[float], str]:
    """An unperturbed, noise-free run, and the bits that each of its readings is expected to bring."""
    problem = replace(problem, noise=0.0)
    states, belief, bits = run(problem.supposed, start, [Action()] * steps), Belief.prior(problem), []
    for state, following in zip(states, states[1:], strict=False):
        bits.append(forecast(problem, belief.draws(), state).bits)
        belief = belief.updated(state, Action(), following)
    useful = np.flatnonzero(np.array(bits) > 1e-9)
    if not len(useful):
        return (
            states,
            bits,
            (
                "Left alone, the network only visits states on which all "
                "candidate wirings agree, so watching teaches nothing."
            ),
        )
    if useful[-1] == steps - 1:
        return states, bits, f"This run is still teaching something after {steps} steps: it has not yet settled."
    return (
        states,
        bits,
        (
            f"Watching teaches something for {counted(int(useful[-1]) + 1, 'step')}. "
            "Then the run stays where all remaining candidates agree."
        ),
    )
