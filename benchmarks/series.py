"""Simulated measurements."""

import numpy as np

from grncore.actions import OFF, moves_of, parse_action
from grncore.dynamics import run
from grncore.notebook.record import Notebook, Reading


def simulated_notebook(problem, seed, times, conditions, noise, readout=0.0, missing=0.0, flips=False, **choices):
    """One run for each condition, from a random state, under the problem's supposed wiring."""
    rng, genes, readings = np.random.default_rng(seed), problem.genes, []
    for number, condition in enumerate(conditions):
        held = moves_of([parse_action(condition, genes)], genes).effects[0]
        start = np.where(held > 0, held - OFF, rng.integers(2, size=len(genes)))
        applied = [f"flip {rng.choice(genes)}" if flips else "" for _ in range(max(times))]
        actions = [parse_action(text or condition, genes) for text in applied]
        states = run(problem.supposed, start, actions, noise, int(rng.integers(2**31)))
        for time in times:
            read = states[time] ^ (rng.random(len(genes)) < readout)
            values = tuple("" if rng.random() < missing else str(value) for value in read)
            perturbation = applied[time - 1] if time else ""
            readings.append(
                Reading(f"row {len(readings) + 1}", "", str(number), condition, str(time), perturbation, values)
            )
    return Notebook(genes, tuple(readings), **choices)
