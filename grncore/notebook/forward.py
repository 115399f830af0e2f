"""The exact posterior with hidden state: the forward algorithm, for every wiring and noise level."""

import math
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.special import softmax

from grncore.actions import FLIP
from grncore.candidates import Tables, output, rows_at
from grncore.dynamics import perturbed
from grncore.errors import InputError
from grncore.jit import Floats, Ints, allocating
from grncore.notebook.evidence import Steps
from grncore.notebook.levels import UNREAD
from grncore.notebook.posterior import LEADING, Noise, Posterior
from grncore.progress import Work
from grncore.states import states_of

_MOST_WORK = 8e8  # About a second.
_MOST_MODELS = 20_000


def is_affordable(tables: Tables, steps: Steps, noise: Noise) -> bool:
    genes, models = len(tables.origin), math.prod(np.diff(tables.first).tolist())
    if genes > 16 or models > _MOST_MODELS:
        return False
    return (
        models * len(noise.process) * len(noise.readout) * len(steps.seen) * (genes + 1) * (2**genes + 8) <= _MOST_WORK
    )


def by_forward(tables: Tables, steps: Steps, noise: Noise, sampled: Posterior) -> Work[Posterior]:
    """Yield progress. The hidden states are kept from `sampled`."""
    genes = len(tables.origin)
    rows = rows_at(tables, states_of(np.arange(2**genes), genes)).astype(np.int64)
    models = np.array(list(product(*map(range, np.diff(tables.first)))))
    places = tables.first[:-1] + models
    kinds, inverse = np.unique(tables.kind[places], axis=0, return_inverse=True)
    logs, model = np.empty((len(kinds), len(noise.process), len(noise.readout))), np.zeros(genes, np.int64)
    for at, kind in enumerate(kinds):
        model[tables.uncertain] = kind
        _fill_likelihoods(tables.bits, rows, model, steps, noise, logs[at])
        yield at / len(kinds)
    with np.errstate(divide="ignore"):
        logs = logs[inverse] + np.log(tables.prior[places]).sum(axis=1)[:, None, None]
    if np.isinf(logs.max()):
        raise InputError("At noise 0, no candidate wiring explains these measurements. Let the noise be estimated.")
    joint = softmax(logs)
    chances = joint.sum(axis=(1, 2))
    order = np.argsort(-chances, kind="stable")[:LEADING]
    return replace(
        sampled,
        probability=np.bincount(places.ravel(), np.repeat(chances, places.shape[1]), len(tables.prior)).astype(float),
        models=models[order],
        chances=chances[order],
        noise=float(joint.sum(axis=(0, 2)) @ noise.process),
        readout_noise=float(joint.sum(axis=(0, 1)) @ noise.readout),
        method="forward",
        error=None,
    )


@allocating
def _log_likelihood(following: Ints, steps: Steps, noise: float, readout: float) -> float:
    """Noise, perturbation and reading each act on one gene at a time, so a step costs genes × states."""
    chance, moved, total, scale = np.zeros(len(following)), np.zeros(len(following)), 0.0, 1.0
    weight = np.zeros((2, 2))  # [value from the rule, value in the end]
    for time in range(len(steps.starts)):
        moved[:] = 0.0
        if steps.starts[time]:
            moved[0] = 1.0
        else:
            for state in range(len(following)):
                moved[following[state]] += chance[state] * scale
        wrong = 0.5 if steps.starts[time] else noise
        for gene in range(steps.seen.shape[1]):
            seen, effect, bit = steps.seen[time, gene], steps.effects[time, gene], 1 << gene
            for value in range(2):
                read = 1.0 if seen == UNREAD else 1 - readout if seen == value else readout
                for ruled in range(2):
                    slip = wrong if effect <= FLIP else 0.0
                    weight[ruled, value] = read * (1 - slip if perturbed(ruled, effect) == value else slip)
            for high in range(0, len(moved), 2 * bit):
                for state in range(high, high + bit):
                    off, on = moved[state], moved[state + bit]
                    moved[state] = off * weight[0, 0] + on * weight[1, 0]
                    moved[state + bit] = off * weight[0, 1] + on * weight[1, 1]
        chance, moved, mass = moved, chance, moved.sum()
        if mass == 0:
            return -np.inf
        total, scale = total + math.log(mass), 1 / mass
    return total


@allocating
def _fill_likelihoods(bits: Ints, rows: Ints, model: Ints, steps: Steps, noise: Noise, logs: Floats) -> None:
    following = np.zeros(len(rows), np.int64)
    for state in range(len(rows)):
        for gene in range(len(model)):
            following[state] |= output(bits, rows[state, gene], model[gene]) << gene
    for first, process in enumerate(noise.process):
        for second, readout in enumerate(noise.readout):
            logs[first, second] = _log_likelihood(following, steps, process, readout)
