"""Train and compare policies, as a stream of ever more complete snapshots."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grncore.candidates import tables_of
from grncore.errors import InputError, check_choice, check_limit, quoted
from grncore.jit import Floats
from grncore.policies import UNTRAINED
from grncore.policies.sarsa import Proposed, Trainer
from grncore.problem import Problem
from grncore.progress import last
from grncore.settings import Settings
from grncore.settled import limits
from grncore.simulator import Policy, Result, batches, merged, simulate_batch, truth_chances

MAX_TRIAL_STEPS = 2_000_000


@dataclass(frozen=True)
class Lesson:
    """One checkpoint of training, for watching. Its curve plays no part in choosing among checkpoints."""

    episodes: int
    reward: float
    score: float
    confidence: Floats  # Of the best policy so far, against the truth that the comparison uses.


@dataclass(frozen=True)
class Comparison:
    problem: Problem
    settings: Settings
    results: Mapping[str, Result] = field(default_factory=dict)
    limits: Mapping[str, float] = field(default_factory=dict)  # The ceilings, by name.
    lessons: tuple[Lesson, ...] = ()
    episodes: int = 0
    planned_episodes: int = 0
    weights: NDArray[Any] | None = None  # Of `proposed`, once it is trained.
    train_seconds: float = 0.0
    training_note: str = ""
    progress: float = 0.0


def default_trials(problem: Problem) -> int:
    """1,000 as in the paper, and fewer where one trial is costly."""
    effort = len(problem.genes) * len(problem.actions) + len(tables_of(problem).prior) / 20
    return 1000 if effort <= 150 else 200 if effort <= 1000 else 100 if effort <= 5000 else 40


def comparing(
    problem: Problem,
    settings: Settings,
    own: Mapping[str, Policy] | None = None,
    weights: NDArray[Any] | None = None,
    watch: bool = False,
) -> Iterator[Comparison]:
    """Yield every few hundredths of a second. Saved `weights` skip training; `watch` records its lessons."""
    problem.require_unknown()
    truth_chances(problem, settings.truth)
    for name in settings.policies:
        check_choice("A policy", name, ("proposed", *UNTRAINED))
    for name, policy in (own or {}).items():
        if name in settings.policies or not hasattr(policy, "choose"):
            raise InputError(f"Your policy {quoted(name)} needs a name of its own and a method choose(trials, rng).")
    trials = settings.trials or default_trials(problem)
    check_limit(trials * settings.steps, MAX_TRIAL_STEPS, "trials × steps")
    plan = list(batches(problem, trials, settings.steps))
    policies = {name: UNTRAINED[name](problem) for name in reversed(settings.policies) if name != "proposed"}
    policies |= own or {}
    order, trainer = [*settings.policies, *(own or {})], None
    if "proposed" in settings.policies and weights is not None:
        policies["proposed"] = Proposed(problem, settings.training.basis, weights)
    elif "proposed" in settings.policies:
        trainer = Trainer(problem, settings.training, settings.belief, settings.seed)
    now = Comparison(problem, replace(settings, trials=trials), limits=limits(problem, settings.truth), weights=weights)
    training_share = 0.3 if trainer else 0.0

    def extend(name: str, batch: range) -> Iterator[Comparison]:
        nonlocal now
        work = simulate_batch(
            problem, policies[name], batch, settings.steps, settings.truth, settings.belief, settings.seed
        )
        for part in work:
            if part is not None:
                results = {**now.results, name: merged([now.results[name], part]) if batch.start else part}
                progress = now.progress + (1 - training_share) * len(batch) / trials / len(order)
                now = replace(
                    now, results={n: results[n] for n in order if n in results}, progress=min(progress, 0.999)
                )
            yield now

    for name in policies:  # A first look at the others, for training to be seen against.
        yield from extend(name, plan[0])
    if trainer:
        before = now.progress
        for lessons in _lessons(trainer, settings, plan[0], watch):
            progress = before + training_share * trainer.episodes / trainer.planned
            now = replace(
                now, lessons=lessons, episodes=trainer.episodes, planned_episodes=trainer.planned, progress=progress
            )
            yield now
        now = replace(now, weights=trainer.best.weights, train_seconds=trainer.seconds, training_note=trainer.stopped)
        policies["proposed"] = trainer.policy()
        yield from extend("proposed", plan[0])
    for batch in plan[1:]:
        for name in policies:
            yield from extend(name, batch)
    yield replace(now, progress=1.0)


def _lessons(trainer: Trainer, settings: Settings, batch: range, watch: bool) -> Iterator[tuple[Lesson, ...]]:
    lessons: tuple[Lesson, ...] = ()
    curve = np.zeros(0)
    for _ in trainer.run():
        if watch and len(trainer.checkpoints) > len(lessons):
            newest = trainer.checkpoints[-1]
            if newest is trainer.best:
                for result in simulate_batch(
                    trainer.problem,
                    trainer.policy(),
                    batch,
                    settings.steps,
                    settings.truth,
                    settings.belief,
                    settings.seed,
                ):
                    curve = curve if result is None else result.confidence
                    yield lessons
            lessons += (Lesson(newest.episodes, newest.reward, newest.score, curve),)
        yield lessons


def compare(problem: Problem, settings: Settings | None = None, own: Mapping[str, Policy] | None = None) -> Comparison:
    """Run the policies in `settings`, and any of your `own`, on the same hidden wirings and noise."""
    return last(comparing(problem, settings or Settings(), own))
