"""A Boolean network: named genes, each with a threshold rule or a logic rule."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from grncore import logic
from grncore.errors import (
    MAX_GENES,
    MAX_LOGIC_REGULATORS,
    InputError,
    check_limit,
    check_names,
    check_range,
    quoted,
)

SIGNS = (-1, 0, 1)


@dataclass(frozen=True)
class Threshold:
    """On when active activators − active inhibitors + bias > 0 (eq. 2). A tie is off, or keeps the value."""

    inputs: tuple[tuple[str, int], ...] = ()
    bias: float = 0.0
    tie_keeps: bool = False

    def __post_init__(self) -> None:
        check_range("A bias", self.bias, -MAX_GENES, MAX_GENES)
        if any(sign not in SIGNS for _, sign in self.inputs):
            raise InputError("An edge's sign must be -1, 0 or 1.")
        inputs = sorted((name, int(sign)) for name, sign in dict(self.inputs).items() if sign)
        object.__setattr__(self, "inputs", tuple(inputs))

    @cached_property
    def signs(self) -> Mapping[str, int | None]:
        return dict(self.inputs)

    @property
    def needed(self) -> int:
        """The least sum of inputs that turns the gene on from off."""
        return math.floor(-self.bias) + 1

    @property
    def remembers(self) -> bool:
        """Whether being on counts as one more activator. A fractional bias leaves no ties to keep."""
        return self.tie_keeps and float(self.bias).is_integer()

    def with_signs(self, signs: Mapping[str, int]) -> Threshold:
        return replace(self, inputs=(*self.inputs, *signs.items()))

    def renamed(self, names: Mapping[str, str]) -> Threshold:
        return replace(self, inputs=tuple((names.get(name, name), sign) for name, sign in self.inputs))

    def as_expression(self, gene: str) -> logic.Expression:
        inputs = [*self.inputs, (gene, 1)] if self.remembers else list(self.inputs)
        if self.remembers and self.signs.get(gene) == -1:
            inputs = [(name, sign) for name, sign in inputs if name != gene]
        check_limit(len(dict(inputs)), MAX_LOGIC_REGULATORS, f"regulators in a logic rule for {quoted(gene)}")
        literals = [name if sign > 0 else logic.negated(name) for name, sign in inputs]
        return logic.at_least(self.needed + sum(sign < 0 for _, sign in inputs), literals)

    def __str__(self) -> str:
        if not self.inputs:
            if self.needed <= 0:
                return "always"
            return "it was on (an input)" if self.remembers and not self.bias else "never"
        terms = [f"{'+' if sign > 0 else '−'} {name}" for name, sign in sorted(self.inputs, key=lambda i: -i[1])]
        if self.bias:
            terms.append(f"{'+' if self.bias > 0 else '−'} {abs(self.bias):g}")
        total = " ".join(terms).removeprefix("+ ") or "0"
        return f"{total} > 0" + (", a tie keeps the value" if self.remembers else "")


@dataclass(frozen=True)
class Logic:
    """On when an expression over the regulators is true."""

    expression: logic.Expression

    def __post_init__(self) -> None:
        check_limit(len(logic.names_in(self.expression)), MAX_LOGIC_REGULATORS, "regulators in a logic rule")

    @classmethod
    def parse(cls, text: str) -> Logic:
        return cls(logic.parse(text))

    @cached_property
    def signs(self) -> Mapping[str, int | None]:
        return logic.signs_in(self.expression)

    def with_signs(self, signs: Mapping[str, int]) -> Logic:
        """Keep, drop or negate named regulators; join new ones as `(rule OR activators) AND NOT inhibitors`.

        For a regulator without a sign, +1 means as written.
        """

        def variant(name: str) -> logic.Expression | None:
            if name not in signs or signs[name] == (self.signs[name] or 1):
                return name
            return logic.negated(name) if signs[name] else None

        rule = logic.rewritten(self.expression, variant) or False
        new = {name: sign for name, sign in signs.items() if name not in self.signs}
        rule = logic.joined("or", [rule, *(name for name, sign in new.items() if sign > 0)])
        return Logic(logic.joined("and", [rule, *(logic.negated(name) for name, sign in new.items() if sign < 0)]))

    def renamed(self, names: Mapping[str, str]) -> Logic:
        return Logic(logic.rewritten(self.expression, lambda name: names.get(name, name)) or False)

    def as_expression(self, gene: str) -> logic.Expression:
        return self.expression

    def __str__(self) -> str:
        return logic.written(self.expression)


Rule = Threshold | Logic
INPUT = Threshold(tie_keeps=True)


class Edge(NamedTuple):
    regulator: str
    target: str
    sign: int | None


@dataclass(frozen=True)
class Network:
    genes: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()

    def __post_init__(self) -> None:
        check_limit(len(self.genes), MAX_GENES, "genes")
        check_names(self.genes)
        if len(self.rules) != len(self.genes):
            raise InputError(f"{len(self.genes)} genes need as many rules, not {len(self.rules)}.")
        for gene, rule in zip(self.genes, self.rules, strict=True):
            for regulator in rule.signs:
                if regulator not in self.index:
                    raise InputError(f"The rule of {quoted(gene)} names {quoted(regulator)}, which is not a gene.")

    @classmethod
    def from_matrix(cls, matrix: ArrayLike, genes: Sequence[str] | None = None) -> Network:
        """Build the paper's model from R, in which a row is a target and a column a regulator."""
        signs = np.asarray(matrix)
        if signs.ndim != 2 or signs.shape[0] != signs.shape[1]:
            raise InputError(f"The matrix must be square, not of shape {signs.shape}.")
        names = tuple(genes) if genes is not None else tuple(f"G{n + 1}" for n in range(len(signs)))
        return cls(names, tuple(Threshold(tuple(zip(names, row, strict=False))) for row in signs.tolist()))

    @classmethod
    def from_edges(cls, genes: Iterable[str], edges: Iterable[tuple[str, str, int]]) -> Network:
        inputs: dict[str, list[tuple[str, int]]] = {gene: [] for gene in genes}
        for regulator, target, sign in edges:
            inputs[target].append((regulator, sign))
        return cls(tuple(inputs), tuple(Threshold(tuple(pairs)) for pairs in inputs.values()))

    @cached_property
    def index(self) -> dict[str, int]:
        return {gene: position for position, gene in enumerate(self.genes)}

    @cached_property
    def edges(self) -> tuple[Edge, ...]:
        return tuple(
            Edge(regulator, target, rule.signs[regulator])
            for target, rule in zip(self.genes, self.rules, strict=True)
            for regulator in sorted(rule.signs, key=self.index.__getitem__)
        )

    @property
    def inputs(self) -> list[str]:
        """Genes that only keep their value."""
        return [g for g in self.genes if self.rule(g) in (INPUT, Logic(g), Threshold(((g, 1),)))]

    def rule(self, gene: str) -> Rule:
        return self.rules[self.index[gene]]

    def with_rules(self, rules: Mapping[str, Rule]) -> Network:
        return Network(self.genes, tuple(rules.get(gene, self.rule(gene)) for gene in self.genes))
