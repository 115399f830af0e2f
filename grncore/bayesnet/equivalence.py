"""Transition-sequence equivalence: the same skeleton, v-structures, and parents of the manipulated variables."""

import math
import random
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import cliquepicking

from grncore.bayesnet.graph import Parents, members

MOST_SUBCLASSES = 4096  # Beyond this, a loss is estimated from draws.
_DRAWS = 48


class Pdag(NamedTuple):
    """A class: the edges on which its members agree, and those on which they do not."""

    parents: Parents
    neighbours: Parents

    @property
    def undirected(self) -> list[tuple[int, int]]:
        return [(a, b) for b, bits in enumerate(self.neighbours) for a in members(bits) if a < b]

    @property
    def directed(self) -> list[tuple[int, int]]:
        return [(a, b) for b, bits in enumerate(self.parents) for a in members(bits)]


def _adjacent(parents: Parents) -> list[int]:
    adjacent = list(parents)
    for child, bits in enumerate(parents):
        for parent in members(bits):
            adjacent[parent] |= 1 << child
    return adjacent


@lru_cache(maxsize=20_000)
def pdag_of(dag: Parents, manipulated: int = 0) -> Pdag:
    adjacent = _adjacent(dag)
    forced = [
        (parent, child)
        for child, bits in enumerate(dag)
        for parent in members(bits)
        if (manipulated >> parent | manipulated >> child) & 1 or bits & ~adjacent[parent] & ~(1 << parent)
    ]
    return _oriented(Pdag((0,) * len(dag), tuple(adjacent)), forced)


def _oriented(pdag: Pdag, arrows: list[tuple[int, int]]) -> Pdag:
    """Direct these edges, then all that follow from Meek's four rules."""
    parents, neighbours, children = list(pdag.parents), list(pdag.neighbours), [0] * len(pdag.parents)
    adjacent = [bits | more for bits, more in zip(_adjacent(pdag.parents), neighbours, strict=True)]

    def direct(a: int, b: int) -> None:
        parents[b], children[a] = parents[b] | 1 << a, children[a] | 1 << b
        neighbours[a], neighbours[b] = neighbours[a] & ~(1 << b), neighbours[b] & ~(1 << a)

    def follows(a: int, b: int) -> bool:
        if parents[a] & ~adjacent[b] or children[a] & parents[b]:
            return True
        both = neighbours[a] & parents[b]
        if any(both & ~adjacent[c] & ~(1 << c) for c in members(both)):
            return True
        return any(parents[c] & neighbours[a] & ~adjacent[b] for c in members(adjacent[a] & parents[b]))

    for arrow in (*pdag.directed, *arrows):
        direct(*arrow)
    changed = True
    while changed:
        changed = False
        for a in range(len(parents)):
            for b in members(neighbours[a]):
                if follows(a, b):
                    direct(a, b)
                    changed = True
    return Pdag(tuple(parents), tuple(neighbours))


@lru_cache(maxsize=4096)
def _component(neighbours: Parents, variable: int) -> tuple[tuple[int, ...], Parents]:
    """The variables that undirected edges join to this one, and those edges, renumbered from 0."""
    inside = frontier = 1 << variable
    while frontier:
        reached = 0
        for member in members(frontier):
            reached |= neighbours[member]
        inside, frontier = inside | reached, reached & ~inside
    place = {member: at for at, member in enumerate(members(inside))}
    return tuple(place), tuple(sum(1 << place[other] for other in members(neighbours[member])) for member in place)


def _both_ways(neighbours: Parents) -> list[tuple[int, int]]:
    return [(a, b) for a, bits in enumerate(neighbours) for b in members(bits)]


@lru_cache(maxsize=20_000)
def _count(neighbours: Parents) -> int:
    """cliquepicking crashes on anything but chordal components, which is what `_oriented` leaves of a DAG's class."""
    edges = _both_ways(neighbours)
    return int(cliquepicking.mec_size(edges)) if len(edges) > 2 else 1 + len(edges) // 2


