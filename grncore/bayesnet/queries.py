"""Probabilistic questions: what seeing a value implies, beside what setting it would."""

import math
from collections.abc import Hashable, Mapping, Sequence
from functools import reduce
from itertools import combinations, product
from typing import Any

import numpy as np
import pandas as pd

from grncore.bayesnet.model import BayesNet
from grncore.errors import InputError, check_limit, find_name, quoted
from grncore.jit import Floats
from grncore.words import percent

_MOST_CELLS = 20_000_000


def to_pgmpy(
    network: BayesNet, names: Sequence[Hashable], states: Sequence[Sequence[Hashable]], cut: Sequence[int] = ()
) -> Any:
    """The variables in `cut` lose their parents."""
    from pgmpy.factors.discrete import TabularCPD
    from pgmpy.models import DiscreteBayesianNetwork

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(names)
    for at, name in enumerate(names):
        parents, size = [] if at in cut else network.parents(at), len(states[at])
        table = np.full((size, 1), 1 / size) if at in cut else network.table(at).T
        model.add_edges_from([(names[parent], name) for parent in parents])
        labels = {names[each]: list(states[each]) for each in (at, *parents)}
        model.add_cpds(
            TabularCPD(name, size, table, [names[p] for p in parents], [len(states[p]) for p in parents], labels)
        )
    return model


def query(network: BayesNet, target: str, given: Mapping[str, Any], manipulated: bool = False) -> dict[str, float]:
    """P(target | given), or P(target | do(given)). For a Gaussian network, its mean and standard deviation."""
    index = network.dag.index
    asked, known = (
        index[find_name(target, index, "variable")],
        {index[find_name(n, index, "variable")]: v for n, v in given.items()},
    )
    if asked in known:
        raise InputError(f"{quoted(target)} cannot be both asked about and given.")
    cut = list(known) if manipulated else []
    if not network.discrete:
        return _gaussian(network, asked, known, cut)
    from pgmpy.inference import VariableElimination

    evidence = {
        f"v{at}": network.states[at].index(find_name(state, network.states[at], "state")) for at, state in known.items()
    }
    model = to_pgmpy(
        network, [f"v{at}" for at in index.values()], [range(len(states)) for states in network.states], cut
    )
    _check_width(model, [f"v{asked}", *evidence])
    with np.errstate(invalid="ignore"):
        chances = VariableElimination(model).query([f"v{asked}"], evidence, show_progress=False).values
    if not np.isfinite(chances).all():
        raise InputError("This network rules out what is given, so nothing follows from it.")
    return dict(zip(network.states[asked], chances.tolist(), strict=True))


def _check_width(model: Any, involved: list[str]) -> None:
    import networkx as nx

    relevant = set(involved).union(*(nx.ancestors(model, name) for name in involved))
    bags = nx.approximation.treewidth_min_fill_in(nx.moral_graph(nx.DiGraph(model).subgraph(relevant)))[1]
    sizes = model.get_cardinality()
    check_limit(
        max(math.prod(int(sizes[name]) for name in bag) for bag in bags), _MOST_CELLS, "joint states in an exact query"
    )


def _gaussian(network: BayesNet, asked: int, known: Mapping[int, float], cut: Sequence[int]) -> dict[str, float]:
    size = len(network.states)
    weights, intercepts, spreads = np.zeros((size, size)), np.zeros(size), np.ones(size)
    for at in set(range(size)) - set(cut):
        weights[at, network.parents(at)] = network.parameters[at][:-2]
        intercepts[at], spreads[at] = network.parameters[at][-2:]
    effects, seen = np.linalg.inv(np.eye(size) - weights), list(known)
    mean, covariance = effects @ intercepts, (effects * spreads**2) @ effects.T
    gain = np.linalg.lstsq(covariance[np.ix_(seen, seen)], covariance[seen, asked])[0] if seen else np.zeros(0)
    variance = covariance[asked, asked] - gain @ covariance[seen, asked]
    return {
        "mean": float(mean[asked] + gain @ (np.array(list(known.values()), float) - mean[seen])),
        "standard deviation": math.sqrt(max(variance, 0)),
    }


def seeing_and_doing(network: BayesNet, target: str, given: tuple[tuple[str, Any], ...]) -> pd.DataFrame:
    answers = {"if seen": query(network, target, dict(given)), "if set": query(network, target, dict(given), True)}
    return pd.DataFrame({"beforehand": query(network, target, {}), **answers}).rename_axis("state").reset_index()


def verdict(table: pd.DataFrame, target: str, discrete: bool) -> str:
    row = table.iloc[-1 if discrete else 0]
    before, seen, done = (percent(value) if discrete else f"{value:.3g}" for value in row.iloc[1:])
    subject = f"The chance of {target} = {row['state']}" if discrete else f"The mean of {target}"
    return (
        f"{subject} is {before} beforehand, {seen} if these values are seen, "
        f"and {done} if they are set by manipulation."
    )


def _joint(network: BayesNet) -> Floats:
    sizes = [len(states) for states in network.states]
    factors = []
    for at in range(len(sizes)):
        family = [*network.parents(at), at]
        table = network.table(at).reshape(network.shape(at)).transpose(np.argsort(family))
        factors.append(table.reshape([size if each in family else 1 for each, size in enumerate(sizes)]))
    return reduce(np.multiply, factors)


def joint_table(network: BayesNet) -> pd.DataFrame:
    """For small discrete networks."""
    rows = [(*states, chance) for states, chance in zip(product(*network.states), _joint(network).ravel(), strict=True)]
    return pd.DataFrame(rows, columns=[*network.dag.variables, "P(joint)"])


def independencies(network: BayesNet) -> list[str]:
    """For three variables: whether each pair is independent, alone and given the third, read off the joint table."""
    joint, names, sentences = _joint(network), network.dag.variables, []

    def factorises(table: Floats) -> bool:
        return bool(
            np.allclose(
                table * table.sum(axis=(0, 1)), table.sum(axis=0, keepdims=True) * table.sum(axis=1, keepdims=True)
            )
        )

    for a, b in combinations(range(3), 2):
        table = joint.transpose(a, b, 3 - a - b)
        alone, given = ("independent" if factorises(part) else "dependent" for part in (table.sum(axis=2), table))
        sentences.append(
            f"{names[a]} and {names[b]} are {alone}, "
            f"{'and' if alone == given else 'but'} {given} given {names[3 - a - b]}."
        )
    return sentences
