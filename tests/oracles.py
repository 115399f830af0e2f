"""Slow, literal versions of the mathematics, which share no kernel with the product, and random inputs for them."""

from itertools import product

import numpy as np
from hypothesis import strategies as st

from grncore import Logic, Network, Problem, Threshold, Unknown
from grncore.what_if import with_signs

AWKWARD_NAMES = (
    "NA",
    "1",
    "SEPT2",
    "NF-κB",
    "APC/C",
    "**x**",
    "<b>",
    "=A1",
    "a,b",
    'say "hi"',
    "and",
    "#2",
    "Ca2+",
    "x y",
)


def value_of(rule, gene, on):
    if isinstance(rule, Threshold):
        total = sum(sign * on[name] for name, sign in rule.inputs) + rule.bias
        return int(total > 0 or (total == 0 and rule.tie_keeps and on[gene]))
    return int(_evaluated(rule.expression, on))


def _evaluated(expression, on):
    if isinstance(expression, bool | str):
        return on.get(expression, expression)
    operator, *operands = expression
    values = [_evaluated(operand, on) for operand in operands]
    return {"not": not values[0], "and": all(values), "or": any(values)}[operator]


def following(network, state):
    on = dict(zip(network.genes, map(int, state), strict=True))
    return tuple(value_of(network.rule(gene), gene, on) for gene in network.genes)


def dynamics(network):
    """The set of genes that are on after each state, whatever the order of the genes."""
    names = sorted(network.genes)
    states = (dict(zip(names, state, strict=True)) for state in product((0, 1), repeat=len(names)))
    return [{gene for gene in names if value_of(network.rule(gene), gene, on)} for on in states]


def wirings(problem):
    """Every assignment of signs, with its network and prior."""
    signs = np.array(list(product((-1, 0, 1), repeat=len(problem.unknown))))
    networks = [with_signs(problem, dict(enumerate(row))).supposed for row in signs.tolist()]
    return signs, networks, joint(signs, np.array([edge.chances for edge in problem.unknown]))


def joint(signs, marginals):
    return marginals[np.arange(signs.shape[1]), signs + 1].prod(axis=1)


def marginals(signs, posterior):
    return np.stack([posterior @ (signs == sign) for sign in (-1, 0, 1)], axis=1) / posterior.sum()


def chance_of(network, state, action, after, noise):
    chance = 1.0
    for gene, ruled, seen in zip(network.genes, following(network, state), after, strict=True):
        if gene in action.off + action.on:
            chance *= seen == (gene in action.on)
        else:
            chance *= 1 - noise if ruled ^ (gene in action.flip) == seen else noise
    return chance


def hidden_likelihood(network, runs, noise, readout):
    """The forward algorithm with full transition matrices. A run is a list of (action, values or None)."""
    states, total, matrices = list(product((0, 1), repeat=len(network.genes))), 1.0, {}
    for run in runs:
        for time, (action, values) in enumerate(run):
            key = action, bool(time)
            if key not in matrices:
                matrices[key] = np.array(
                    [[chance_of(network, a, action, b, noise if time else 0.5) for b in states] for a in states]
                )
            if time == 0:
                alpha = np.eye(len(states))[0]
            alpha = alpha @ matrices[key]
            for gene, value in enumerate(values):
                if value is not None:
                    alpha = alpha * np.where(np.array(states)[:, gene] == value, 1 - readout, readout)
        total *= alpha.sum()
    return total


@st.composite
def networks(draw, names=("A", "B", "C", "D"), logic=True, biases=True):
    genes = tuple(draw(st.lists(st.sampled_from(names), min_size=2, max_size=4, unique=True)))
    gene = st.sampled_from(genes)
    inputs = st.dictionaries(gene, st.sampled_from((-1, 1))).map(lambda signs: tuple(signs.items()))
    rule = st.builds(
        Threshold,
        inputs,
        st.sampled_from((0, 0, 0.5, -1, 1) if biases else (0,)),
        st.booleans() if biases else st.just(False),
    )
    if logic:
        tree = st.recursive(
            gene,
            lambda part: st.tuples(st.just("not"), part) | st.tuples(st.sampled_from(("and", "or")), part, part),
            max_leaves=5,
        )
        rule |= st.builds(Logic, tree | st.booleans())
    return Network(genes, tuple(draw(rule) for _ in genes))


@st.composite
def problems(draw, **options):
    network = draw(networks(**options))
    pairs = [(regulator, target) for target in network.genes for regulator in network.genes]
    pairs += [(None, gene) for gene in network.genes if isinstance(network.rule(gene), Threshold)]
    priors = st.tuples(st.floats(0.1, 5), st.floats(0.1, 5), st.floats(0.1, 5))
    unknown = [
        Unknown(*pair, draw(st.sampled_from((-1, 0, 1))), draw(priors))
        for pair in draw(st.lists(st.sampled_from(pairs), min_size=1, max_size=4, unique=True))
    ]
    return Problem(
        network,
        tuple(unknown),
        draw(st.sampled_from((0.0, 0.001, 0.1, 0.3))),
        kinds=("flip", "knockout", "overexpress", "wait"),
    )
