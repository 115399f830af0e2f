"""Speed against a baseline or a target. Run: python -m benchmarks.speed [training decisions scaling notebook]"""

import sys
import tracemalloc
from dataclasses import replace

import numpy as np

from benchmarks.networks import random_problem
from benchmarks.series import simulated_notebook
from benchmarks.tools import reference, run_sections, timed
from grncore import (
    Lookahead,
    Settings,
    compare,
    example,
    infer,
    mark_unknown,
    next_perturbations,
    plan_experiments,
    simulate,
)
from grncore.comparison import comparing

FOUR = example("p53-four-unknowns")


def training():
    baseline = reference().literal_sarsa_seconds(17_500, np.random.default_rng(0))
    only = {"policies": ("proposed",), "trials": 1}
    ours = np.median(
        [compare(FOUR.problem, replace(FOUR.settings, seed=seed, **only)).train_seconds for seed in range(5)]
    )
    larger = np.median([compare(random_problem(seed, 20, 12), Settings(**only)).train_seconds for seed in range(5)])
    print(f"17,500 episodes: {ours:.2f} s against plain NumPy's {baseline:.0f} s, {baseline / ours:.0f}×")
    print(f"20 genes, 12 unknown edges: {larger:.2f} s, {larger / baseline:.2%} of that baseline")


def decision_times(problem):
    """Of the first ten steps, with no answer remembered from an earlier decision."""
    planner, seconds = Lookahead(problem), []

    class Timed:
        def choose(self, trials, rng):
            planner.decided.clear()
            spent, chosen = timed(planner.choose, trials, rng)
            seconds.append(spent)
            return chosen

    simulate(problem, Timed(), steps=10, trials=1)
    return seconds


def decisions():
    decision_times(FOUR.problem), decision_times(random_problem(0, 11, 8))
    decision_times(random_problem(0, 5, 3, noise=0.1))
    for genes, unknown, noise in ((11, 8, 0.001), (100, 50, 0.001), (10, 5, 0.1)):
        problems = (random_problem(seed, genes, unknown, noise=noise) for seed in range(8))
        times = 1000 * np.concatenate([decision_times(problem) for problem in problems])
        print(f"{genes} genes, {unknown} unknown, noise {noise}: mean {times.mean():.1f} ms, longest {times.max():.1f}")


def scaling():
    for unknown in (20, 200):
        problem = random_problem(1, 200, unknown)
        milliseconds = 1000 * np.mean(decision_times(problem))
        tracemalloc.start()
        decision_times(random_problem(2, 200, unknown))
        print(
            f"200 genes, {unknown} unknown edges: {milliseconds:.0f} ms a decision, "
            f"{tracemalloc.get_traced_memory()[1] / 2**20:.1f} MB"
        )
        tracemalloc.stop()
    problem = random_problem(1, 10, 4)
    problem = mark_unknown(problem, [(a, b) for a in problem.genes for b in problem.genes])
    compare(random_problem(1, 10, 4), Settings(trials=1, steps=1))
    seconds = timed(lambda: next(now for now in comparing(problem, Settings(), watch=True) if len(now.results) == 4))[0]
    print(f"10 genes, all 100 edges unknown: all four first curves in {seconds:.1f} s")


def posterior_and_advice(problem, measurements):
    found = infer(problem, measurements)
    return plan_experiments(found), next_perturbations(found)


def notebook():
    """20 genes and 12 unknown edges, both noises estimated."""
    for runs in (5, 50, 500):
        for name, missing in (("complete", 0.0), ("20% missing", 0.2)):
            problems = [random_problem(seed, 20, 12) for seed in range(5 if runs < 500 else 2)]
            seconds = [
                timed(
                    posterior_and_advice,
                    p,
                    simulated_notebook(p, 0, range(10), [""] * runs, 0.02, 0.03, missing, flips=True),
                )[0]
                for p in problems
            ]
            if runs > 5:  # The smallest only warms up.
                print(
                    f"{10 * runs} rows, {name}: median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s",
                    flush=True,
                )


if __name__ == "__main__":
    run_sections([training, decisions, scaling, notebook], sys.argv[1:])
