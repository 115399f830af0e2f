"""The one simulator that every policy runs in."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from grncore.actions import Action
from grncore.belief import Beliefs, log_confidence, observe, prior_beliefs, share_correct
from grncore.candidates import Tables, fill_contexts, models_of, tables_of
from grncore.draws import Draws, draws_from
from grncore.dynamics import step
from grncore.errors import InputError, check_choice, check_range
from grncore.jit import Bits, Floats, Ints, kernel
from grncore.problem import Problem
from grncore.settings import MAX_STEPS, MAX_TRIALS, TRUTHS

NO_ACTION = -1
SHOWN_TRIALS = 8  # How many trials are kept in full, to be followed step by step.


@dataclass(frozen=True)
class Trials:
    """What a policy sees of a batch of trials: their observations and beliefs, never the true wiring."""

    tables: Tables
    beliefs: Beliefs
    history: Bits  # (trials, step + 1, genes)

    def __len__(self) -> int:
        return len(self.history)

    @property
    def step(self) -> int:
        return self.history.shape[1] - 1

    @property
    def states(self) -> Bits:
        """(trials, genes)"""
        return self.history[:, -1].copy()

    @property
    def marginals(self) -> Floats:
        """(trials, unknown edges, 3)"""
        return self.beliefs.marginals.copy()

    @property
    def confidence(self) -> Floats:
        return self.beliefs.best.prod(axis=1)

    def draws(self, trial: int, seed: int = 0) -> Draws:
        return draws_from(self.tables, self.beliefs.probability[trial], seed)


class Policy(Protocol):
    def choose(self, trials: Trials, rng: np.random.Generator) -> ArrayLike:
        """For each trial, an index into `problem.actions`, or `NO_ACTION`."""


@dataclass(frozen=True)
class Trial:
    signs: Ints  # The true sign of each unknown edge.
    actions: tuple[Action, ...]
    states: Bits  # (steps + 1, genes)
    marginals: Floats  # (steps + 1, unknown edges, 3)


@dataclass(frozen=True)
class Result:
    """Outcomes at steps 0 to K."""

    log_confidences: Floats  # (trials, steps + 1)
    costs: Floats  # (trials, steps + 1): spent so far.
    correct: Floats  # (steps + 1,): the share of trials whose MAP wiring is the true one.
    marginals: Floats  # (steps + 1, unknown edges, 3), averaged over trials.
    shown: tuple[Trial, ...]
    seed: int

    @property
    def trials(self) -> int:
        return len(self.costs)

    @property
    def confidences(self) -> Floats:
        return np.exp(self.log_confidences)

    @property
    def confidence(self) -> Floats:
        return self.confidences.mean(axis=0)

    @property
    def band(self) -> tuple[Floats, Floats]:
        """The 95% confidence interval of the mean."""
        values = self.confidences
        half = 1.96 * values.std(axis=0) / np.sqrt(max(self.trials - 1, 1))
        return np.clip(values.mean(axis=0) - half, 0, 1), np.clip(values.mean(axis=0) + half, 0, 1)


def merged(parts: Sequence[Result]) -> Result:
    sizes = [part.trials for part in parts]
    return Result(
        np.concatenate([part.log_confidences for part in parts]),
        np.concatenate([part.costs for part in parts]),
        np.average([part.correct for part in parts], axis=0, weights=sizes),
        np.average([part.marginals for part in parts], axis=0, weights=sizes),
        tuple(trial for part in parts for trial in part.shown)[:SHOWN_TRIALS],
        parts[0].seed,
    )


def truth_chances(problem: Problem, truth: str) -> Floats:
    """(unknown edges, 3): how likely each sign is to be the true one."""
    check_choice("The truth", truth, TRUTHS)
    chances = np.array([edge.chances for edge in problem.unknown]).reshape(-1, 3)
    for row, edge in zip(chances, problem.unknown, strict=True):
        if truth == "network" and edge.sign is not None:
            if row[edge.sign + 1] == 0:
                raise InputError(f"The prior of {edge} rules out its supposed sign. Change one of the two.")
            row[:] = np.arange(3) == edge.sign + 1
    return chances


def draw_signs(chances: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Each edge is stratified among the draws that agree so far: every draw is fair, and averages settle sooner."""
    signs, groups = np.empty((count, len(chances)), np.int64), np.zeros(count, np.int64)
    for edge, bounds in enumerate(chances.cumsum(axis=1)[:, :2]):
        order, sizes = np.lexsort((rng.random(count), groups)), np.bincount(groups)
        group = groups[order]
        rank = np.arange(count) - (sizes.cumsum() - sizes)[group]
        signs[order, edge] = np.searchsorted(bounds, (rank + rng.random(count)) / sizes[group], side="right") - 1
        groups = np.unique(3 * groups + signs[:, edge], return_inverse=True)[1]
    return signs


