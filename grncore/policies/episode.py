"""The simulated world that SARSA trains in. Its wiring is drawn from the belief, never the supposed one (eq. 15)."""

import math
from typing import NamedTuple

import numpy as np

from grncore.actions import Moves
from grncore.belief import Beliefs, draw_model, multiply_out, observe, prior_beliefs, reset
from grncore.candidates import Tables, fill_contexts, tables_of
from grncore.dynamics import step
from grncore.jit import Bits, Floats, Ints, inlined, kernel, random_stream, signed, uniform
from grncore.problem import Problem
from grncore.settings import Training


class World(NamedTuple):
    start: Bits
    state: Bits
    model: Ints
    contexts: Ints
    stream: Ints
    noise: float
    random_start: bool
    length: int
    alpha: float
    gamma: float
    epsilon: float


def new_world(problem: Problem, training: Training, alpha: float, belief: str, seed: int) -> tuple[World, Beliefs]:
    model, contexts = np.zeros((2, len(problem.genes)), np.int64)
    world = World(
        start=problem.start_state,
        state=problem.start_state,
        model=model,
        contexts=contexts,
        stream=random_stream(seed, 1),
        noise=float(problem.noise),
        random_start=training.random_start,
        length=training.episode_length,
        alpha=float(alpha if training.alpha is None else training.alpha),
        gamma=float(training.gamma),
        epsilon=float(training.epsilon),
    )
    return world, prior_beliefs(tables_of(problem), 1, problem.noise, belief)


@kernel
def begin_episode(tables: Tables, world: World, beliefs: Beliefs) -> None:
    for gene in range(len(world.state)):
        world.state[gene] = uniform(world.stream) < 0.5 if world.random_start else world.start[gene]
    if world.random_start:
        marginals = beliefs.marginals[0]
        for chances in marginals:  # Uniform on the simplex.
            for sign in range(3):
                chances[sign] = -math.log(1 - uniform(world.stream))
            total = chances[0] + chances[1] + chances[2]
            for sign in range(3):
                chances[sign] /= total
        for slot in range(len(tables.uncertain)):
            edges = tables.edges[tables.edge_start[slot] : tables.edge_start[slot + 1]]
            multiply_out(marginals, edges, beliefs.prior[tables.first[slot] : tables.first[slot + 1]])
    reset(tables, beliefs, signed(0))
    draw_model(tables, beliefs.probability[0], world.stream, world.model)


@inlined
def act(tables: Tables, moves: Moves, world: World, beliefs: Beliefs, action: int) -> None:
    """Perturb, step and update the belief. Under the exact belief one draw an episode equals one a step."""
    if beliefs.paper:
        draw_model(tables, beliefs.probability[0], world.stream, world.model)
    fill_contexts(tables, world.state, world.contexts)
    step(tables, world.model, world.contexts, moves.effects[action], world.noise, world.stream, world.state)
    observe(tables, beliefs, signed(0), world.contexts, moves.effects[action], world.state)


@inlined
def confidence_of(beliefs: Beliefs, trial: int) -> float:
    confidence = 1.0
    for best in beliefs.best[trial]:
        confidence *= best
    return confidence


@inlined
def epsilon_greedy(values: Floats, epsilon: float, stream: Ints) -> int:
    """Eq. 21."""
    if uniform(stream) < epsilon:
        return int(uniform(stream) * len(values))
    best = 0
    for action in range(1, len(values)):
        if values[action] > values[best]:
            best = action
    return best
