"""How few experiments the policies need, and whether their confidence is honest.

Run: python -m benchmarks.policies [paper optimum later noisy random logic knockouts honesty focus costs]
"""

import sys
from dataclasses import replace

import numpy as np

from benchmarks.networks import random_problem, random_problems
from benchmarks.tools import SHARED, reference, run_sections
from grncore import (
    Action,
    Lookahead,
    Settings,
    compare,
    example,
    mark_unknown,
    read_network,
    set_focus,
    simulate,
    simulator,
    train,
)
from grncore.summary import needs, steps_to

FOUR, TWO = example("p53-four-unknowns"), example("p53-two-unknowns")


def results(problem, settings=None, **changes):
    return compare(problem, replace(settings or Settings(), **changes)).results


def paper():
    for project, step in ((FOUR, 11), (TWO, 5)):
        runs = [results(project.problem, project.settings, seed=seed) for seed in range(10)]
        print(
            f"{project.title}: proposed at step {step}:", *(f"{run['proposed'].confidence[step]:.3f}" for run in runs)
        )
        print(
            "  steps to 95%:",
            {name: [steps_to(run[name].confidence, 0.95) for run in runs] for name in ("proposed", "lookahead")},
        )
        print(
            "  seed 0 at steps 4, 5, 11, 20, 50:",
            {name: result.confidence[[4, 5, 11, 20, 50]].round(3).tolist() for name, result in runs[0].items()},
        )


def optimum():
    plain = reference()
    for project, cells in ((FOUR, plain.FOUR_UNKNOWN), (TWO, plain.TWO_UNKNOWN)):
        found = results(project.problem, policies=("lookahead",), truth="prior", steps=10)["lookahead"].confidence[10]
        print(f"{project.title}: {found:.3f} against the optimum's {plain.bayes_optimum(plain.P53, cells, 10):.3f}")


def later():
    """The authors' later deep-RL benchmarks."""
    cycle, gut = example("mammalian-cell-cycle").problem, example("gut-microbiome").problem
    for name, problem, steps in (
        ("cell cycle", cycle, [10, 12]),
        ("cell cycle, noise 0.1", replace(cycle, noise=0.1), [20, 25, 30]),
        ("gut", gut, [6]),
    ):
        result = results(problem, policies=("lookahead",), steps=max(steps), trials=1000)["lookahead"]
        halves = result.band[1] - result.confidence
        print(name, {step: f"{result.confidence[step]:.3f} ± {halves[step]:.3f}" for step in steps})


