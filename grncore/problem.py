"""The question to study: a network, what is unknown about it, and what can be done to it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from grncore.actions import KINDS, Action, Moves, moves_of
from grncore.errors import (
    MAX_UNKNOWN,
    MAX_UNKNOWN_PER_GENE,
    InputError,
    check_choice,
    check_limit,
    check_names,
    check_range,
    find_name,
    quoted,
)
from grncore.jit import Bits
from grncore.network import SIGNS, Logic, Network, Threshold

SIGN_NAMES = ("inhibits", "absent", "activates")
MAX_COMBINATIONS = 500


@dataclass(frozen=True)
class Unknown:
    """An edge whose sign is in doubt. With no regulator, it is the target's bias, one lower or higher."""

    regulator: str | None
    target: str
    sign: int | None = None  # What the user supposes: the truth in simulations, never shown to a policy.
    prior: tuple[float, float, float] = (1.0, 1.0, 1.0)  # Weights of inhibits, absent, activates.
    focus: bool = False

    def __post_init__(self) -> None:
        if self.sign is not None and self.sign not in SIGNS:
            raise InputError(f"The supposed sign of {self} must be -1, 0 or 1, not {quoted(self.sign)}.")
        if len(self.prior) != 3 or not all(math.isfinite(weight) for weight in (*self.prior, sum(self.prior))):
            raise InputError(f"The prior of {self} needs three numbers: inhibits, absent and activates.")
        if min(self.prior) < 0:
            raise InputError(f"The prior of {self} has a negative weight, {min(self.prior):g}.")
        if sum(self.prior) == 0:
            raise InputError(f"The prior of {self} is all zero: at least one sign must be possible.")
        if any(0 < weight < 1e-12 * sum(self.prior) for weight in self.prior):
            raise InputError(f"The prior of {self} has a chance below 1e-12. Write 0 to rule a sign out.")

    @property
    def pair(self) -> tuple[str | None, str]:
        return self.regulator, self.target

    @property
    def chances(self) -> list[float]:
        return [weight / sum(self.prior) for weight in self.prior]

    def __str__(self) -> str:
        return f"bias of {self.target}" if self.regulator is None else f"{self.regulator} → {self.target}"


@dataclass(frozen=True)
class Problem:
    network: Network = field(default_factory=Network)
    unknown: tuple[Unknown, ...] = ()
    noise: float = 0.001
    start: tuple[str, ...] = ()  # The genes that are on at first.
    kinds: tuple[str, ...] = ("flip",)
    untouchable: tuple[str, ...] = ()  # Genes that cannot be perturbed singly.
    costs: tuple[tuple[str, float], ...] = ()  # Per gene; 1 where not given.
    combinations: tuple[Action, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.noise < 0.5:
            raise InputError(f"Noise must be at least 0 and below 0.5, where genes are coin flips; not {self.noise:g}.")
        for kind in self.kinds:
            check_choice("A kind of perturbation", kind, KINDS)
        for gene, cost in self.costs:
            check_range(f"The cost of {quoted(gene)}", cost, 0.001, 1_000_000)
        check_limit(len(self.combinations), MAX_COMBINATIONS, "combinations")
        check_names(map(str, self.combinations), "combination")
        named = [*self.start, *self.untouchable, *dict(self.costs)]
        named += [gene for action in self.combinations for gene in action.genes]
        named += [gene for edge in self.unknown for gene in edge.pair if gene is not None]
        for gene in named:
            if gene not in self.network.index:
                raise InputError(f"{quoted(gene)} must be spelled {quoted(find_name(gene, self.genes))}.")
        self._check_unknown()
        object.__setattr__(self, "network", self._with_supposed_signs(Threshold))

    def _check_unknown(self) -> None:
        check_limit(len(self.unknown), MAX_UNKNOWN, "unknown edges")
        for target, count in Counter(edge.target for edge in self.unknown).items():
            check_limit(count, MAX_UNKNOWN_PER_GENE, f"unknown edges into {quoted(target)}")
        pairs = Counter(edge.pair for edge in self.unknown)
        for edge in self.unknown:
            if pairs[edge.pair] > 1:
                raise InputError(f"{edge} is marked unknown twice.")
            if edge.regulator is None and isinstance(self.network.rule(edge.target), Logic):
                raise InputError(f"{quoted(edge.target)} has a logic rule, so it has no bias to mark unknown.")

    def _with_supposed_signs(self, kind: type) -> Network:
        signs: dict[str, dict[str, int]] = defaultdict(dict)
        for edge in self.unknown:
            rule = self.network.rule(edge.target)
            unsupposed_logic = edge.sign is None and isinstance(rule, Logic)
            if edge.regulator is not None and isinstance(rule, kind) and not unsupposed_logic:
                signs[edge.target][edge.regulator] = edge.sign or 0
        rules = {gene: self.network.rule(gene).with_signs(row) for gene, row in signs.items()}
        return self.network.with_rules(rules) if rules else self.network

    @cached_property
    def supposed(self) -> Network:
        """The network with every supposed sign written in. An edge that has none stays as the rule has it."""
        network = self._with_supposed_signs(Logic)
        shifted = {
            edge.target: replace(rule, bias=rule.bias + edge.sign)
            for edge in self.unknown
            if edge.regulator is None and edge.sign and isinstance(rule := network.rule(edge.target), Threshold)
        }
        return network.with_rules(shifted)

    @property
    def genes(self) -> tuple[str, ...]:
        return self.network.genes

    @property
    def start_state(self) -> Bits:
        return self.state_with(self.start)

    def state_with(self, on: Collection[str]) -> Bits:
        return np.array([gene in on for gene in self.genes], np.uint8)

    @cached_property
    def actions(self) -> tuple[Action, ...]:
        """The perturbations that a policy chooses among."""
        costs = dict(self.costs)
        genes = [(gene, costs.get(gene, 1.0)) for gene in self.genes if gene not in self.untouchable]
        by_kind = {
            "flip": [Action(flip=(gene,), cost=cost) for gene, cost in genes],
            "knockout": [Action(off=(gene,), cost=cost) for gene, cost in genes],
            "overexpress": [Action(on=(gene,), cost=cost) for gene, cost in genes],
            "wait": [Action()],
        }
        return (*(action for kind in KINDS if kind in self.kinds for action in by_kind[kind]), *self.combinations)

    @cached_property
    def moves(self) -> Moves:
        return moves_of(self.actions, self.genes)

    def sign_names(self, edge: Unknown) -> tuple[str, str, str]:
        """What -1, 0 and +1 mean for this unknown."""
        if edge.regulator is None:
            return "lower", "as set", "higher"
        if self.network.rule(edge.target).signs.get(edge.regulator, 0) is None:
            return "negated", "absent", "as written"
        return SIGN_NAMES

    def require_unknown(self) -> None:
        if not self.unknown:
            raise InputError("No edge is marked unknown, so there is nothing to learn. Mark at least one.")

    def require_actions(self) -> None:
        if not self.actions:
            raise InputError("No perturbation is allowed. Allow at least one kind, on at least one gene.")


def parse_state(text: str, genes: tuple[str, ...]) -> tuple[str, ...]:
    """The genes that are on in a state such as `0100`."""
    digits = "".join(text.replace(",", " ").split())
    if len(digits) != len(genes) or set(digits) - {"0", "1"}:
        raise InputError(f"The state {quoted(text)} must be {len(genes)} digits, a 0 or 1 for each gene in order.")
    return tuple(gene for gene, digit in zip(genes, digits, strict=True) if digit == "1")