def size_of(pdag: Pdag) -> int:
    """Exact, without enumeration (Wienöbst, Bannach & Liśkiewicz's clique picking)."""
    return _count(pdag.neighbours)


def _cliques(neighbours: Parents, among: int) -> Iterator[int]:
    yield 0
    for first in members(among):
        yield from (1 << first | rest for rest in _cliques(neighbours, among & neighbours[first] & -(2 << first)))


def _with_parents(pdag: Pdag, variable: int, chosen: int) -> Pdag:
    return _oriented(
        pdag,
        [
            (other, variable) if chosen >> other & 1 else (variable, other)
            for other in members(pdag.neighbours[variable])
        ],
    )


def subclasses(pdag: Pdag, variable: int) -> Iterator[Pdag]:
    """The parts that manipulating a variable leaves: one for each clique of neighbours that could be its parents."""
    return (_with_parents(pdag, variable, clique) for clique in _cliques(pdag.neighbours, pdag.neighbours[variable]))


def members_of(pdag: Pdag) -> Iterator[Parents]:
    """Enumerate a class by splitting it until no undirected edge is left. No branch is a dead end."""
    variable = next((at for at, bits in enumerate(pdag.neighbours) if bits), None)
    if variable is None:
        yield pdag.parents
    else:
        for part in subclasses(pdag, variable):
            yield from members_of(part)


def loss_of(pdag: Pdag, variable: int) -> tuple[float, bool]:
    """The expected log size of the class that is left after manipulating a variable, and whether it is exact."""
    inside, component = _component(pdag.neighbours, variable)
    loss, exact = _component_loss(component, inside.index(variable))
    return math.log(size_of(pdag) // _count(component)) + loss, exact


@lru_cache(maxsize=20_000)
def _component_loss(neighbours: Parents, variable: int) -> tuple[float, bool]:
    whole, total = Pdag((0,) * len(neighbours), neighbours), _count(neighbours)
    if all(
        bits.bit_count() == len(neighbours) - 1 for bits in neighbours
    ):  # In a clique only its place in the order matters.
        return 2 * sum(math.lgamma(before + 1) for before in range(len(neighbours))) / len(neighbours), True
    most = MOST_SUBCLASSES if len(neighbours) <= 16 else MOST_SUBCLASSES // 16
    cliques = list(islice(_cliques(neighbours, neighbours[variable]), most + 1))
    if len(cliques) <= most:
        sizes = [size_of(_with_parents(whole, variable, clique)) for clique in cliques]
        return sum(size / total * math.log(size) for size in sizes), True
    rng = random.Random(0)
    drawn = (_draw_parents(whole, variable, rng) for _ in range(_DRAWS))
    return sum(math.log(size_of(_with_parents(whole, variable, chosen))) for chosen in drawn) / _DRAWS, False


def _draw_parents(pdag: Pdag, variable: int, rng: random.Random) -> int:
    """A variable's parents in a uniformly drawn member: choose the source of its component, again and again."""
    while pdag.neighbours[variable]:
        sources = _component(pdag.neighbours, variable)[0]
        rooted = [_rooted(pdag, source) for source in sources]
        total = size_of(pdag)
        pdag = rng.choices(rooted, [size_of(part) / total for part in rooted])[0]
    return pdag.parents[variable]


@lru_cache(maxsize=20_000)
def _rooted(pdag: Pdag, source: int) -> Pdag:
    return _with_parents(pdag, source, 0)


def distance(first: Pdag, second: Pdag) -> int:
    """The structural Hamming distance: pairs that are joined differently."""

    def marks(pdag: Pdag) -> set[tuple[int, int, int]]:
        return {(min(a, b), max(a, b), a) for a, b in pdag.directed} | {(a, b, -1) for a, b in pdag.undirected}

    return len({mark[:2] for mark in marks(first) ^ marks(second)})
