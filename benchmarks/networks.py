"""Random problems for the benchmarks."""

import numpy as np

from grncore.network import Network
from grncore.problem import Problem, Unknown


def random_problem(seed: int, genes: int, unknown: int, **options) -> Problem:
    """One to three regulators a gene, 65% activating. A quarter of the unknown edges are truly absent."""
    rng = np.random.default_rng(seed)
    matrix = np.zeros((genes, genes), int)
    for row in matrix:
        regulators = rng.choice(genes, rng.integers(1, 4), replace=False)
        row[regulators] = rng.choice([1, -1], len(regulators), p=[0.65, 0.35])
    present = rng.permutation(np.argwhere(matrix != 0))[: unknown - unknown // 4]
    absent = rng.permutation(np.argwhere(matrix == 0))[: unknown - len(present)]
    network = Network.from_matrix(matrix)
    names = network.genes
    edges = tuple(Unknown(names[r], names[t], int(matrix[t, r])) for t, r in [*present, *absent])
    return Problem(network, edges, **options)


def random_problems(seed: int, count: int = 20, **options) -> list[Problem]:
    """Networks of 6 to 40 genes with 4 to 20 unknown edges."""
    sizes = zip(np.linspace(6, 40, count), np.linspace(4, 20, count), strict=True)
    return [random_problem(1000 * seed + n, round(g), round(u), **options) for n, (g, u) in enumerate(sizes)]
