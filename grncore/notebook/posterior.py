"""What measurements say about the wiring, and the exact answer for complete ones."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax, xlog1py, xlogy

from grncore.actions import FLIP
from grncore.candidates import ALL_ON, Tables, candidate_signs, candidates_of, edges_of, output, rows_at
from grncore.jit import Bits, Floats, Ints, allocating
from grncore.notebook.evidence import Steps

LEADING = 10


class Noise(NamedTuple):
    """The values that the two kinds of noise may have, each equally likely beforehand."""

    process: Floats
    readout: Floats


def noise_levels(fixed: float | None, count: int) -> Floats:
    """From almost none to coin flips, denser at the low end (a prior ∝ 1/√noise)."""
    return 0.5 * np.linspace(0.4 / count, 1, count) ** 2 if fixed is None else np.array([float(fixed)])


@dataclass(frozen=True)
class Posterior:
    probability: Floats  # Per candidate, as a marginal within its gene.
    models: Ints  # (leading, slots): the likeliest wirings,
    chances: Floats  # and their joint probabilities.
    noise: float
    readout_noise: float
    method: str  # "counting" and "forward" are exact; "sampling" is not.
    states: Floats  # (steps, genes): the chance that each gene was on.
    last_states: Bits  # Draws of the final step.
    error: Floats | None = None  # Per unknown edge: the standard error between sampling chains.


def marginals_of(tables: Tables, probability: Floats) -> Floats:
    """(..., unknown edges, 3)"""
    marginals = np.zeros((*probability.shape[:-1], len(tables.edges), 3))
    for slot in range(len(tables.uncertain)):
        edges = edges_of(tables, slot)
        for edge, signs in zip(edges, candidate_signs(len(edges)).T, strict=True):
            marginals[..., edge, :] = probability[..., candidates_of(tables, slot)] @ (signs[:, None] == (-1, 0, 1))
    return marginals


def leading_models(tables: Tables, parts: Floats, weights: Floats, also: Ints | None = None) -> tuple[Ints, Floats]:
    """The likeliest wirings of a mixture of per-gene tables, among `also` and those that its marginals favour."""
    mean, models, scores = weights @ parts, np.zeros((1, 0), np.int64), np.zeros(1)
    for slot in range(len(tables.uncertain)):
        table = mean[candidates_of(tables, slot)]
        best = np.argsort(-table, kind="stable")[: 5 * LEADING]
        joint = (scores[:, None] + np.log(table[best] + 1e-300)).ravel()
        kept = np.argsort(-joint, kind="stable")[: 5 * LEADING]
        models, scores = np.column_stack([models[kept // len(best)], best[kept % len(best)]]), joint[kept]
    models = np.unique(models if also is None else np.vstack([models, also]), axis=0)
    chances = np.array([weights @ parts[:, tables.first[:-1] + model].prod(axis=1) for model in models])
    order = np.argsort(-chances, kind="stable")[:LEADING]
    return models[order], chances[order]


@allocating
def count_misses(bits: Ints, rows: Ints, outcomes: Bits, misses: Floats) -> None:
    """For each candidate of one gene, how many of these outcomes it gets wrong."""
    misses[:] = 0.0
    for key, count in _tally(2 * rows + outcomes):
        if key >> 1 <= ALL_ON:
            misses += count * (key >> 1 != key & 1)
        else:
            for candidate in range(len(misses)):
                misses[candidate] += count * (output(bits, key >> 1, candidate) ^ key & 1)


@allocating
def _tally(keys: Ints) -> list[tuple[int, int]]:
    counts = {0: 0}
    for key in keys:
        counts[key] = counts.get(key, 0) + 1
    return list(counts.items())


class Fit(NamedTuple):
    """How the rules fare on one history of states."""

    rows: Ints  # (steps, genes): the row that predicts each value,
    outcomes: Bits  # and the value before any flip.
    misses: Floats  # Per candidate.
    known_misses: int
    trials: int


def fit_of(tables: Tables, states: Bits, outcomes: Bits, counts: Bits) -> Fit:
    """`counts` marks the outcomes that test a rule."""
    rows = np.roll(rows_at(tables, states), 1, axis=0).astype(np.int64)
    misses, tested = np.zeros(len(tables.prior)), counts.astype(bool)
    for slot, gene in enumerate(tables.uncertain):
        count_misses(
            tables.bits,
            rows[tested[:, gene], gene],
            outcomes[tested[:, gene], gene],
            misses[candidates_of(tables, slot)],
        )
    known = (tested & (rows != outcomes))[:, tables.slot_of < 0]
    return Fit(rows, outcomes, misses, int(known.sum()), int(tested.sum()))


def face_value_fit(tables: Tables, steps: Steps) -> Fit:
    states = steps.states
    return fit_of(
        tables, states, states ^ (steps.effects == FLIP), (steps.effects <= FLIP) & (steps.starts == 0)[:, None]
    )


def fewest_misses(tables: Tables, fit: Fit) -> int:
    possible = np.where(tables.prior > 0, fit.misses, np.inf)
    return fit.known_misses + int(np.minimum.reduceat(possible, tables.first[:-1]).sum())


def by_counting(tables: Tables, steps: Steps, fit: Fit, levels: Floats) -> Posterior:
    """Complete data, read without error: given the noise, each gene's table is a count of misses."""
    noise = levels[:, None]
    with np.errstate(divide="ignore"):
        logs = np.log(tables.prior) + xlogy(fit.misses, noise / (1 - noise))
    evidence = xlogy(fit.known_misses, levels / (1 - levels)) + xlog1py(fit.trials, -levels)
    for slot in range(len(tables.uncertain)):
        table = logs[:, candidates_of(tables, slot)]
        total = logsumexp(table, axis=1)
        evidence += total
        table -= total[:, None]
    parts, weights, states = np.exp(logs), softmax(evidence), steps.states
    leading = leading_models(tables, parts, weights)
    return Posterior(
        weights @ parts, *leading, float(weights @ levels), 0.0, "counting", states.astype(float), states[-1:]
    )
