"""Is the lab notebook right, honest and useful?

Run: python -m benchmarks.notebook [agreement calls lab coin batch real]
"""

import io
import sys
from dataclasses import replace

import numpy as np
import openpyxl

from benchmarks.networks import random_problem
from benchmarks.series import simulated_notebook
from benchmarks.tools import SHARED, auroc, run_sections
from grncore import infer, mark_unknown, plan_experiments, read_network, read_notebook
from grncore.notebook.plans import Bench, Design, conditions
from grncore.notebook.record import LABELS, Notebook


def _hidden(problem):
    return replace(problem, unknown=tuple(replace(edge, sign=None) for edge in problem.unknown))


def _from_prior(problem, rng):
    return replace(problem, unknown=tuple(replace(edge, sign=int(rng.integers(-1, 2))) for edge in problem.unknown))


def _report_calls(name, cases):
    called = right = edges = unconverged = alarms = count = 0
    for problem, notebook in cases:
        found = infer(_hidden(problem), notebook)
        sure = found.marginals.max(axis=1) >= 0.95
        true = found.marginals.argmax(axis=1) - 1 == [edge.sign for edge in problem.unknown]
        called, right, edges = called + sure.sum(), right + (sure & true).sum(), edges + len(sure)
        unconverged, alarms, count = unconverged + bool(found.unconverged), alarms + bool(found.misfits), count + 1
    print(f"{name}: {called} of {edges} edges called at 95%, {right / max(called, 1):.3f} of them right;", end=" ")
    print(f"of {count} data sets, {unconverged} unconverged and {alarms} with a misfit reported")


def agreement():
    """Sampling against the forward algorithm, with 20% missing and 5% misread."""
    for unmeasured in (False, True):
        gaps = []
        for seed in range(18):
            problem, noise = random_problem(100 + seed, 5, 4), (0.05, 0.01, 0.001)[seed % 3]
            notebook = simulated_notebook(problem, seed, range(10), [""] * 4, noise, 0.05, 0.2, flips=seed % 2)
            columns = ("other", *notebook.columns[1:]) if unmeasured else notebook.columns
            notebook = replace(notebook, noise=noise, readout_noise=0.05, columns=columns)
            gaps.append(
                np.abs(infer(problem, notebook).marginals - infer(problem, notebook, exact=False).marginals).max()
            )
        print(f"one gene unmeasured: {unmeasured}; largest gap {max(gaps):.3f}, median {np.median(gaps):.3f}")


def calls():
    def cases():
        for seed in range(200):
            rng = np.random.default_rng(seed)
            problem = _from_prior(random_problem(seed, int(rng.integers(4, 13)), int(rng.integers(3, 9))), rng)
            noises, runs = rng.uniform(0, 0.1, 2), [""] * int(rng.integers(2, 12))
            yield problem, simulated_notebook(problem, seed, range(8), runs, *noises, flips=seed % 2)

    _report_calls("noise up to 0.1", cases())


def lab():
    """Takes about half an hour."""

    def cases():
        for seed in range(200):
            rng = np.random.default_rng(seed)
            problem = _from_prior(random_problem(seed, 15, 6), rng)
            lines = ["WT", *(f"{gene} KO" for gene in rng.choice(problem.genes, 2, replace=False))]
            notebook = simulated_notebook(problem, seed, (0, 1, 2, 4, 8, 24), lines * 3, *rng.uniform(0, 0.1, 2))
            book, file = openpyxl.Workbook(), io.BytesIO()
            for row in [(*LABELS, *problem.genes), *((*r[1:6], *map(int, r.values)) for r in notebook.readings)]:
                book.active.append(row)
            book.save(file)
            yield problem, replace(read_notebook(file.getvalue(), problem.genes), step="1h")

    _report_calls("15 genes, three lines, uneven times, from xlsx", cases())


def coin():
    problems = [random_problem(seed, 4 + seed % 10, 5) for seed in range(60)]
    rows = (range(10), range(30), range(100))
    _report_calls(
        "coin flips", ((p, simulated_notebook(p, s, rows[s % 3], [""] * 3, 0.5)) for s, p in enumerate(problems))
    )


def batch():
    """Both batches are scored on fresh simulated worlds, not on those that chose one of them."""
    chosen, random = [], []
    for seed in range(20):
        problem, rng = random_problem(500 + seed, 8 + seed, 4 + seed // 2), np.random.default_rng(seed)
        found, options = infer(problem, Notebook()), conditions(problem)[:-1]
        bench = Bench(found, Design(), seed=1000 + seed, worlds=400)

        def removed(actions, bench=bench):
            beliefs = bench.now
            for turn, action in enumerate(actions):
                beliefs = bench.after(beliefs, action, turn)
            return bench.doubt(bench.now) - bench.doubt(beliefs)

        chosen.append(removed([experiment.action for experiment in plan_experiments(found).batch]))
        random.append(np.mean([removed([options[at] for at in rng.permutation(len(options))[:3]]) for _ in range(20)]))
    print(
        f"bits removed: recommended {np.mean(chosen):.2f}, random {np.mean(random):.2f}, "
        f"ratio {np.mean(chosen) / np.mean(random):.2f}"
    )


def real():
    problem = read_network(SHARED / "data/boolean/edges/gnw_ecoli10_signed.tsv").problem
    true = [edge[:2] for edge in problem.network.edges]
    others = [(a, b) for a in problem.genes for b in problem.genes if a != b and (a, b) not in true]
    notebook = read_notebook(SHARED / "data/boolean/timeseries/gnw_ecoli10_dream4.tsv", problem.genes)
    for seed in range(5):
        absent = [others[at] for at in np.random.default_rng(seed).permutation(len(others))[: len(true)]]
        marked = mark_unknown(problem, [*true, *absent, *((None, gene) for gene in problem.genes)])
        found = infer(_hidden(marked), notebook)
        chances, signs = found.marginals[: 2 * len(true)], np.array([edge.sign for edge in marked.unknown[: len(true)]])
        right = (np.sign(chances[: len(true), 2] - chances[: len(true), 0]) == signs).mean()
        area = auroc(1 - chances[:, 1], np.arange(len(chances)) < len(true))
        print(f"{len(found.evidence.runs)} runs: AUROC {area:.2f}, signs right {right:.2f}. {found.method}")


if __name__ == "__main__":
    run_sections([agreement, calls, lab, coin, batch, real], sys.argv[1:])
