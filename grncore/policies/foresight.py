"""What the coming reading would tell, and how each action changes the reading after it.

A *reading* is a (2, genes) array of bit sets over each gene's draws: the rules still standing, and those of
them that turn the gene on. States with the same reading have the same future, so searches merge them.
"""

from typing import NamedTuple

import numpy as np

from grncore.actions import FLIP, Moves
from grncore.candidates import ALL_ON, Tables, fill_contexts, output, shift_contexts
from grncore.draws import Draws
from grncore.dynamics import perturbed
from grncore.jit import Bits, Floats, Ints, inlined, kernel, scramble, signed

STANDING, TURNS_ON = 0, 1
_BYSTANDER = 0.1  # Other edges into a gene in focus count a little: they can hide the one in focus.


class Pad(NamedTuple):
    """Working space. After `prepare`, it describes the reading that follows if nothing is perturbed."""

    outcome: Bits
    contexts: Ints
    reading: Ints
    gains: Floats
    keys: Ints
    touched: Ints
    marked: Bits


def new_pad(genes: int) -> Pad:
    outcome, marked = np.zeros((2, genes), np.uint8)
    contexts, keys, touched = np.zeros((3, genes), np.int64)
    return Pad(outcome, contexts, np.zeros((2, genes), np.int64), np.zeros(genes), keys, touched, marked)


@inlined
def _turning_on(tables: Tables, draws: Draws, gene: int, context: int, standing: int) -> int:
    row = tables.row_of[context]
    if row <= ALL_ON:
        return standing * row
    slot, on = tables.slot_of[gene], 0
    for index in range(draws.counts[slot]):
        on |= output(tables.bits, row, draws.rules[slot, index]) << index
    return on & standing


@inlined
def mass(draws: Draws, slot: int, members: int) -> float:
    total = 0.0
    for index in range(draws.counts[slot]):
        total += draws.weights[slot, index] * (members >> index & 1)
    return total


@inlined
def gain(tables: Tables, draws: Draws, gene: int, standing: int, on: int) -> float:
    """4q(1 − q), where q is the chance that the gene turns on: 1 for a reading that is a coin flip."""
    if on == 0 or on == standing:
        return 0.0
    slot = tables.slot_of[gene]
    total = mass(draws, slot, standing)
    chance = mass(draws, slot, on) / total
    if tables.group[slot] == 1:
        return 4 * chance * (1 - chance)
    return _focused_gain(tables, draws, slot, standing, on, total, chance)


@inlined
def group_at(tables: Tables, draws: Draws, slot: int, start: int) -> tuple[int, int]:
    """The run of draws from `start` that agree on the edges in focus: as a bit set, and where it ends."""
    end, size = start + 1, tables.group[slot]
    while size > 1 and end < draws.counts[slot] and draws.rules[slot, end] // size == draws.rules[slot, start] // size:
        end += 1
    return (1 << end) - (1 << start), end


@kernel
def _focused_gain(
    tables: Tables, draws: Draws, slot: int, standing: int, on: int, total: float, chance: float
) -> float:
    """The part of the reading's variance that the edges in focus explain."""
    if tables.group[slot] == tables.first[slot + 1] - tables.first[slot]:
        return 0.0
    explained, start = 0.0, signed(0)
    while start < draws.counts[slot]:
        members, start = group_at(tables, draws, slot, start)
        if standing & members:
            weight = mass(draws, slot, standing & members)
            explained += weight / total * (mass(draws, slot, on & members) / weight - chance) ** 2
    return 4 * (explained + _BYSTANDER * (chance * (1 - chance) - explained))


@inlined
def _key(gene: int, standing: int, on: int) -> int:
    return scramble((standing << 32 ^ on) + (gene + 1) * 0x2545F4914F6CDD1D)


@kernel
def read_state(tables: Tables, draws: Draws, state: Bits, pad: Pad, reading: Ints) -> float:
    """Fill the reading that follows `state`, and return its gain."""
    for gene in range(len(state)):
        slot = tables.slot_of[gene]
        pad.outcome[gene] = state[gene]
        reading[STANDING, gene] = 1 if slot < 0 else (1 << draws.counts[slot]) - 1
        reading[TURNS_ON, gene] = reading[STANDING, gene] * state[gene]
    total = prepare(tables, draws, reading, pad)[1]
    for gene in range(len(state)):
        reading[TURNS_ON, gene] = pad.reading[TURNS_ON, gene]
    return total


