"""The Bayesian-network half against its targets. Run: python -m benchmarks.bayes [cancer others sachs gaussian]"""

import sys
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.tools import SHARED, auroc, run_sections, timed
from grncore.bayesnet.columns import samples_of
from grncore.bayesnet.equivalence import Pdag, distance, pdag_of
from grncore.bayesnet.graph import Dag
from grncore.bayesnet.learning import learn
from grncore.bayesnet.study import STUDIES, run_study
from grncore.formats.bif import read_graph
from grncore.formats.samples import read_samples


def arrows(variables, edges):
    return Pdag(Dag(variables, tuple(edges)).parents, (0,) * len(variables))


def cancer():
    for seed in range(4):
        seconds, errors = timed(run_study, replace(STUDIES["cancer"], runs=500, seed=seed))
        _, random, theirs, ours = (curve[1:].mean() for curve in errors.means.values())
        print(
            (
                f"{errors.verdict} Below random {1 - ours / random:.1%}, "
                f"below P&W {1 - ours / theirs:.1%}; {seconds:.0f} s"
            ),
            flush=True,
        )


def others():
    for name in ("discrete-10", "gaussian-60"):
        seconds, errors = timed(run_study, STUDIES[name])
        print(f"{name}: {errors.verdict} {seconds:.0f} s", flush=True)


def sachs():
    warnings.simplefilter("ignore")
    from pgmpy.estimators import HillClimbSearch

    path = SHARED / "data/bayes/sachs_discrete_interventional.csv"
    samples, frame = samples_of(read_samples(path)), pd.read_csv(path).drop(columns="INT").astype("category")
    learn(samples)
    ours, found = timed(learn, samples)
    theirs, climbed = timed(lambda: HillClimbSearch(frame).estimate("bdeu", show_progress=False))
    print(f"{ours:.2f} s against pgmpy's hill climbing, {theirs:.2f} s: {theirs / ours:.1f}×")
    for count in (17, 20):
        edges = read_graph(SHARED / f"data/bayes/sachs_consensus_{count}.csv").edges
        true = np.array([[(a, b) in edges for b in found.variables] for a in found.variables])
        pairs, linked, ordered = (
            np.triu_indices(len(true), 1),
            found.edges + found.edges.T,
            ~np.eye(len(true), dtype=bool),
        )
        called, real = linked[pairs] > 0.5, (true | true.T)[pairs]
        gaps = [
            distance(arrows(found.variables, dag.edges), arrows(found.variables, edges)) for dag in (found.dag, climbed)
        ]
        print(
            (
                f"{count} edges: AUROC {auroc(linked[pairs], real):.3f} for links, "
                f"{auroc(found.edges[ordered], true[ordered]):.3f} for arrows;"
            ),
            end=" ",
        )
        print(f"{(called & real).sum()} found, {(called & ~real).sum()} false; SHD {gaps[0]} against pgmpy's {gaps[1]}")


def gaussian():
    rows = []
    for seed in range(100, 121):
        rng = np.random.default_rng(seed)
        network = STUDIES["gaussian-60"].network(rng)
        samples = network.sample(100, rng)
        for target in rng.choice(network.dag.variables, 10, replace=False):
            samples = samples.joined(network.sample(20, rng, target))
        seconds, found = timed(learn, samples)
        truth = arrows(found.variables, network.dag.edges)
        between_classes = distance(found.pdag, pdag_of(truth.parents, found.samples.manipulated_bits))
        rows.append((seconds, distance(arrows(found.variables, found.dag.edges), truth), between_classes))
    print("{:.2f} s a fit; mean SHD {:.1f} between DAGs, {:.1f} between classes".format(*np.mean(rows[1:], axis=0)))


if __name__ == "__main__":
    run_sections([cancer, others, sachs, gaussian], sys.argv[1:])
