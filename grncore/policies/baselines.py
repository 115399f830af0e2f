"""The paper's two baselines."""

import numpy as np

from grncore.jit import Ints
from grncore.problem import Problem
from grncore.simulator import NO_ACTION, Trials


class NoPerturbation:
    def __init__(self, problem: Problem) -> None:
        pass

    def choose(self, trials: Trials, rng: np.random.Generator) -> Ints:
        return np.full(len(trials), NO_ACTION)


class RandomPerturbation:
    def __init__(self, problem: Problem) -> None:
        problem.require_actions()
        self.actions = len(problem.actions)

    def choose(self, trials: Trials, rng: np.random.Generator) -> Ints:
        return rng.integers(self.actions, size=len(trials))
