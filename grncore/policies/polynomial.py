"""SARSA with the paper's two cubic bases (eq. 26, 27), in far fewer features.

Updates touch the weights only through inner products of feature vectors, which are polynomials in the inner
product s of two base vectors: s + s² + s³, plus 1 in eq. 27. Any features with those inner products give the
same Q-values. An edge's three probabilities sum to 1, so two coordinates and a constant replace them; equal
monomials then merge. Four unknown p53 edges need 560 features in place of 5,220.
"""

import math
from collections import Counter
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from grncore.actions import Moves
from grncore.belief import Beliefs
from grncore.candidates import Tables
from grncore.errors import InputError
from grncore.jit import Bits, Floats, Singles, inlined, kernel, signed, vectorised
from grncore.policies.episode import World, act, begin_episode, confidence_of, epsilon_greedy
from grncore.problem import Problem
from grncore.simulator import Trials

MAX_WEIGHTS = 500_000


class Cubic(NamedTuple):
    shared: bool  # Eq. 26 has one set of weights, with the action's number in the base; eq. 27 a set per action.
    powers: Floats  # The inner product of two feature vectors, as a polynomial in that of their bases.
    scale: Singles  # Per monomial: its share of that inner product.
    base: Singles
    features: Singles  # (2, monomials): now, and one step ago.
    values: Floats


class PolynomialBasis:
    alpha = 0.001

    def __init__(self, problem: Problem, equation: int) -> None:
        shared, actions = equation == 26, len(problem.actions)
        size = len(problem.genes) + 2 * len(problem.unknown) + 1
        count = math.comb(size + 3, 3)
        if count * actions > MAX_WEIGHTS:
            raise InputError(
                f"The paper's basis (eq. {equation}) needs {count * actions:,} terms here, past the limit of "
                f"{MAX_WEIGHTS:,}. Use the information basis."
            )
        inner = np.polynomial.Polynomial([len(problem.unknown) / 3, 1])
        powers = (inner + inner**2 + inner**3 + int(not shared)).coef.astype(float)
        scale = [
            powers[degree] * math.factorial(degree) / math.prod(map(math.factorial, Counter(monomial).values()))
            for degree in range(4)
            for monomial in sorted(combinations_with_replacement(range(size), degree), key=lambda m: m[::-1])
        ]
        self.episodes = 3500 if shared else 17_500
        self.step_work = count * actions // 16
        self.shape = (1 if shared else actions, count)
        self.cubic = Cubic(
            shared,
            powers,
            np.array(scale, np.float32),
            np.zeros(size, np.float32),
            np.zeros((2, count), np.float32),
            np.zeros(actions),
        )
        self.moves = problem.moves

    def initial_weights(self) -> Singles:
        return np.zeros(self.shape, np.float32)

    def train(self, tables: Tables, world: World, beliefs: Beliefs, weights: Singles, gains: Floats) -> None:
        _train(tables, self.moves, world, beliefs, self.cubic, weights, gains)

    def values(self, trials: Trials, weights: Singles, rng: np.random.Generator) -> Floats:
        values = np.empty((len(trials), len(self.moves.cost)))
        _all_values(self.cubic, weights, trials.states, trials.beliefs, values)
        return values


@inlined
def _fill_base(cubic: Cubic, state: Bits, marginals: Floats, confidence: float) -> None:
    base, genes = cubic.base, len(state)
    for gene in range(genes):
        base[gene] = state[gene] if cubic.shared else 2.0 * state[gene] - 1.0
    for edge in range(len(marginals)):
        low, middle, high = marginals[edge, 0], marginals[edge, 1], marginals[edge, 2]
        # Adding and taking away 1e8 rounds to 1e-8, so that no cube is subnormal and slow.
        base[genes + 2 * edge] = (high - low) * 0.5**0.5 + 1e8 - 1e8
        base[genes + 2 * edge + 1] = (high + low - 2 * middle) * 6**-0.5 + 1e8 - 1e8
    base[-1] = 1.1 - confidence


