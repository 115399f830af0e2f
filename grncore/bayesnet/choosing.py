"""Which variable to manipulate next."""

import math

import numpy as np
from scipy.special import softmax

from grncore.bayesnet.equivalence import Pdag, loss_of, pdag_of, size_of
from grncore.bayesnet.learning import Structure, parents_of
from grncore.jit import Floats

BEST_CLASSES = 10


def expected_losses(structure: Structure, classes: int = BEST_CLASSES) -> Floats:
    """Pournara & Wernisch's L(a, D) for each variable, over the K likeliest classes among those drawn."""
    manipulated, weights = structure.samples.manipulated_bits, dict[Pdag, float]()
    draws, scores = structure.drawn
    _, distinct = np.unique(-scores.round(7), return_index=True)  # Members of a class share their score.
    for at in distinct[: 3 * classes]:
        pdag = pdag_of(parents_of(draws[at]), manipulated)
        weights[pdag] = scores[at] + math.log(size_of(pdag))
    kept = sorted(weights, key=weights.__getitem__, reverse=True)[:classes]
    losses = [
        [
            loss_of(pdag, variable)[0] if bits else math.log(size_of(pdag))
            for variable, bits in enumerate(pdag.neighbours)
        ]
        for pdag in kept
    ]
    return softmax([weights[pdag] for pdag in kept]) @ np.array(losses)
