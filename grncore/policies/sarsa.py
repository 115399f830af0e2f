"""`proposed`: the paper's semi-gradient SARSA (eq. 20-24), trained in chunks that can be paused and resumed."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grncore.candidates import tables_of
from grncore.errors import InputError
from grncore.jit import Ints
from grncore.policies.episode import new_world
from grncore.policies.information import InformationBasis
from grncore.policies.polynomial import PolynomialBasis
from grncore.problem import Problem
from grncore.settings import Training
from grncore.simulator import Trials, simulate_batch

CHUNK_WORK = 5e7  # In the bases' units of `step_work`, which are about nanoseconds.
DIVERGED = 1e6
Basis = InformationBasis | PolynomialBasis


def _basis(problem: Problem, name: str) -> Basis:
    problem.require_unknown()
    problem.require_actions()
    return InformationBasis(problem) if name == "information" else PolynomialBasis(problem, int(name[2:]))


class Proposed:
    """The greedy policy of a set of weights (eq. 24)."""

    def __init__(self, problem: Problem, basis: str | Basis, weights: NDArray[Any]) -> None:
        self.basis = _basis(problem, basis) if isinstance(basis, str) else basis
        blank = self.basis.initial_weights()
        if weights.size != blank.size or not np.isfinite(weights).all():
            raise InputError("These weights were not trained for this problem.")
        self.weights: NDArray[Any] = weights.astype(blank.dtype).reshape(blank.shape)

    def choose(self, trials: Trials, rng: np.random.Generator) -> Ints:
        return self.basis.values(trials, self.weights, rng).argmax(axis=1)


@dataclass(frozen=True)
class Checkpoint:
    episodes: int
    reward: float  # The mean confidence that an episode gained since the last checkpoint, exploration included.
    score: float  # The greedy policy's mean confidence over its first steps, on wirings drawn from the prior.
    weights: NDArray[Any]


class Trainer:
    """Keeps the checkpoint that scores best on draws from the prior: the last weights are sometimes a dead end."""

    def __init__(self, problem: Problem, training: Training, belief: str = "exact", seed: int = 0) -> None:
        self.problem, self.training, self.belief, self.seed = problem, training, belief, seed
        self.basis = _basis(problem, training.basis)
        self.world, self.beliefs = new_world(problem, training, self.basis.alpha, belief, seed)
        self.weights: NDArray[Any] = self.basis.initial_weights()
        self.planned = training.episodes or self.basis.episodes
        self.episodes = 0
        self.checkpoints: list[Checkpoint] = []
        self.seconds = 0.0
        self.stopped = ""  # Why training ended early, if it did.

    @property
    def best(self) -> Checkpoint:
        return max(reversed(self.checkpoints), key=lambda checkpoint: checkpoint.score)

    def policy(self, checkpoint: Checkpoint | None = None) -> Proposed:
        return Proposed(self.problem, self.basis, (checkpoint or self.best).weights)

    def run(self) -> Iterator[None]:
        """Train, pausing every few hundredths of a second. The clock runs only between pauses."""
        self._warm_up()
        began = time.perf_counter()
        for _ in self._work():
            self.seconds += time.perf_counter() - began
            yield
            began = time.perf_counter()

    def _warm_up(self) -> None:
        """Compile or load the kernels before the clock starts."""
        self.basis.train(tables_of(self.problem), self.world, self.beliefs, self.weights, np.empty(0))
        policy = Proposed(self.problem, self.basis, self.weights)
        list(simulate_batch(self.problem, policy, range(1), 1, "prior", self.belief, 0))

    def _work(self) -> Iterator[None]:
        count = 50 if isinstance(self.basis, PolynomialBasis) else 5 if self.planned > 20 else 2
        chunk = max(1, int(CHUNK_WORK / (self.basis.step_work + 200) / self.training.episode_length))
        yield from self._checkpoint(0.0)
        for until in sorted({-(-self.planned * (n + 1) // count) for n in range(count)}):
            gains = np.empty(until - self.episodes)
            for start in range(0, len(gains), chunk):
                part = gains[start : start + chunk]
                self.basis.train(tables_of(self.problem), self.world, self.beliefs, self.weights, part)
                self.episodes += len(part)
                yield
                if not np.abs(self.weights).max() < DIVERGED:
                    self.stopped = (
                        f"Training diverged after {self.episodes:,} episodes: the weights grew without bound. "
                        "The best earlier checkpoint is used. Lower α or γ, or use the information basis."
                    )
                    return
            yield from self._checkpoint(float(gains.mean()))
            self.stopped = self._reason_to_stop()
            if self.stopped:
                return

    def _checkpoint(self, reward: float) -> Iterator[None]:
        policy = Proposed(self.problem, self.basis, self.weights)
        steps = min(self.training.episode_length, 14 + 3 * len(self.problem.unknown) // 2, 30)
        trials = int(np.clip(2e7 / (self.basis.step_work + 200) / steps, 2, 81))
        for result in simulate_batch(
            self.problem, policy, range(trials), steps, "prior", self.belief, self.seed + 2**32
        ):
            if result is not None:
                self.checkpoints.append(
                    Checkpoint(self.episodes, reward, float(result.confidence.mean()), policy.weights)
                )
            yield

    def _reason_to_stop(self) -> str:
        before, last = self.checkpoints[-2:]
        reward, change = self.training.stop_reward, self.training.stop_change
        if reward is not None and last.reward >= reward:
            return f"Training stopped after {self.episodes:,} episodes: the reward reached {last.reward:.2f}."
        if change is not None and np.linalg.norm(last.weights - before.weights) <= change * np.linalg.norm(
            last.weights
        ):
            return f"Training stopped after {self.episodes:,} episodes: the weights settled."
        return ""


def train(problem: Problem, training: Training | None = None, belief: str = "exact", seed: int = 0) -> Proposed:
    trainer = Trainer(problem, training or Training(), belief, seed)
    list(trainer.run())
    return trainer.policy()
