"""Lookahead's confidence on the cell cycle at noise 0.1 and step 25, with most of the luck subtracted.

Run: python -m benchmarks.noisy_cell_cycle [seeds [trials a seed]]

A forecast of the final confidence is fitted on trials of its own. The *luck* of a reading is the forecast after it,
less the mean forecast after readings drawn afresh from the same state and perturbation. Its expectation is zero however
poor the forecast, so subtracting it narrows the interval and biases nothing (a martingale control variate).
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.neural_network import MLPRegressor

from grncore import Lookahead, example, simulate
from grncore.candidates import outputs, rows_at, tables_of

PROBLEM, STEP = replace(example("mammalian-cell-cycle").problem, noise=0.1), 25
FIT_SEEDS, FIRST_SEED = range(4), 10
REDRAWS = 32

PLACE = 1 << np.arange(len(PROBLEM.genes))
BITS = np.arange(2 ** len(PLACE))[:, None] & PLACE > 0
FLIPS = PROBLEM.moves.effects @ PLACE
# No two unknown edges share a target, so their marginals are the whole belief.
TARGETS = [PROBLEM.genes.index(edge.target) for edge in PROBLEM.unknown]
TURNS_ON = np.array(
    [[outputs(tables_of(PROBLEM), row, 3) for row in rows] for rows in rows_at(tables_of(PROBLEM), BITS)]
)
TRUE_SIGNS = np.zeros(len(PLACE), int)
TRUE_SIGNS[TARGETS] = [edge.sign + 1 for edge in PROBLEM.unknown]
TRUE_NEXT = TURNS_ON[:, np.arange(len(PLACE)), TRUE_SIGNS] @ PLACE
PREDICTS = TURNS_ON[:, TARGETS]  # (states, edges, signs)
TELLS = (PREDICTS[..., 1:] != PREDICTS[..., :-1]).reshape(len(BITS), -1)


class Recorder:
    """Lookahead, noting each state, belief and choice."""

    def __init__(self):
        self.policy, self.steps = Lookahead(PROBLEM), [[] for _ in range(STEP + 1)]

    def choose(self, trials, rng):
        chosen = self.policy.choose(trials, rng) if trials.step < STEP else np.zeros(len(trials), int)
        self.steps[trials.step].append((trials.states @ PLACE, trials.marginals, chosen))
        return chosen


def recorded(trials, seed):
    """The final confidences, and per step the states, beliefs and choices."""
    recorder = Recorder()
    final = simulate(PROBLEM, recorder, STEP + 1, trials, seed=seed).confidences[:, STEP]
    return final, [joined(batches) for batches in recorder.steps]


def features(step, states, beliefs):
    flat, confidence = beliefs.reshape(len(states), -1), beliefs.max(axis=2).prod(axis=1)
    columns = [flat, np.log(flat.clip(1e-5)) / 5, confidence, BITS[states], TELLS[states], TELLS[TRUE_NEXT[states]]]
    return np.column_stack([*columns, np.full(len(states), 2 * step / STEP - 1)]).astype(np.float32)


def forecast(model, step, states, beliefs):
    return beliefs.max(axis=2).prod(axis=1) if step == STEP else model.predict(features(step, states, beliefs))


def joined(parts):
    return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]


def fitted(runs):
    """Fit to the outcomes, then to outcomes with their later luck subtracted, which are less noisy."""
    finals, records = zip(*runs, strict=True)
    final, steps = np.concatenate(finals), [joined(parts) for parts in zip(*records, strict=True)]
    model = MLPRegressor(hidden_layer_sizes=(96, 48), batch_size=512, learning_rate_init=2e-3, random_state=0)
    inputs = np.vstack([features(step, *steps[step][:2]) for step in range(STEP)])
    for refit in range(4):
        lucks = luck(model, steps, FIT_SEEDS[0]) if refit else np.zeros((STEP, len(final)))
        outcomes = (final - lucks[::-1].cumsum(axis=0)[::-1]).ravel().astype(np.float32)
        for _ in range(8):
            model.partial_fit(inputs, outcomes)
    return model


def updated(states, beliefs, readings):
    """The belief after a reading, taken before the perturbation."""
    agrees = PREDICTS[states] == BITS[readings][:, TARGETS, None]
    weights = beliefs * np.where(agrees, 1 - PROBLEM.noise, PROBLEM.noise)
    return weights / weights.sum(axis=2, keepdims=True)


def luck(model, steps, seed):
    """(steps, trials)"""
    rng, found = np.random.default_rng([seed, 1, 1]), []
    for step in range(1, STEP + 1):
        (states, beliefs, chosen), (after, believed, _) = steps[step - 1 : step + 1]
        np.testing.assert_allclose(updated(states, beliefs, after ^ FLIPS[chosen]), believed, atol=1e-9)
        found.append(forecast(model, step, after, believed).astype(float))
        offsets = rng.random((len(states), len(PLACE)))
        strata = rng.permuted(np.tile(np.arange(REDRAWS)[:, None, None], (1, *offsets.shape)), axis=0)
        for stratum in strata:
            readings = TRUE_NEXT[states] ^ ((stratum + offsets) / REDRAWS < PROBLEM.noise) @ PLACE
            found[-1] -= forecast(model, step, readings ^ FLIPS[chosen], updated(states, beliefs, readings)) / REDRAWS
    return np.array(found)


def measured(model, trials, seed):
    final, steps = recorded(trials, seed)
    return final, luck(model, steps, seed).sum(axis=0)


def main(seeds=40, trials=10_000):
    with ProcessPoolExecutor() as pool:
        model = fitted(pool.map(partial(recorded, trials), FIT_SEEDS))
        final, lucks = joined(pool.map(partial(measured, model, trials), range(FIRST_SEED, FIRST_SEED + seeds)))
    for name, values in (("plain mean", final), ("luck, expected to be 0", lucks), ("without luck", final - lucks)):
        print(f"{name}: {values.mean():.5f} ± {1.96 * values.std() / np.sqrt(len(values)):.5f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
