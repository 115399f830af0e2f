"""Planning over readings: one graph, expanded in full (exact) or as a beam under one drawn wiring."""

from typing import NamedTuple

import numpy as np

from grncore.actions import FLIP, Moves
from grncore.candidates import Tables
from grncore.draws import Draws
from grncore.jit import Bits, Floats, Ints, allocating, inlined, kernel, signed
from grncore.policies.foresight import STANDING, TURNS_ON, Pad, assume, follow, group_at, mass, peek_all, read_state

DEPTH = 6  # A beam goes further only while it has found nothing to learn.


class Graph(NamedTuple):
    """Nodes are readings. An expanded node has a branch per outcome, and a branch has a child per action."""

    sizes: Ints  # Nodes, expanded nodes and branches so far.
    slots: Ints  # An open-addressing hash table of node + 1.
    key: Ints  # From here on, per node.
    origin: Ints  # The branch × actions + action that leads to it.
    value: Floats
    earned: Floats  # The discounted gain on the best way there.
    discount: Floats
    node: Ints  # From here on, per expanded node.
    readings: Ints
    first_branch: Ints
    parent: Ints  # From here on, per branch.
    outcome: Ints
    chance: Floats
    child: Ints
    reward: Floats
    keys: Ints  # Working space, per action.
    gains: Floats
    hidden: Floats


def new_graph(genes: int, actions: int, branches: int) -> Graph:
    nodes = branches * actions + 1

    def ints(*shape: int) -> Ints:
        return np.empty(shape, np.int64)

    return Graph(
        ints(3), ints(2 << nodes.bit_length()), ints(nodes), ints(nodes),
        np.empty(nodes), np.empty(nodes), np.empty(nodes),
        ints(branches), ints(branches + 2, 2, genes), ints(branches + 1),
        ints(branches), ints(branches), np.empty(branches), ints(branches, actions), np.empty((branches, actions)),
        ints(actions), np.empty(actions), np.empty(actions),
    )  # fmt: skip


@kernel
def _start(tables: Tables, draws: Draws, state: Bits, pad: Pad, graph: Graph) -> None:
    graph.slots[:] = 0
    graph.sizes[0], graph.sizes[1], graph.sizes[2] = 1, 0, 0
    graph.key[0], graph.first_branch[0], graph.earned[0], graph.discount[0] = 0, 0, 0.0, 1.0
    graph.value[0] = read_state(tables, draws, state, pad, graph.readings[0])


@inlined
def _find(graph: Graph, key: int) -> int:
    """The node with this key, made if it is new."""
    slot = key & (len(graph.slots) - 1)
    while graph.slots[slot]:
        if graph.key[graph.slots[slot] - 1] == key:
            return graph.slots[slot] - 1
        slot = (slot + 1) & (len(graph.slots) - 1)
    node = graph.sizes[0]
    graph.sizes[0], graph.slots[slot], graph.key[node], graph.earned[node] = node + 1, node + 1, key, -1.0
    return node


@kernel
def _set_outcome(tables: Tables, draws: Draws, reading: Ints, outcome: int, pad: Pad) -> tuple[float, int]:
    """Each gene that could go either way takes the next bit of `outcome`. Return its chance, and their number."""
    chance, open_genes = 1.0, 0
    for gene in range(len(pad.outcome)):
        standing, on = reading[STANDING, gene], reading[TURNS_ON, gene]
        pad.outcome[gene] = on != 0
        if on != 0 and on != standing:
            pad.outcome[gene] = outcome >> open_genes & 1
            slot, open_genes = tables.slot_of[gene], open_genes + 1
            chance *= mass(draws, slot, on if pad.outcome[gene] else standing ^ on) / mass(draws, slot, standing)
    return chance, open_genes


@kernel
def _confidence(tables: Tables, draws: Draws, before: Ints, after: Ints, effects: Bits) -> float:
    """The MAP confidence once a reading is in. Genes that `effects` sets keep their rules from before it."""
    confidence = 1.0
    for slot, gene in enumerate(tables.uncertain):
        standing = before[STANDING, gene] if effects[gene] > FLIP else after[STANDING, gene]
        best, start = 0.0, signed(0)
        while start < draws.counts[slot]:
            members, start = group_at(tables, draws, slot, start)
            if standing & members:
                best = max(best, mass(draws, slot, standing & members))
        confidence *= best / mass(draws, slot, standing)
    return confidence


