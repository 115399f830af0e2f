"""Dynamic programming over every state of a small, noisy network: the course that removes most doubt."""

from typing import NamedTuple

import numpy as np

from grncore.jit import Floats, Ints, Singles, kernel, signed, vectorised

PAIRS = 16  # Of rival rules. A fixed number, so that all of them are one vector operation.
HORIZON = 7
DISCOUNT = np.float32(0.95)
UNLIKELY = 0.02  # A next state with a lower chance is counted with a likelier one.


class Space(NamedTuple):
    """States are numbers, a bit per gene. Those in which every rule acts alike are one *situation*.

    Arrays by situation have one more row, for the present state.
    """

    situation: Ints  # By state.
    after: Ints  # (states, actions): the state once it is perturbed.
    first: Ints  # Situation s leads to outcome[first[s]:first[s + 1]], before noise and perturbation.
    outcome: Ints
    chance: Singles
    portion: Singles  # (outcomes, pairs): the part of a pair's remaining doubt that goes with the outcome.
    stakes: Singles  # The doubt in each pair,
    gene: Ints  # and the gene whose rules they are.
    leaning: Singles  # (situations, pairs): the part of that doubt that remains if the gene turns on.
    visible: Singles  # (actions, pairs): 0 where the action holds the pair's gene, and so hides its reading.
    share: Singles  # (situations, pairs): the share of a pair's doubt that the coming reading removes,
    removed: Singles  # and that the best course from there removes.
    expected: Singles  # From here on, working space.
    at_once: Singles
    worth: Singles


def new_space(situation: Ints, after: Ints) -> Space:
    (states, actions), size = after.shape, int(situation.max()) + 2
    outcomes = size * int(1 / UNLIKELY)

    def singles(*shape: int) -> Singles:
        return np.zeros(shape, np.float32)

    return Space(
        situation, after, np.zeros(size + 1, np.int64), np.zeros(outcomes, np.int64), singles(outcomes),
        singles(outcomes, PAIRS), singles(PAIRS), np.zeros(PAIRS, np.int64), singles(size, PAIRS),
        singles(actions, PAIRS), singles(size, PAIRS), singles(size, PAIRS),
        singles(states, PAIRS), singles(size, actions), singles(PAIRS),
    )  # fmt: skip


@kernel
def fill_outcomes(space: Space, turns_on: Floats) -> None:
    """From each gene's chance of turning on, the likely next states of each situation."""
    end = 0
    for situation in range(len(turns_on)):
        start, end = end, end + 1
        space.outcome[start], space.chance[start] = 0, 1
        for pair in range(PAIRS):
            space.portion[start, pair] = 1
        for gene in range(turns_on.shape[1]):
            likelier = signed(turns_on[situation, gene] > 0.5)
            surprise = abs(likelier - turns_on[situation, gene])
            for index in range(start, end):
                space.outcome[index] |= likelier << gene
                if space.chance[index] * surprise > UNLIKELY:
                    space.outcome[end] = space.outcome[index] ^ 1 << gene
                    space.chance[end] = space.chance[index] * surprise
                    space.chance[index] -= space.chance[end]
                    for pair in range(PAIRS):
                        part = abs(likelier - space.leaning[situation, pair]) if space.gene[pair] == gene else surprise
                        space.portion[end, pair] = space.portion[index, pair] * part
                        space.portion[index, pair] -= space.portion[end, pair]
                    end += 1
        space.first[situation + 1] = end


@vectorised
def _average_over_noise(space: Space, noise: Floats) -> None:
    """Genes err independently, so one pass for each does the work of a states × states matrix."""
    expected = space.expected
    for state in range(len(expected)):
        situation = space.situation[state]
        for pair in range(PAIRS):
            expected[state, pair] = space.removed[situation, pair]
    flat = expected.reshape(expected.size)
    for gene in range(len(noise)):
        half, rate = PAIRS << gene, np.float32(noise[gene])
        for start in range(0, len(flat), 2 * half):
            off, on = flat[start : start + half], flat[start + half : start + 2 * half]
            for index in range(half):
                moved = rate * (on[index] - off[index])
                off[index] += moved
                on[index] -= moved


@vectorised
def _back_up(space: Space, situation: int, values: Singles) -> None:
    """Value each action in a situation, and record what the best one removes of each pair's doubt."""
    share, expected, worth, whole = space.share, space.expected, space.worth, np.float32(1)
    pairs = len(worth)  # Given the constant, the compiler unrolls these loops and does not vectorise them.
    for action in range(len(values)):
        values[action] = space.at_once[situation, action]
    for index in range(space.first[situation], space.first[situation + 1]):
        outcome = space.outcome[index]
        for pair in range(pairs):
            worth[pair] = space.stakes[pair] * (whole - share[situation, pair]) * DISCOUNT * space.portion[index, pair]
        for action in range(len(values)):
            state, onward = np.uint64(space.after[outcome, action]), np.float32(0)
            for pair in range(pairs):
                onward += worth[pair] * expected[state, pair]
            values[action] += onward
    best = 0
    for action in range(len(values)):
        best = action if values[action] > values[best] else best
    for pair in range(pairs):
        worth[pair] = 0
    for index in range(space.first[situation], space.first[situation + 1]):
        state = space.after[space.outcome[index], best]
        for pair in range(pairs):
            worth[pair] += space.portion[index, pair] * expected[state, pair]
    for pair in range(pairs):
        now = share[situation, pair] * space.visible[best, pair]
        space.removed[situation, pair] = now + (whole - now) * DISCOUNT * worth[pair]


@vectorised
def fill_values(space: Space, noise: Floats, first_noise: Floats, values: Singles) -> None:
    """The doubt removed by each action and the best course after it. Noise is per gene: later, and at this step."""
    present, pairs = len(space.share) - 1, len(space.stakes)
    for situation in range(present + 1):
        for pair in range(pairs):
            space.removed[situation, pair] = space.share[situation, pair]
        for action in range(len(values)):
            removed = np.float32(0)
            for pair in range(pairs):
                removed += space.stakes[pair] * space.share[situation, pair] * space.visible[action, pair]
            space.at_once[situation, action] = removed
    for left in range(HORIZON - 1, -1, -1):
        _average_over_noise(space, noise if left else first_noise)
        for situation in range(present) if left else range(present, present + 1):
            _back_up(space, situation, values)
