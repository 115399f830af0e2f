"""SARSA with the information basis: five features, whatever the size of the network.

Per action, under one wiring drawn from the belief, and centred over the actions: the information in the next
reading; the most information one more action on; and minus the visits that this run has paid to the next state.
Per belief: the information in the coming reading, and the log confidence still to gain.
"""

from typing import NamedTuple

import numpy as np

from grncore.actions import Moves
from grncore.belief import Beliefs, log_confidence
from grncore.candidates import Tables, tables_of
from grncore.draws import Draws, empty_draws, fill_draws
from grncore.dynamics import perturbed
from grncore.jit import Bits, Floats, Ints, inlined, kernel, pick, scramble, signed, uniform
from grncore.policies.episode import World, act, begin_episode, confidence_of, epsilon_greedy
from grncore.policies.foresight import Pad, assume, follow, new_pad, peek_all, read_state
from grncore.problem import Problem
from grncore.simulator import Trials
from grncore.states import state_key

NEXT, LATER, NOVELTY, NOW, DOUBT = range(5)
SETTLED = 0.01  # With less doubt than this, a training episode has nothing left to teach.
LEAST_WEIGHT = 0.01  # Were an action's weight allowed to turn negative, the policy could shun information for ever.
FAINT = 0.02  # A gain below this is a rival that a reading has already all but ruled out.


class Space(NamedTuple):
    features: Floats  # (actions, 5)
    values: Floats
    thrift: Floats  # Per action: the least cost over its own.
    earlier: Floats  # The features of the last action taken.
    scenario: Ints
    readings: Ints  # (3, 2, genes)
    keys: Ints  # (2, actions)
    gains: Floats  # (4, actions)
    visited: Ints  # Hashes of this run's states.


class InformationBasis:
    alpha = 0.05

    def __init__(self, problem: Problem) -> None:
        tables, genes, actions = tables_of(problem), len(problem.genes), len(problem.actions)
        self.moves, self.draws, self.pad = problem.moves, empty_draws(tables), new_pad(genes)
        self.step_work = 30 * actions * (actions + genes) + 10 * len(tables.prior)
        self.episodes = int(np.clip(round(2e7 / self.step_work, -1), 10, 300))
        self.space = Space(
            features=np.zeros((actions, 5)),
            values=np.zeros(actions),
            thrift=self.moves.cost.min() / self.moves.cost,
            earlier=np.zeros(5),
            scenario=np.zeros(genes, np.int64),
            readings=np.zeros((3, 2, genes), np.int64),
            keys=np.zeros((2, actions), np.int64),
            gains=np.zeros((4, actions)),
            visited=np.zeros(0, np.int64),
        )

    def initial_weights(self) -> Floats:
        return np.array([LEAST_WEIGHT] * 3 + [0.0] * 2)

    def train(self, tables: Tables, world: World, beliefs: Beliefs, weights: Floats, gains: Floats) -> None:
        space = self.space._replace(visited=np.zeros(world.length + 1, np.int64))
        _train(tables, self.moves, world, beliefs, self.draws, self.pad, space, weights, gains)

    def values(self, trials: Trials, weights: Floats, rng: np.random.Generator) -> Floats:
        values, stream = np.empty((len(trials), len(self.moves.cost))), rng.integers(2**63, size=1)
        space, history = self.space._replace(visited=np.zeros(trials.step + 1, np.int64)), trials.history.copy()
        _all_values(
            trials.tables, self.moves, trials.beliefs, history, self.draws, self.pad, space, weights, stream, values
        )
        return values


