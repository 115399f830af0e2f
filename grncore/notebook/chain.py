"""One Markov chain over hidden states, wiring and noise.

Where noise is rare, changing one hidden value or one rule alone breaks many later steps. So a change may *ripple*:
later values follow their rules, each keeping its own slip (whether noise struck it). Every ripple undoes itself, so
Metropolis' rule applies.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from grncore.actions import FLIP
from grncore.belief import draw_model
from grncore.candidates import Tables, fill_contexts, output, shift_contexts
from grncore.dynamics import perturbed
from grncore.jit import Bits, Floats, Ints, allocating, inlined, kernel, pick, random_stream, signed, uniform
from grncore.notebook.evidence import Steps
from grncore.notebook.levels import UNREAD
from grncore.notebook.posterior import Noise, count_misses

_NO_GENE = -1
_RARE = 1e-5  # Stands in for a process noise of 0, under which a chain could not move.


class Chain(NamedTuple):
    states: Bits  # (steps, genes)
    slips: Bits  # (steps, genes): 1 where a value is not what its rule gave.
    contexts: Ints  # (steps, genes), of each state.
    model: Ints
    noise: Floats  # Process and readout.
    prices: Floats  # The log odds against a slip, and against a wrong readout.
    probability: Floats  # Per candidate, given the states.
    stream: Ints
    changes: NDArray[np.int32]  # A ripple's log: step × genes + gene, or its complement for a slip.
    pending: Ints  # Genes whose rule must be looked at again.
    marked: Bits
    unmeasured: Bits


def new_chain(tables: Tables, steps: Steps, seed: int, number: int) -> Chain:
    """Chains start apart: at random hidden values and a wiring drawn from the prior."""
    rng, (length, genes) = np.random.default_rng([seed, number]), steps.seen.shape
    hidden = (steps.seen == UNREAD) & (steps.effects <= FLIP)
    states = np.where(hidden, rng.integers(2, size=hidden.shape, dtype=np.uint8), steps.states)
    chain = Chain(
        states, np.zeros_like(states), np.zeros((length, genes), np.int64), np.zeros(genes, np.int64),
        np.zeros(2), np.zeros(2), tables.prior.copy(), random_stream(seed, number),
        np.zeros(length * genes + 1, np.int32), np.zeros(genes, np.int64), np.zeros(genes, np.uint8),
        (hidden.mean(axis=0) > 0.9).astype(np.uint8),
    )  # fmt: skip
    _begin(tables, steps, chain)
    return chain


@inlined
def _is_ruled(steps: Steps, time: int, gene: int) -> bool:
    return steps.starts[time] == 0 and steps.effects[time, gene] <= FLIP


@inlined
def _slip(tables: Tables, steps: Steps, chain: Chain, time: int, gene: int) -> int:
    ruled = output(tables.bits, tables.row_of[chain.contexts[time - 1, gene]], chain.model[gene])
    return ruled ^ steps.effects[time, gene] ^ chain.states[time, gene]


@kernel
def _fill_slips(tables: Tables, steps: Steps, chain: Chain) -> None:
    for time in range(len(steps.starts)):
        for gene in range(len(chain.model)):
            chain.slips[time, gene] = _slip(tables, steps, chain, time, gene) if _is_ruled(steps, time, gene) else 0


@kernel
def _begin(tables: Tables, steps: Steps, chain: Chain) -> None:
    for time in range(len(steps.starts)):
        fill_contexts(tables, chain.states[time], chain.contexts[time])
    draw_model(tables, chain.probability, chain.stream, chain.model)
    _fill_slips(tables, steps, chain)


@inlined
def _toggle_value(tables: Tables, steps: Steps, chain: Chain, time: int, gene: int) -> float:
    """Return what the change costs in log probability."""
    value = chain.states[time, gene] = chain.states[time, gene] ^ 1
    shift_contexts(tables, gene, 2 * signed(value) - 1, chain.contexts[time])
    seen = steps.seen[time, gene]
    return 0.0 if seen == UNREAD else -chain.prices[1] if seen == value else chain.prices[1]


@inlined
def _toggle_slip(chain: Chain, time: int, gene: int) -> float:
    chain.slips[time, gene] ^= 1
    return chain.prices[0] if chain.slips[time, gene] else -chain.prices[0]


@kernel
def _ripple(
    tables: Tables,
    steps: Steps,
    chain: Chain,
    time: int,
    end: int,
    logged: int,
    rewired: int,
    anchored: bool,
    cost: float,
) -> bool:
    """Carry the `logged` changes at `time`, or a `rewired` gene's new rule, forward; then keep or undo it all.

    Values at `end`, and measured ones if `anchored`, stay as they are and take a slip instead.
    """
    genes, fresh = len(chain.model), 0
    while time < min(end, len(steps.starts) - 1) and (fresh < logged or rewired != _NO_GENE):
        time, count = time + 1, 0
        if rewired != _NO_GENE:
            chain.pending[0], chain.marked[rewired], count = rewired, 1, 1
        for change in chain.changes[fresh:logged]:
            if change >= 0:
                source = change - (time - 1) * genes
                for gene in tables.target[tables.target_start[source] : tables.target_start[source + 1]]:
                    if not chain.marked[gene]:
                        chain.pending[count], chain.marked[gene], count = gene, 1, count + 1
        fresh = logged
        for gene in chain.pending[:count]:
            chain.marked[gene] = 0
            if _is_ruled(steps, time, gene) and _slip(tables, steps, chain, time, gene) != chain.slips[time, gene]:
                stays = time == end or (anchored and steps.seen[time, gene] != UNREAD)
                cost += _toggle_slip(chain, time, gene) if stays else _toggle_value(tables, steps, chain, time, gene)
                chain.changes[logged], logged = ~(time * genes + gene) if stays else time * genes + gene, logged + 1
    # Barker's rule, since Metropolis' would flip a free value at every sweep, like a clock.
    if uniform(chain.stream) * (1 + math.exp(min(cost, 700.0))) < 1:
        return True
    for change in chain.changes[:logged]:
        time, gene = divmod(change if change >= 0 else ~change, genes)
        if change >= 0:
            _toggle_value(tables, steps, chain, time, gene)
        else:
            _toggle_slip(chain, time, gene)
    return False


@inlined
def _try_value(tables: Tables, steps: Steps, chain: Chain, time: int, gene: int, reach: int, anchored: bool) -> None:
    place, logged = time * len(chain.model) + gene, 1
    chain.changes[0], cost = place, _toggle_value(tables, steps, chain, time, gene)
    if not steps.starts[time]:
        chain.changes[1], logged, cost = ~place, 2, cost + _toggle_slip(chain, time, gene)
    _ripple(tables, steps, chain, time, time + reach, logged, _NO_GENE, anchored, cost)


@kernel
def _try_values(tables: Tables, steps: Steps, chain: Chain, exact_readout: bool) -> None:
    for time in range(len(steps.starts)):
        for gene in range(len(chain.model)):
            tried = 0.7 if steps.seen[time, gene] == UNREAD else 0.0 if exact_readout else 0.1
            if steps.effects[time, gene] <= FLIP and uniform(chain.stream) < tried:
                reach = 2 + int(uniform(chain.stream) ** 2 * 30)
                _try_value(tables, steps, chain, time, gene, reach, exact_readout or uniform(chain.stream) < 0.5)


@kernel
def _mutate(tables: Tables, chain: Chain, gene: int) -> float:
    """Give one, two or all of a gene's edges a new sign. Return what that costs in log prior."""
    slot, luck = tables.slot_of[gene], uniform(chain.stream)
    first, old = tables.first[slot], chain.model[gene]
    new = int(uniform(chain.stream) * (tables.first[slot + 1] - first)) if luck < 0.2 else old
    for _ in range(1 + (luck > 0.8)):
        digit = 3 ** int(uniform(chain.stream) * (tables.edge_start[slot + 1] - tables.edge_start[slot]))
        new += ((new // digit + 1 + (uniform(chain.stream) < 0.5)) % 3 - new // digit % 3) * digit
    if tables.prior[first + new] > 0:
        chain.model[gene] = new
    return math.log(tables.prior[first + old] / tables.prior[first + chain.model[gene]])


@kernel
def _try_rule(tables: Tables, steps: Steps, chain: Chain, gene: int, anchored: bool) -> None:
    old, cost = chain.model[gene], _mutate(tables, chain, gene)
    if not _ripple(tables, steps, chain, 0, len(steps.starts), 0, gene, anchored, cost):
        chain.model[gene] = old


@kernel
def _filter(tables: Tables, steps: Steps, chain: Chain, gene: int, exact_readout: bool, weights: Floats) -> float:
    """The forward algorithm over one gene's values, given all others. Return the log likelihood, up to a constant.

    `weights[time, before, now]` is in proportion to the chance of those two values and all that came earlier.
    """
    slip, misread = math.exp(-chain.prices[0]), 0.0 if exact_readout else math.exp(-chain.prices[1])
    total, product, off, on = 0.0, 1.0, 1.0, 0.0
    for time in range(len(steps.starts)):
        seen, effect, ruled_off, ruled_on = steps.seen[time, gene], steps.effects[time, gene], 0, 0
        if not steps.starts[time]:
            was = signed(chain.states[time - 1, gene])
            ruled_off = ruled_on = output(tables.bits, tables.row_of[chain.contexts[time - 1, gene]], chain.model[gene])
            for link in range(tables.target_start[gene], tables.target_start[gene + 1]):
                target, stride = tables.target[link], tables.stride[link]
                context = chain.contexts[time - 1, target] - was * stride
                if_off = output(tables.bits, tables.row_of[context], chain.model[target])
                if_on = output(tables.bits, tables.row_of[context + stride], chain.model[target])
                if target == gene:
                    ruled_off, ruled_on = if_off, if_on
                elif steps.effects[time, target] <= FLIP:
                    outcome = chain.states[time, target] ^ steps.effects[time, target]
                    off, on = off * (1.0 if if_off == outcome else slip), on * (1.0 if if_on == outcome else slip)
                    if off + on < 1e-100:
                        total, off, on = total - 100 * math.log(10), off * 1e100, on * 1e100
        wrong = 0.0 if effect > FLIP else 1.0 if steps.starts[time] else slip
        for value in range(2):
            read = misread if seen == 1 - value else 1.0
            weights[time, 0, value] = off * read * (1.0 if perturbed(ruled_off, effect) == value else wrong)
            weights[time, 1, value] = on * read * (1.0 if perturbed(ruled_on, effect) == value else wrong)
        off, on = weights[time, 0, 0] + weights[time, 1, 0], weights[time, 0, 1] + weights[time, 1, 1]
        product, off, on = product * (off + on), off / (off + on), on / (off + on)
        if not 1e-100 < product < 1e100:
            total, product = total + math.log(product), 1.0
    return total + math.log(product)


@allocating
def _draw_genes(tables: Tables, steps: Steps, chain: Chain, exact_readout: bool) -> None:
    """Draw each gene's whole history. With that history summed out, first try other rules for it and its targets."""
    weights, trial = np.empty((len(steps.starts), 2, 2)), np.empty((len(steps.starts), 2, 2))
    kept = chain.model.copy()
    for gene in range(len(chain.model)):
        targets = tables.target[tables.target_start[gene] : tables.target_start[gene + 1]]
        likelihood = _filter(tables, steps, chain, gene, exact_readout, weights)
        for _ in range(1 + 3 * chain.unmeasured[gene]):
            cost, changed, share = 0.0, False, uniform(chain.stream)
            if tables.slot_of[gene] >= 0 and uniform(chain.stream) < 0.8:
                cost, changed = _mutate(tables, chain, gene), True
            for target in targets:
                if (
                    target != gene
                    and tables.slot_of[target] >= 0
                    and uniform(chain.stream) < 2 * share - 1 + chain.unmeasured[gene]
                ):
                    cost, changed = cost + _mutate(tables, chain, target), True
            if changed:
                other = _filter(tables, steps, chain, gene, exact_readout, trial)
                if math.log(uniform(chain.stream)) < other - likelihood - cost:
                    likelihood, weights, trial = other, trial, weights
                    kept[:] = chain.model
                chain.model[:] = kept
        off, on = weights[-1, 0, 0] + weights[-1, 1, 0], weights[-1, 0, 1] + weights[-1, 1, 1]
        for time in range(len(steps.starts) - 1, -1, -1):
            value = signed(uniform(chain.stream) * (off + on) >= off)
            if value != chain.states[time, gene]:
                _toggle_value(tables, steps, chain, time, gene)
            off, on = weights[time, 0, value], weights[time, 1, value]


@allocating
def _draw_rules(tables: Tables, steps: Steps, chain: Chain) -> None:
    rows, outcomes = np.empty(len(steps.starts), np.int64), np.empty(len(steps.starts), np.uint8)
    for slot, gene in enumerate(tables.uncertain):
        count, first, last = 0, tables.first[slot], tables.first[slot + 1]
        for time in range(len(steps.starts)):
            if _is_ruled(steps, time, gene):
                rows[count] = tables.row_of[chain.contexts[time - 1, gene]]
                outcomes[count], count = chain.states[time, gene] ^ steps.effects[time, gene], count + 1
        table = chain.probability[first:last]
        count_misses(tables.bits, rows[:count], outcomes[:count], table)
        for candidate in range(len(table)):
            table[candidate] = np.log(tables.prior[first + candidate]) - chain.prices[0] * table[candidate]
        _normalise(table)
    draw_model(tables, chain.probability, chain.stream, chain.model)


@kernel
def _normalise(logs: Floats) -> None:
    top, total = -np.inf, 0.0
    for value in logs:
        top = max(top, value)
    for index in range(len(logs)):
        logs[index] = math.exp(logs[index] - top)
        total += logs[index]
    for index in range(len(logs)):
        logs[index] /= total


@allocating
def _draw_noise(steps: Steps, chain: Chain, noise: Noise, floor: float) -> None:
    slips = ruled = wrong = read = 0
    for time in range(len(steps.starts)):
        for gene in range(len(chain.model)):
            slips, ruled = slips + signed(chain.slips[time, gene]), ruled + _is_ruled(steps, time, gene)
            wrong, read = (
                wrong + (steps.seen[time, gene] == 1 - signed(chain.states[time, gene])),
                read + (steps.seen[time, gene] != UNREAD),
            )
    for kind, (levels, events, trials) in enumerate(((noise.process, slips, ruled), (noise.readout, wrong, read))):
        logs = np.empty(len(levels))
        for index, level in enumerate(levels):
            logs[index] = events * math.log(max(level, _RARE)) + (trials - events) * math.log1p(-level)
        _normalise(logs)
        chain.noise[kind] = levels[pick(logs, uniform(chain.stream))]
        if kind and floor > 0.02 and len(levels) > 1:  # A chain that starts with no wrong readout would keep none.
            chain.noise[kind] = 0.03
        chain.prices[kind] = math.log(1 / max(chain.noise[kind], 0.0 if kind else floor, _RARE) - 1)


@allocating
def sweep(tables: Tables, steps: Steps, chain: Chain, noise: Noise, floor: float) -> None:
    """Update everything once. A `floor` under the noise, lowered step by step, lets a new chain find its way."""
    exact_readout = noise.readout[-1] == 0
    _draw_noise(steps, chain, noise, floor)
    if floor > 0.1:  # At first, rules are fitted to the readings as they stand.
        _draw_rules(tables, steps, chain)
        _fill_slips(tables, steps, chain)
    _try_values(tables, steps, chain, exact_readout)
    for gene in tables.uncertain:
        if uniform(chain.stream) < 0.5:
            _try_rule(tables, steps, chain, gene, exact_readout or uniform(chain.stream) < 0.5)
    _draw_rules(tables, steps, chain)
    _draw_genes(tables, steps, chain, exact_readout)
    _fill_slips(tables, steps, chain)
