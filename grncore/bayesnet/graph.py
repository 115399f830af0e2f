"""Directed acyclic graphs over named variables. Algorithms see one as a bit set of parents for each variable."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter

from grncore.errors import MAX_VARIABLES, InputError, check_limit, check_names, find_name, quoted

Parents = tuple[int, ...]
Pairs = tuple[tuple[str, str], ...]


@lru_cache(maxsize=4096)
def members(bits: int) -> tuple[int, ...]:
    found = []
    while bits:
        found.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return tuple(found)


@dataclass(frozen=True)
class Dag:
    variables: tuple[str, ...] = ()
    edges: Pairs = ()

    def __post_init__(self) -> None:
        check_limit(len(self.variables), MAX_VARIABLES, "variables")
        check_names(self.variables, "variable")
        for name in {name for edge in self.edges for name in edge} - self.index.keys():
            raise InputError(f"An edge names {quoted(name)}, which is not a variable.")
        object.__setattr__(self, "edges", tuple(dict.fromkeys(self.edges)))
        self.order()

    @classmethod
    def from_parents(cls, variables: tuple[str, ...], parents: Parents) -> Dag:
        return cls(
            variables,
            tuple((variables[p], child) for child, bits in zip(variables, parents, strict=True) for p in members(bits)),
        )

    @cached_property
    def index(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.variables)}

    @cached_property
    def parents(self) -> Parents:
        bits = [0] * len(self.variables)
        for parent, child in self.edges:
            bits[self.index[child]] |= 1 << self.index[parent]
        return tuple(bits)

    def order(self) -> list[int]:
        """Parents before children."""
        try:
            return list(TopologicalSorter(dict(enumerate(map(members, self.parents)))).static_order())
        except CycleError as error:
            cycle = " → ".join(self.variables[at] for at in error.args[1])
            raise InputError(f"{cycle} is a cycle, which a Bayesian network cannot have.") from None

    def bits(self, names: Iterable[str]) -> int:
        return sum({1 << self.index[find_name(name, self.index, "variable")] for name in names})


@cache
def count_dags(nodes: int) -> int:
    """Robinson's recurrence."""
    terms = (
        (-1) ** (k + 1) * math.comb(nodes, k) * 2 ** (k * (nodes - k)) * count_dags(nodes - k)
        for k in range(1, nodes + 1)
    )
    return sum(terms) if nodes else 1