@kernel
def _fill_features(
    tables: Tables, moves: Moves, state: Bits, steps: int, draws: Draws, pad: Pad, space: Space, stream: Ints
) -> bool:
    """Return whether any action leads to a gain worth having."""
    features, (now, following, spare) = space.features, (space.readings[0], space.readings[1], space.readings[2])
    gains, hidden, later, later_hidden = space.gains[0], space.gains[1], space.gains[2], space.gains[3]
    for slot, gene in enumerate(tables.uncertain):
        space.scenario[gene] = pick(draws.weights[slot], uniform(stream))
    information = read_state(tables, draws, state, pad, now)
    assume(now, space.scenario, pad)
    peek_all(tables, moves, draws, now, pad, space.keys[0], gains, hidden, spare)
    unperturbed, most = state_key(pad.outcome), 0.0
    for action in range(len(gains)):
        key = unperturbed
        for gene in moves.genes[moves.start[action] : moves.start[action + 1]]:
            key ^= scramble(gene + 1) * (perturbed(pad.outcome[gene], moves.effects[action, gene]) != pad.outcome[gene])
        visits = 0
        for earlier in space.visited[: steps + 1]:
            visits += earlier == key
        features[action, NEXT] = gains[action] * space.thrift[action] - hidden[action]
        features[action, NOVELTY], features[action, NOW] = -visits, information
    for action in range(len(gains)):
        twin = 0
        while space.keys[0, twin] != space.keys[0, action]:
            twin += 1
        best = features[twin, LATER] / space.thrift[twin] if twin < action else 0.0
        if twin == action:
            assume(now, space.scenario, pad)
            follow(tables, moves, draws, now, pad, action, following)
            assume(following, space.scenario, pad)
            peek_all(tables, moves, draws, following, pad, space.keys[1], later, later_hidden, spare)
            for second in range(len(later)):
                best = max(best, later[second] * space.thrift[second] - later_hidden[second])
        features[action, LATER] = best * space.thrift[action]
        most = max(most, best, gains[action])
    for feature in (NEXT, LATER, NOVELTY):
        mean = 0.0
        for action in range(len(gains)):
            mean += features[action, feature] / len(gains)
        for action in range(len(gains)):
            features[action, feature] -= mean
    return most > FAINT


@kernel
def _fill_values(
    tables: Tables,
    moves: Moves,
    probability: Floats,
    state: Bits,
    steps: int,
    draws: Draws,
    pad: Pad,
    space: Space,
    weights: Floats,
    stream: Ints,
) -> float:
    """Score the actions for choosing, with ties broken by lot. Return the doubt that is left."""
    doubt = fill_draws(tables, probability, stream, draws)
    promising = doubt > 1e-12 and _fill_features(tables, moves, state, steps, draws, pad, space, stream)
    for action in range(len(space.values)):
        features = space.features[action]
        features[DOUBT] = doubt
        value = _inner(weights, features) if promising else features[NOVELTY] + features[NEXT] if doubt > 1e-12 else 0.0
        space.values[action] = value + 1e-8 * space.thrift[action] + 1e-9 * uniform(stream)
    return doubt


@inlined
def _inner(left: Floats, right: Floats) -> float:
    total = 0.0
    for index in range(len(left)):
        total += left[index] * right[index]
    return total


@kernel
def _train(
    tables: Tables,
    moves: Moves,
    world: World,
    beliefs: Beliefs,
    draws: Draws,
    pad: Pad,
    space: Space,
    weights: Floats,
    gains: Floats,
) -> None:
    """Semi-gradient SARSA (eq. 21-23) on the gain in log confidence, one episode for each entry of `gains`."""
    for episode in range(len(gains)):
        begin_episode(tables, world, beliefs)
        first, before, action, idle = confidence_of(beliefs, 0), log_confidence(beliefs, 0), signed(0), 0
        for time in range(world.length + 1):
            if time:
                act(tables, moves, world, beliefs, action)
            space.visited[time] = state_key(world.state)
            doubt = _fill_values(
                tables, moves, beliefs.probability[0], world.state, time, draws, pad, space, weights, world.stream
            )
            action = epsilon_greedy(space.values, world.epsilon, world.stream)
            reward = log_confidence(beliefs, 0) - before
            if time:
                onward = _inner(weights, space.features[action]) if doubt > SETTLED else 0.0
                error = reward + world.gamma * onward - _inner(weights, space.earlier)
                amount = world.alpha * error / (1 + _inner(space.earlier, space.earlier))
                for feature in range(len(weights)):
                    weights[feature] += amount * space.earlier[feature]
                    if feature <= NOVELTY:
                        weights[feature] = max(weights[feature], LEAST_WEIGHT)
            before, idle = before + reward, 0 if abs(reward) > SETTLED else idle + 1
            if doubt <= SETTLED or idle > 10:  # What is left may be out of reach; waiting for it teaches nothing.
                break
            for feature in range(len(weights)):
                space.earlier[feature] = space.features[action, feature]
        gains[episode] = confidence_of(beliefs, 0) - first


@kernel
def _all_values(
    tables: Tables,
    moves: Moves,
    beliefs: Beliefs,
    history: Bits,
    draws: Draws,
    pad: Pad,
    space: Space,
    weights: Floats,
    stream: Ints,
    values: Floats,
) -> None:
    for trial, states in enumerate(history):
        for time, state in enumerate(states):
            space.visited[time] = state_key(state)
        _fill_values(
            tables, moves, beliefs.probability[trial], states[-1], len(states) - 1, draws, pad, space, weights, stream
        )
        for action in range(len(space.values)):
            values[trial, action] = space.values[action]