def batches(problem: Problem, trials: int, steps: int) -> Iterator[range]:
    """Split trials into batches that start small, for early results, and stay within a memory budget."""
    check_range("The number of trials", trials, 1, MAX_TRIALS)
    check_range("The number of steps", steps, 1, MAX_STEPS)
    candidates, genes = len(tables_of(problem).prior), len(problem.genes)
    most = int(np.clip(2**21 // (candidates + genes * steps), 1, 256 if genes <= 6 else max(2, 400 // genes)))
    start, size = 0, max(1, most // 8)
    while start < trials:
        yield range(start, min(start + size, trials))
        start, size = start + size, min(2 * size, most)


def simulate_batch(
    problem: Problem, policy: Policy, batch: range, steps: int, truth: str, belief: str, seed: int
) -> Iterator[Result | None]:
    """Run a batch, yielding None after each step and then its result.

    For one seed, all policies meet the same truths and noise.
    """
    tables, moves, count = tables_of(problem), problem.moves, len(batch)
    world, rng = np.random.default_rng([seed, batch.start]).spawn(2)
    signs = draw_signs(truth_chances(problem, truth), count, world)
    truths, streams = models_of(tables, signs), world.integers(2**63, size=(count, 1))
    beliefs = prior_beliefs(tables, count, problem.noise, belief)
    history = np.tile(problem.start_state, (count, steps + 1, 1))
    chosen = np.empty((steps, count), np.int64)
    logs, correct = np.empty((2, steps + 1, count))
    marginals = np.empty((steps + 1, len(problem.unknown), 3))
    shown = np.empty((np.clip(SHOWN_TRIALS - batch.start, 0, count), *marginals.shape))
    contexts = np.empty(len(problem.genes), np.int64)
    for time in range(steps + 1):
        if time:
            chosen[time - 1] = _checked(policy.choose(Trials(tables, beliefs, history[:, :time]), rng), problem, count)
            _advance(
                tables,
                beliefs,
                truths,
                moves.effects,
                chosen[time - 1],
                float(problem.noise),
                streams,
                history,
                time,
                contexts,
            )
            yield None
        _score(tables, beliefs, truths, logs[time], correct[time])
        marginals[time], shown[:, time] = beliefs.marginals.sum(axis=0) / count, beliefs.marginals[: len(shown)]
    costs = np.pad(np.append(moves.cost, 1.0)[chosen].cumsum(axis=0), ((1, 0), (0, 0)))
    actions = (*problem.actions, Action())
    trials = (
        Trial(signs[t], tuple(actions[a] for a in chosen[:, t]), history[t].copy(), shown[t]) for t in range(len(shown))
    )
    yield Result(logs.T, costs.T, correct.mean(axis=1), marginals, tuple(trials), seed)


def _checked(choice: ArrayLike, problem: Problem, count: int) -> Ints:
    chosen = np.asarray(choice)
    if (
        chosen.shape != (count,)
        or chosen.dtype.kind not in "iu"
        or not NO_ACTION <= chosen.min() <= chosen.max() < len(problem.actions)
    ):
        raise InputError(f"A policy must return one whole number per trial, from -1 to {len(problem.actions) - 1}.")
    return chosen


@kernel
def _advance(
    tables: Tables,
    beliefs: Beliefs,
    truths: Ints,
    effects: Bits,
    chosen: Ints,
    noise: float,
    streams: Ints,
    history: Bits,
    time: int,
    contexts: Ints,
) -> None:
    for trial, action in enumerate(chosen):
        fill_contexts(tables, history[trial, time - 1], contexts)
        step(tables, truths[trial], contexts, effects[action], noise, streams[trial], history[trial, time])
        observe(tables, beliefs, trial, contexts, effects[action], history[trial, time])


@kernel
def _score(tables: Tables, beliefs: Beliefs, truths: Ints, logs: Floats, correct: Floats) -> None:
    for trial in range(len(truths)):
        logs[trial] = log_confidence(beliefs, trial)
        correct[trial] = share_correct(tables, beliefs, trial, truths[trial])


def simulate(
    problem: Problem,
    policy: Policy,
    steps: int = 50,
    trials: int = 1000,
    truth: str = "network",
    belief: str = "exact",
    seed: int = 0,
) -> Result:
    """Run a policy against a hidden wiring: the supposed one, or a draw from the prior in each trial."""
    problem.require_unknown()
    runs = (
        simulate_batch(problem, policy, batch, steps, truth, belief, seed) for batch in batches(problem, trials, steps)
    )
    return merged([result for run in runs for result in run if result is not None])
