"""The approximate posterior with hidden state: several chains, run until they agree."""

import numpy as np

from grncore.candidates import Tables
from grncore.notebook.chain import new_chain, sweep
from grncore.notebook.evidence import Steps
from grncore.notebook.posterior import Noise, Posterior, leading_models, marginals_of
from grncore.progress import Work

CHAINS = 6
CONVERGED = 0.025  # The standard error, between chains, up to which a probability is trusted.
_AIMED_AT = 0.004
_FIRST_WORK = 3e6  # Values visited, over all chains, before the first check;
_MOST_WORK = 4e7  # and before giving up.
_FEWEST_SWEEPS = 32
_KEPT = 500  # Tables kept from each chain, for joint probabilities.


def by_sampling(tables: Tables, steps: Steps, noise: Noise, seed: int, effort: float = 1.0) -> Work[Posterior]:
    """Yield progress. Each round is as long as all before it, which then count as warm-up."""
    work = CHAINS * (steps.seen.size + 8 * len(tables.prior) // 10 + 200)
    sweeps = int(np.clip(min(effort, 1) * _FIRST_WORK / work / 2, _FEWEST_SWEEPS // 2, 1000))
    most = max(effort * _MOST_WORK / work, 8 * sweeps if steps.complete or effort < 1 else 16 * sweeps) if effort else 0
    chains, done = [new_chain(tables, steps, seed, number) for number in range(CHAINS)], sweeps
    for chain in chains:
        for floor in np.geomspace(0.25, 0.001, sweeps):
            sweep(tables, steps, chain, noise, floor)
            yield 0.0
    while True:
        probability, states = np.zeros((CHAINS, len(tables.prior))), np.zeros(steps.seen.shape, np.float32)
        levels, parts, models, last = np.zeros(2), [], [], []
        every = -(-sweeps // int(np.clip(1e6 // len(tables.prior), 2, _KEPT)))
        for number, chain in enumerate(chains):
            for count in range(sweeps):
                sweep(tables, steps, chain, noise, 0.0)
                probability[number] += chain.probability
                if count % every == 0:
                    parts.append(chain.probability.copy())
                    models.append(chain.model[tables.uncertain])
                    last.append(chain.states[-1].copy())
                    states += chain.states
                    levels += chain.noise
                yield min((done + (number * sweeps + count) / CHAINS) / max(most, 2 * done), 1.0)
        marginals = marginals_of(tables, probability / sweeps)
        error = marginals.std(axis=0, ddof=1).max(axis=1) / np.sqrt(CHAINS)
        sweeps = done = done + sweeps
        if error.max() <= _AIMED_AT / min(effort or 1, 1) ** 0.5 or 2 * done > most:
            break
    mean = probability.sum(axis=0) / (CHAINS * done / 2)
    drawn, counts = np.unique(models, axis=0, return_counts=True)
    leading = leading_models(
        tables, np.array(parts), np.full(len(parts), 1 / len(parts)), drawn[np.argsort(-counts, kind="stable")[:50]]
    )
    process, readout = (
        float(fixed[0] if len(fixed) == 1 else level / len(parts)) for fixed, level in zip(noise, levels, strict=True)
    )
    return Posterior(
        mean,
        *leading,
        process,
        readout,
        "sampling",
        states.astype(float) / len(parts),
        np.array(last[:: -(-len(last) // 8)]),
        error,
    )
