"""The next single perturbation, for a culture that can be steered step by step."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from grncore.actions import Action
from grncore.candidates import tables_of
from grncore.draws import draws_from
from grncore.notebook.inference import Findings
from grncore.notebook.plans import expected_noise
from grncore.policies.explain import explain, forecast, likeliest_next
from grncore.policies.lookahead import Lookahead


class Advice(NamedTuple):
    action: Action
    bits: float  # Expected of the coming reading and the one after it, which the perturbation sets up.
    reason: str


def next_perturbations(findings: Findings, count: int = 3, seed: int = 0) -> list[Advice]:
    """Best first, from the last reading on or, before any, from the start state."""
    problem = replace(findings.problem, noise=min(sum(expected_noise(findings)), 0.49))
    states = findings.posterior.last_states if findings.evidence.runs else problem.start_state[None]
    distinct, counts = np.unique(states, axis=0, return_counts=True)
    state = distinct[counts.argmax()]
    planner, draws = Lookahead(problem), draws_from(tables_of(problem), findings.posterior.probability, seed)
    values = planner.plan(draws, distinct if len(distinct) == 1 else states, seed)
    coming, advice = forecast(problem, draws, state), []
    for action in np.argsort(-values, kind="stable")[:count].tolist():
        later = forecast(problem, coming.after, likeliest_next(problem, coming, action))
        advice.append(
            Advice(problem.actions[action], coming.bits + later.bits, explain(problem, draws, state, action, planner))
        )
    return advice