@kernel
def _expand(
    tables: Tables, moves: Moves, draws: Draws, pad: Pad, graph: Graph, discounts: Floats, scenario: Ints, node: int
) -> bool:
    """Add a node's branches: one under a scenario, or all of them if it is empty. False if they do not fit."""
    exact, actions, place = len(scenario) == 0, len(discounts), graph.sizes[1]
    reading = graph.readings[place]
    if node:
        branch, action = divmod(graph.origin[node], actions)
        before = graph.readings[graph.parent[branch]]
        if exact:
            _set_outcome(tables, draws, before, graph.outcome[branch], pad)
        else:
            assume(before, scenario, pad)
        follow(tables, moves, draws, before, pad, action, reading)
    outcomes = 1 << min(_set_outcome(tables, draws, reading, signed(0), pad)[1], 30) if exact else 1
    if graph.sizes[2] + outcomes > len(graph.parent):
        return False
    now = _confidence(tables, draws, reading, reading, moves.effects[-1]) if exact else 0.0
    for outcome in range(outcomes):
        branch = graph.sizes[2] + outcome
        graph.parent[branch], graph.outcome[branch], graph.chance[branch] = place, outcome, 1.0
        if exact:
            graph.chance[branch] = _set_outcome(tables, draws, reading, outcome, pad)[0]
        else:
            assume(reading, scenario, pad)
        peek_all(tables, moves, draws, reading, pad, graph.keys, graph.gains, graph.hidden, graph.readings[-1])
        reward = graph.value[node]
        if exact:
            reward = _confidence(tables, draws, reading, pad.reading, moves.effects[-1]) - now if outcomes > 1 else 0.0
        for action in range(actions):
            own = reward - graph.hidden[action]
            if exact and graph.hidden[action] > 0:
                own = _confidence(tables, draws, reading, pad.reading, moves.effects[action]) - now
            child = _find(graph, graph.keys[action])
            graph.child[branch, action], graph.reward[branch, action] = child, own * discounts[action]
            earned = graph.earned[node] + graph.discount[node] * graph.reward[branch, action]
            if graph.earned[child] < 0:
                graph.origin[child], graph.value[child] = (
                    branch * actions + action,
                    0.0 if exact else graph.gains[action],
                )
            if earned > graph.earned[child]:
                graph.earned[child], graph.discount[child] = max(earned, 0.0), graph.discount[node] * discounts[action]
    graph.node[place] = node
    graph.sizes[1], graph.sizes[2] = place + 1, graph.sizes[2] + outcomes
    graph.first_branch[place + 1] = graph.sizes[2]
    return True


@kernel
def _solve(graph: Graph, discounts: Floats, values: Floats) -> None:
    """Value iteration, leaves first. The root comes last, and leaves its action values in `values`."""
    for _ in range(200):
        changed = False
        for place in range(graph.sizes[1] - 1, -1, -1):
            values[:] = 0.0
            for branch in range(graph.first_branch[place], graph.first_branch[place + 1]):
                for action in range(len(values)):
                    onward = discounts[action] * graph.value[graph.child[branch, action]]
                    values[action] += graph.chance[branch] * (graph.reward[branch, action] + onward)
            best = 0.0
            for value in values:
                best = max(best, value)
            changed |= abs(best - graph.value[graph.node[place]]) > 1e-12
            graph.value[graph.node[place]] = best
        if not changed:
            return


@kernel
def plan_exactly(
    tables: Tables, moves: Moves, draws: Draws, state: Bits, pad: Pad, graph: Graph, discounts: Floats, values: Floats
) -> bool:
    """The optimal discounted gain in confidence (eq. 18, 19) of each action, without noise. False if too large."""
    _start(tables, draws, state, pad, graph)
    graph.value[0] = 0.0
    while graph.sizes[1] < graph.sizes[0]:
        if not _expand(tables, moves, draws, pad, graph, discounts, pad.keys[:0], graph.sizes[1]):
            return False
    _solve(graph, discounts, values)
    return True


@allocating
def _lowest(scores: Floats, count: int) -> Ints:
    """The positions of the lowest scores, in order. A beam keeps so few that sorting all would waste time."""
    kept = np.empty(min(count, len(scores)) + 1, np.int64)
    for position, score in enumerate(scores):
        place = min(position, len(kept) - 1)
        while place and score < scores[kept[place - 1]]:
            kept[place] = kept[place - 1]
            place -= 1
        kept[place] = position
    return kept[:-1]


@allocating
def plan_beams(
    tables: Tables,
    moves: Moves,
    draws: Draws,
    states: Bits,
    pad: Pad,
    graph: Graph,
    discounts: Floats,
    scenarios: Ints,
    opening: int,
    width: int,
    values: Floats,
) -> None:
    """Per scenario, the discounted information that each action leads to if that wiring is the true one.

    With an `opening` other than -1, the whole beam is spent on what follows that action.
    """
    for number in range(len(scenarios)):
        scenario = scenarios[number]  # Indexed, it is known to be contiguous, as other callers' are.
        _start(tables, draws, states[number % len(states)], pad, graph)
        layer, found = np.zeros(1, np.int64), False
        for level in range(len(graph.parent)):
            first, fits = graph.sizes[0], True
            for member in layer:
                fits = fits and _expand(tables, moves, draws, pad, graph, discounts, scenario, signed(member))
            scores = np.empty(graph.sizes[0] - first)
            for node in range(first, graph.sizes[0]):
                found |= graph.value[node] > 0
                tie_break = (graph.key[node] & 1023) * 1e-15 + graph.discount[node] * 1e-9
                scores[node - first] = -(graph.earned[node] + graph.discount[node] * graph.value[node] + tie_break)
            if not fits or len(scores) == 0 or (found and level >= DEPTH):
                break
            if level == 0 and opening >= 0:
                layer[0] = graph.child[0, opening]
            else:
                layer = _lowest(scores, width if level else len(graph.parent) // 3) + first
        _solve(graph, discounts, values[number])


@kernel
def gain_soon(
    tables: Tables, moves: Moves, draws: Draws, state: Bits, pad: Pad, graph: Graph, scenario: Ints, action: int
) -> float:
    """The gain of the coming reading and of the one that this action sets up."""
    now = read_state(tables, draws, state, pad, graph.readings[0])
    assume(graph.readings[0], scenario, pad)
    peek_all(tables, moves, draws, graph.readings[0], pad, graph.keys, graph.gains, graph.hidden, graph.readings[-1])
    return now + graph.gains[action]
