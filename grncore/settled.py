"""What can be settled, in words, before any experiment."""

from typing import NamedTuple

from grncore.ceiling import ceiling, ceilings, twins
from grncore.problem import Problem
from grncore.reach import reach
from grncore.words import percent


class Outlook(NamedTuple):
    ceiling: dict[str, float]  # By truth.
    reachable: dict[str, float]  # Empty where states are too many to list.
    verdict: str
    doubts: list[str]


def outlook(problem: Problem) -> Outlook:
    tops = ceilings(problem)
    reaches = {truth: found for truth in tops if (found := reach(problem, truth))}
    verdict = f"Unlimited data would give a confidence of {percent(tops['network'])}"
    if any(edge.sign is not None for edge in problem.unknown):
        verdict += f" if the wiring is as supposed, and {percent(tops['prior'])} on average over the priors"
    verdict += "."
    own = reaches.get("network")
    if own and own.missed:
        about = "" if own.exact else "about "
        verdict += f" Without help from noise, the allowed perturbations can give {about}{percent(own.ceiling)}."
    elif problem.unknown and not problem.actions:
        verdict += " But no perturbation is allowed."
    missed = {miss.edge: f"In some wirings, {miss}" for miss in reaches["prior"].missed} if own else {}
    missed |= {miss.edge: str(miss) for miss in own.missed} if own else {}
    doubts = [pair.sentence for pair in twins(problem)] + list(missed.values())
    return Outlook(tops, {truth: found.ceiling for truth, found in reaches.items()}, verdict, doubts)


def limits(problem: Problem, truth: str) -> dict[str, float]:
    """The ceiling and, where it is lower, the reachable one, by the names that figures give them."""
    lines, within = {"ceiling": ceiling(problem, truth)}, reach(problem, truth)
    if within and within.missed and within.ceiling < 0.98 * lines["ceiling"]:
        lines["reachable" if within.exact else "reachable (estimate)"] = within.ceiling
    return lines
