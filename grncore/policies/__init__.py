"""Policies by name. One that needs no training is a class built from a problem, and one line here."""

from collections.abc import Callable

from grncore.policies.baselines import NoPerturbation, RandomPerturbation
from grncore.policies.lookahead import Lookahead
from grncore.problem import Problem
from grncore.simulator import Policy

UNTRAINED: dict[str, Callable[[Problem], Policy]] = {
    "lookahead": Lookahead,
    "random": RandomPerturbation,
    "none": NoPerturbation,
}