@inlined
def assume(reading: Ints, scenario: Ints, pad: Pad) -> None:
    """Take the outcome of a reading from `scenario`, which names one draw per gene."""
    for gene in range(len(scenario)):
        pad.outcome[gene] = reading[TURNS_ON, gene] >> scenario[gene] & 1


@inlined
def prepare(tables: Tables, draws: Draws, reading: Ints, pad: Pad) -> tuple[int, float]:
    """Given that `reading` came out as `pad.outcome`, return the key and gain of the next, unperturbed one."""
    fill_contexts(tables, pad.outcome, pad.contexts)
    key, total = 0, 0.0
    for gene in range(len(pad.outcome)):
        standing = reading[TURNS_ON, gene] if pad.outcome[gene] else reading[STANDING, gene] ^ reading[TURNS_ON, gene]
        on = _turning_on(tables, draws, gene, pad.contexts[gene], standing)
        pad.reading[STANDING, gene], pad.reading[TURNS_ON, gene] = standing, on
        pad.gains[gene], pad.keys[gene] = gain(tables, draws, gene, standing, on), _key(gene, standing, on)
        key ^= pad.keys[gene]
        total += pad.gains[gene]
    return key, total


@inlined
def _touch(pad: Pad, gene: int, count: int) -> int:
    if pad.marked[gene]:
        return count
    pad.marked[gene], pad.touched[count] = 1, gene
    return count + 1


@inlined
def peek(
    tables: Tables, moves: Moves, draws: Draws, reading: Ints, pad: Pad, action: int, result: Ints
) -> tuple[int, float, float]:
    """How an action changes the prepared reading: its key, its gain, and the gain that it hides of `reading`.

    Only the genes that it changes are written to `result`.
    """
    count, hidden = signed(0), 0.0
    for index in range(moves.start[action], moves.start[action + 1]):
        gene = moves.genes[index]
        effect = moves.effects[action, gene]
        if effect > FLIP and pad.reading[STANDING, gene] != reading[STANDING, gene]:
            hidden += gain(tables, draws, gene, reading[STANDING, gene], reading[TURNS_ON, gene])
            count = _touch(pad, gene, count)
        change = signed(perturbed(pad.outcome[gene], effect)) - signed(pad.outcome[gene])
        if change:
            shift_contexts(tables, gene, change, pad.contexts)
            for link in range(tables.target_start[gene], tables.target_start[gene + 1]):
                count = _touch(pad, tables.target[link], count)
    key, more = 0, 0.0
    for index in range(count):
        gene = pad.touched[index]
        pad.marked[gene] = 0
        standing = reading[STANDING, gene] if moves.effects[action, gene] > FLIP else pad.reading[STANDING, gene]
        on = _turning_on(tables, draws, gene, pad.contexts[gene], standing)
        if on != pad.reading[TURNS_ON, gene] or standing != pad.reading[STANDING, gene]:
            result[STANDING, gene], result[TURNS_ON, gene] = standing, on
            key ^= pad.keys[gene] ^ _key(gene, standing, on)
            more += gain(tables, draws, gene, standing, on) - pad.gains[gene]
    for index in range(moves.start[action], moves.start[action + 1]):
        gene = moves.genes[index]
        change = signed(perturbed(pad.outcome[gene], moves.effects[action, gene])) - signed(pad.outcome[gene])
        if change:
            shift_contexts(tables, gene, -change, pad.contexts)
    return key, more, hidden


@inlined
def peek_all(
    tables: Tables,
    moves: Moves,
    draws: Draws,
    reading: Ints,
    pad: Pad,
    keys: Ints,
    gains: Floats,
    hidden: Floats,
    spare: Ints,
) -> None:
    """Fill, for every action, the key and gain of the next reading and the gain hidden in this one."""
    key, total = prepare(tables, draws, reading, pad)
    for action in range(len(moves.cost)):
        change, more, hidden[action] = peek(tables, moves, draws, reading, pad, action, spare)
        keys[action], gains[action] = key ^ change, total + more if total + more > 1e-12 else 0.0


@inlined
def follow(tables: Tables, moves: Moves, draws: Draws, reading: Ints, pad: Pad, action: int, result: Ints) -> None:
    """Write the reading that follows `reading`, its outcome in the pad, and `action`."""
    prepare(tables, draws, reading, pad)
    for gene in range(result.shape[1]):
        result[STANDING, gene], result[TURNS_ON, gene] = pad.reading[STANDING, gene], pad.reading[TURNS_ON, gene]
    peek(tables, moves, draws, reading, pad, action, result)
