"""One step of the network (eq. 1), and runs of a network whose wiring is taken as known."""

from collections.abc import Sequence

import numpy as np

from grncore.actions import FLIP, OFF, Action, moves_of
from grncore.candidates import Tables, fill_contexts, output, tables_of
from grncore.jit import Bits, Ints, inlined, kernel, random_stream, uniform
from grncore.network import Network
from grncore.problem import Problem


@inlined
def perturbed(value: int, effect: int) -> int:
    return value ^ effect if effect <= FLIP else effect - OFF


@inlined
def step(tables: Tables, model: Ints, contexts: Ints, effects: Bits, noise: float, stream: Ints, state: Bits) -> None:
    """Write the state that follows the one with these contexts."""
    for gene in range(len(state)):
        value = output(tables.bits, tables.row_of[contexts[gene]], model[gene])
        if noise > 0:
            value ^= uniform(stream) < noise
        state[gene] = perturbed(value, effects[gene])


def run(network: Network, start: Bits, actions: Sequence[Action], noise: float = 0.0, seed: int = 0) -> Bits:
    """(len(actions) + 1, genes): the states from `start` on, under one action a step."""
    states = np.tile(np.asarray(start, np.uint8), (len(actions) + 1, 1))
    model, contexts = np.zeros((2, len(network.genes)), np.int64)
    effects = moves_of(actions, network.genes).effects
    _run(tables_of(Problem(network)), model, contexts, effects, float(noise), random_stream(seed), states)
    return states


@kernel
def _run(tables: Tables, model: Ints, contexts: Ints, effects: Bits, noise: float, stream: Ints, states: Bits) -> None:
    for time in range(len(states) - 1):
        fill_contexts(tables, states[time], contexts)
        step(tables, model, contexts, effects[time], noise, stream, states[time + 1])