@vectorised
def _fill_monomials(base: Singles, features: Singles) -> None:
    """Those of each degree that end in variable i are i times a prefix of those of the degree below."""
    size, one = np.uint64(len(base)), np.uint64(1)
    features[0] = 1.0
    squares = one + size
    square, cube = squares, squares + size * (size + one) // np.uint64(2)
    for last in range(size):
        value = features[one + last] = base[last]
        for index in range(last + one):
            features[square + index] = base[index] * value
        square += last + one
    prefix = np.uint64(0)
    for last in range(size):
        value, prefix = base[last], prefix + last + one
        source, target = features[squares : squares + prefix], features[cube : cube + prefix]
        for index in range(len(source)):
            target[index] = source[index] * value
        cube += prefix


@vectorised
def _dot(left: Singles, right: Singles) -> float:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * right[index]
    return total  # type: ignore[return-value]


@inlined
def _fill_values(cubic: Cubic, weights: Singles, features: Singles) -> None:
    for action in range(len(cubic.values)):
        if cubic.shared or action == 0:
            _fill_features(cubic, action, features)
        cubic.values[action] = _dot(weights[0 if cubic.shared else action], features)


@inlined
def _fill_features(cubic: Cubic, action: int, features: Singles) -> None:
    if cubic.shared:
        cubic.base[-1] = action + 1
    _fill_monomials(cubic.base, features)


@inlined
def _step_size(cubic: Cubic, alpha: float) -> float:
    """α, capped at 1/|φ|²: a longer step overshoots its own target and diverges."""
    inner, powers = _dot(cubic.base, cubic.base), cubic.powers
    return min(alpha, 1 / (powers[0] + inner * (powers[1] + inner * (powers[2] + inner * powers[3]))))


@vectorised
def _learn(weights: Singles, scale: Singles, features: Singles, amount: float) -> None:
    single = np.float32(amount)
    for index in range(len(weights)):
        weights[index] += single * scale[index] * features[index]


@kernel
def _train(
    tables: Tables, moves: Moves, world: World, beliefs: Beliefs, cubic: Cubic, weights: Singles, gains: Floats
) -> None:
    """Semi-gradient SARSA (eq. 21-23), one episode for each entry of `gains`."""
    price = 1 / _mean(moves.cost)
    for episode in range(len(gains)):
        begin_episode(tables, world, beliefs)
        first = before = confidence_of(beliefs, 0)
        action, size = signed(0), 0.0
        for time in range(world.length + 1):
            if time:
                act(tables, moves, world, beliefs, action)
            confidence, features = confidence_of(beliefs, 0), cubic.features[time & 1]
            _fill_base(cubic, world.state, beliefs.marginals[0], confidence)
            _fill_values(cubic, weights, features)
            following = epsilon_greedy(cubic.values, world.epsilon, world.stream)
            if cubic.shared:
                _fill_features(cubic, following, features)
            if time:
                own, earlier = weights[0 if cubic.shared else action], cubic.features[~time & 1]
                delay = moves.cost[action] * price  # A costly step counts as a long one.
                wait = 1.0 if delay == 1 else world.gamma ** (delay - 1)
                target = wait * (confidence - before + world.gamma * cubic.values[following])
                _learn(own, cubic.scale, earlier, size * (target - _dot(own, earlier)))
            action, before, size = following, confidence, _step_size(cubic, world.alpha)
        gains[episode] = before - first


@inlined
def _mean(values: Floats) -> float:
    total = 0.0
    for value in values:
        total += value
    return total / len(values)


@kernel
def _all_values(cubic: Cubic, weights: Singles, states: Bits, beliefs: Beliefs, values: Floats) -> None:
    for trial in range(len(states)):
        _fill_base(cubic, states[trial], beliefs.marginals[trial], confidence_of(beliefs, trial))
        _fill_values(cubic, weights, cubic.features[0])
        for action in range(len(cubic.values)):
            values[trial, action] = cubic.values[action]
