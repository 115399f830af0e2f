"""Where to draw the nodes of a graph."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import count

import numpy as np

Layout = tuple[tuple[str, float, float], ...]
SPACING = 130.0


def placed(names: Sequence[str], links: Iterable[tuple[str, str]], known: Layout = ()) -> Layout:
    """Keep the known positions, and put any other node in a row below them. With none known, lay all out."""
    spots = {name: (x, y) for name, x, y in known if name in names}
    if not spots:
        return _automatic(tuple(names), tuple(links))
    left, bottom = min(x for x, _ in spots.values()), max(y for _, y in spots.values())
    for number, name in enumerate(name for name in names if name not in spots):
        spots[name] = (left + number % 6 * SPACING, bottom + (number // 6 + 0.7) * SPACING)
    return tuple((name, *spots[name]) for name in names)


@lru_cache(maxsize=32)
def _automatic(names: tuple[str, ...], links: tuple[tuple[str, str], ...]) -> Layout:
    import networkx as nx  # Slow to import, and projects usually bring their layout.

    index = {name: position for position, name in enumerate(names)}
    graph = nx.empty_graph(len(names))
    graph.add_edges_from((index[a], index[b]) for a, b in links if a != b)
    spacing = max(SPACING, 9.0 * min(max(map(len, names), default=0), 16) + 40)
    if len(names) <= 12:  # On a ring no edge passes through a node.
        order = list(nx.dfs_preorder_nodes(graph))
        angles = (np.argsort(order) / max(len(names), 1) - 0.375) * 2 * np.pi
        points = np.column_stack([1.35 * np.cos(angles), np.sin(angles)]) * spacing * max(0.8, len(names) / 7)
    else:
        spring = nx.spring_layout(graph, seed=0, iterations=60 if len(names) < 200 else 20, method="force")
        points = _on_grid(np.array([spring[node] for node in graph])) * [spacing, 0.7 * SPACING]
    return tuple((name, float(x), float(y)) for name, (x, y) in zip(names, points.round(), strict=True))


def _on_grid(points: np.ndarray) -> np.ndarray:
    """Spread points over a staggered grid, keeping neighbours close, so that no two labels overlap."""
    from scipy.optimize import linear_sum_assignment

    side = int(np.ceil(np.sqrt(1.5 * len(points))))
    grid = np.array([(column + row % 2 / 2, row) for row in range(side) for column in range(side)])
    ranks = points.argsort(axis=0).argsort(axis=0) / len(points) * (side - 1)
    return grid[linear_sum_assignment(((ranks[:, None] - grid) ** 2).sum(axis=2))[1]]


def trees(following: Mapping[str, str]) -> Layout:
    """For a graph in which each node leads to one other: cycles at the bottom, with all that feeds them above."""
    cyclic = set(following)
    while len(image := {following[node] for node in cyclic}) < len(cyclic):
        cyclic = image
    spots: dict[str, tuple[float, float]] = {}
    leaves = count()

    def place(node: str, height: int) -> float:
        feeders = [place(other, height + 1) for other in following if following[other] == node and other not in cyclic]
        column = float(np.mean(feeders)) if feeders else next(leaves)
        spots[node] = column * (9.0 * len(node) + 36), -85.0 * height
        return column

    for node in sorted(cyclic):
        cycle = []
        while node not in spots:
            cycle.append(node)
            place(node, 0)
            node = following[node]
        for member in cycle[1:-1]:  # These hang below the edge that closes the cycle.
            spots[member] = spots[member][0], 85.0
    return tuple((node, *spots[node]) for node in following)
