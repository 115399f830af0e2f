"""A comparison as tables and sentences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from grncore.actions import Action
from grncore.comparison import Comparison, comparing
from grncore.jit import Bits, Floats
from grncore.problem import SIGN_NAMES, Problem
from grncore.settings import Settings
from grncore.simulator import Result
from grncore.words import counted, percent

NOISES = (0.001, 0.01, 0.05, 0.1)
STEP_MEANING = "A step is one perturbation, then a reading of every gene, on the same culture."
TRUTH_MEANING = {
    "network": "The simulated truth is the supposed wiring; an edge with no supposed sign is drawn from its prior.",
    "prior": "The simulated truth is drawn afresh from the priors in each trial.",
}


def _spoken(policy: str) -> str:
    return "no perturbation" if policy == "none" else policy


def steps_to(curve: Floats, level: float) -> int | None:
    return int(np.argmax(curve >= level)) if (curve >= level).any() else None


def verdict(comparison: Comparison, names: Sequence[str] | None = None) -> str:
    curves = {name: result.confidence for name, result in comparison.results.items() if names is None or name in names}
    if not curves:
        return ""
    steps, lines = comparison.settings.steps, comparison.limits
    top = max(curve.max() for curve in curves.values())
    level = 0.95 if top >= 0.95 else 0.95 * top
    if level >= 0.1:
        level = math.floor(level * 100 + 1e-9) / 100
    if level <= max(curve[0] for curve in curves.values()):
        return f"No policy adds to the prior's confidence ({percent(top)}) within {counted(steps, 'step')}."
    parts: list[str] = []
    for name in sorted(curves, key=lambda name: (steps_to(curves[name], level) or steps + 1, -curves[name][-1])):
        needed, label = steps_to(curves[name], level), _spoken(name)
        if needed is None:
            parts.append(f"{label} is at {percent(curves[name][-1])} after {steps}")
        elif parts:
            parts.append(f"{label} needs {needed}")
        else:
            goal = percent(level) if level >= 0.01 else f"a confidence of {level:.1g}"
            parts.append(
                f"{label.capitalize()} reaches {goal} after "
                f"{counted(needed, 'step' if name == 'none' else 'perturbation')}"
            )
    sentence = "; ".join(parts) + "."
    if lines["ceiling"] < 0.95:
        sentence += f" Some wirings behave alike, so unlimited data would give {percent(lines['ceiling'])}."
    if len(lines) > 1:
        sentence += f" Without help from noise, the allowed perturbations can give {percent(min(lines.values()))}."
    return sentence


def edge_verdict(comparison: Comparison, names: Sequence[str], step: int) -> str:
    settled = {name: int((comparison.results[name].marginals[step].max(axis=1) >= 0.95).sum()) for name in names}
    counts = ", ".join(f"{_spoken(name)} {count}" for name, count in settled.items())
    return f"Edges settled at 95% after {counted(step, 'step')}, out of {len(comparison.problem.unknown)}: {counts}."


def run_table(problem: Problem, states: Bits, actions: Sequence[Action]) -> pd.DataFrame:
    """One run, in the layout that the lab notebook reads."""
    rows = [
        (time, action.recipe, *state)
        for time, (action, state) in enumerate(zip((Action(), *actions), states, strict=True))
    ]
    return pd.DataFrame(rows, columns=["time", "perturbation", *problem.genes])


def curve_table(comparison: Comparison) -> pd.DataFrame:
    return pd.concat(
        pd.DataFrame(
            {
                "policy": name,
                "step": np.arange(len(result.correct)),
                "cost": result.costs.mean(axis=0),
                "confidence": result.confidence,
                "low": result.band[0],
                "high": result.band[1],
                "correct": result.correct,
            }
        )
        for name, result in comparison.results.items()
    ).reset_index(drop=True)


def edge_table(problem: Problem, marginals: Floats) -> pd.DataFrame:
    table = pd.DataFrame(marginals, columns=list(SIGN_NAMES))
    table.insert(0, "edge", [str(edge) for edge in problem.unknown])
    return table


def posterior_table(comparison: Comparison) -> pd.DataFrame:
    """The mean posterior of every edge, under every policy, at every step."""
    edges = [str(edge) for edge in comparison.problem.unknown]
    index = pd.MultiIndex.from_product(
        [list(comparison.results), range(comparison.settings.steps + 1), edges], names=["policy", "step", "edge"]
    )
    values = np.concatenate([result.marginals.reshape(-1, 3) for result in comparison.results.values()])
    return pd.DataFrame(values, index, list(SIGN_NAMES)).reset_index()


def needs(result: Result, level: float) -> tuple[Floats, Floats]:
    """Per trial, the steps and the cost until its confidence first reaches `level`; infinite if it never does."""
    reached = result.confidences >= level
    steps = reached.argmax(axis=1)
    costs = result.costs[np.arange(result.trials), steps]
    return np.where(reached.any(axis=1), steps, np.inf), np.where(reached.any(axis=1), costs, np.inf)


def budget(comparison: Comparison, level: float) -> pd.DataFrame:
    """How many steps each policy needs. Infinite means more than were simulated."""
    rows = []
    for name, result in comparison.results.items():
        steps, costs = needs(result, level)
        median, most = np.quantile(steps, [0.5, 0.9], method="inverted_cdf")
        cost = np.quantile(costs, 0.5, method="inverted_cdf")
        rows.append((name, comparison.problem.noise, median, most, cost, np.isfinite(steps).mean()))
    return pd.DataFrame(
        rows, columns=["policy", "noise", "median steps", "90th percentile", "median cost", "share reached"]
    )


def budget_verdict(table: pd.DataFrame, level: float) -> str:
    best = table.sort_values(["90th percentile", "median steps"], kind="stable").iloc[0]
    if not np.isfinite(best["median steps"]):
        remedy = "Ask for less or, if the curves still rise, simulate more steps."
        return f"No policy reaches {percent(level)} in half of its trials. {remedy}"
    most = f", and 9 in 10 within {best['90th percentile']:g}" if np.isfinite(best["90th percentile"]) else ""
    return (
        f"With {_spoken(best['policy'])}, half of the trials reach {percent(level)} "
        f"within {counted(int(best['median steps']), 'step')}{most}."
    )


def under_noise(
    problem: Problem, settings: Settings, weights: Sequence[float] = ()
) -> Iterator[tuple[Comparison, ...]]:
    """Repeat a comparison at other noise levels, with at most 200 trials and the same trained weights."""
    settings = replace(settings, trials=min(settings.trials or 200, 200))
    done: tuple[Comparison, ...] = ()
    for noise in NOISES:
        for now in comparing(replace(problem, noise=noise), settings, weights=np.array(weights) if weights else None):
            yield (*done, now)
        done += (now,)