def noisy():
    """Planning for noise against the search that ignores it: mean confidence over 25 steps, as a ratio."""
    ratios = []
    for seed in range(12):
        kinds = ("flip",) if seed % 3 else ("knockout", "overexpress")
        problem = random_problem(500 + seed, 5 + seed // 2, 4 + seed // 2, noise=0.1, kinds=kinds)
        aware, plain = Lookahead(problem), Lookahead(problem)
        plain.rivals = None
        first, second = (simulate(problem, policy, 25, 200, "prior").confidence.mean() for policy in (aware, plain))
        ratios.append(first / second)
    print(f"mean {np.mean(ratios):.3f}, from {min(ratios):.3f} to {max(ratios):.3f}")


def speed_ups(problems):
    """Steps to reach 90% of the confidence that random has at step 100."""
    counts = []
    for problem in problems:
        level = 0.9 * (random := results(problem, policies=("random",), steps=100)["random"].confidence)[-1]
        curves = [
            result.confidence for result in results(problem, policies=("proposed", "lookahead"), steps=60).values()
        ]
        counts.append([steps if (steps := steps_to(curve, level)) is not None else 61 for curve in (random, *curves)])
    random, proposed, lookahead = np.maximum(np.array(counts), 1).T
    print("random   ", random, "\nproposed ", proposed, "\nlookahead", lookahead)
    for name, steps in (("proposed", proposed), ("lookahead", lookahead)):
        print(
            f"{name}: median {np.median(random / steps):.1f}×, least {(random / steps).min():.1f}×, total {steps.sum()}"
        )
    print(f"lookahead is at most {(lookahead - proposed).max()} steps behind proposed")


def random():
    for seed in (1, 2, 3):
        speed_ups(random_problems(seed))


def knockouts():
    speed_ups(random_problems(1, kinds=("knockout", "overexpress")))


def logic():
    def problems():
        for name in ("faure_cellcycle", "davidich_yeast", "arellano_rootstem", "aeon_lac_operon", "calzone_cellfate"):
            problem = read_network(SHARED / f"data/boolean/bnet/{name}.bnet").problem
            edges = np.random.default_rng(0).permutation([edge[:2] for edge in problem.network.edges])
            yield mark_unknown(problem, edges[:8].tolist())

    speed_ups(problems())


def largest_gap(problem):
    found = results(problem, truth="prior", steps=25, trials=8000)
    return max(np.abs(result.confidence - result.correct).max() for result in found.values())


def honesty():
    """The largest gap, over policies and steps, between mean confidence and the share of correct wirings."""
    four = replace(FOUR.problem, noise=0.05)
    cases = {
        "p53": FOUR.problem,
        "noise 0.05": four,
        "whole row": mark_unknown(four, [(gene, "p53") for gene in four.genes]),
    }
    cases["knockout, over-expression, waiting"] = replace(four, kinds=("knockout", "overexpress", "wait"))
    cases["combination, costs"] = replace(
        four, combinations=(Action(off=("Wip1",), on=("ATM",)),), costs=(("p53", 4.0),)
    )
    cases["focus"] = set_focus(four, [("ATM", "p53")])
    for name, problem in cases.items():
        print(f"{name}: {largest_gap(problem):.3f}", flush=True)
    honest = simulator.prior_beliefs
    simulator.prior_beliefs = lambda tables, trials, noise, kind: honest(tables, trials, 0.001, kind)
    print(f"a wrong likelihood (noise 0.001 where it is 0.2): {largest_gap(replace(four, noise=0.2)):.3f}")
    simulator.prior_beliefs = honest


def focus():
    """Mean steps until two chosen edges have 90% of the certainty that they end with."""
    totals = {name: np.zeros(2) for name in ("proposed", "lookahead")}
    for seed in range(10):
        problem = random_problem(70 + seed, 12, 12)
        runs = [
            results(p, policies=tuple(totals), steps=40, trials=40)
            for p in (problem, set_focus(problem, [e.pair for e in problem.unknown[:2]]))
        ]
        for name in totals:
            curves = [run[name].marginals[:, :2].max(axis=2).prod(axis=1) for run in runs]
            totals[name] += [
                40 if (steps := steps_to(curve, 0.9 * curves[0][-1])) is None else steps for curve in curves
            ]
    print({name: f"{total[0] / 10:.1f} without a focus, {total[1] / 10:.1f} with" for name, total in totals.items()})


def costs():
    """Mean cost to reach 90% of the final confidence, when a random half of the genes cost 5."""
    for name, make in (("proposed", train), ("lookahead", Lookahead)):
        spent = []
        for seed in range(10):
            problem = random_problem(90 + seed, 12, 8)
            priced = replace(
                problem,
                costs=tuple(
                    (gene, 5.0) for gene in np.random.default_rng(seed).permutation(problem.genes)[:6].tolist()
                ),
            )
            runs = [simulate(priced, make(known), 60, 40) for known in (problem, priced)]
            spent.append(
                [
                    np.minimum(needs(run, 0.9 * np.median(runs[0].confidences[:, -1]))[1], run.costs[:, -1]).mean()
                    for run in runs
                ]
            )
        blind, aware = np.array(spent).T
        print(
            f"{name}: {blind.mean():.1f} blind to costs, {aware.mean():.1f} aware; "
            f"lower on {(aware < blind).sum()} of 10"
        )


if __name__ == "__main__":
    sections = [paper, optimum, later, noisy, random, knockouts, logic, honesty, focus, costs]
    run_sections(sections, sys.argv[1:])
