"""Bayesian networks with parameters: discrete or linear-Gaussian. Sampling, fitting and random networks."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from grncore.bayesnet.graph import Dag, members
from grncore.bayesnet.samples import Samples
from grncore.errors import InputError, check_limit, check_names, find_name, quoted
from grncore.jit import Floats

MAX_TABLE_CELLS = 1_000_000


@dataclass(frozen=True)
class BayesNet:
    """Parents count in the order of `dag.variables`.

    A discrete variable's parameters are P(state | parents), flattened with the state changing fastest. A Gaussian
    one has no states; its parameters are a weight for each parent, the intercept and the standard deviation.
    """

    dag: Dag
    states: tuple[tuple[str, ...], ...]
    parameters: tuple[tuple[float, ...], ...]

    def __post_init__(self) -> None:
        if (
            not len(self.states) == len(self.parameters) == len(self.dag.variables)
            or len(set(map(bool, self.states))) > 1
        ):
            raise InputError("Every variable needs its parameters, and all must be discrete or all continuous.")
        for at, name in enumerate(self.dag.variables):
            check_names(self.states[at], "state")
            values = np.array(self.parameters[at])
            wanted = math.prod(self.shape(at)) if self.discrete else len(self.parents(at)) + 2
            if len(values) != wanted or not np.isfinite(values).all() or not (self.discrete or values[-1] > 0):
                raise InputError(f"The parameters of {quoted(name)} do not fit its parents.")
            if self.discrete and (
                values.min() < 0 or np.abs(values.reshape(-1, len(self.states[at])).sum(axis=1) - 1).max() > 0.02
            ):
                raise InputError(
                    f"The probabilities of {quoted(name)} must not be negative, and must sum to 1 in each row."
                )

    @property
    def discrete(self) -> bool:
        return any(self.states)

    def parents(self, variable: int) -> list[int]:
        return list(members(self.dag.parents[variable]))

    def shape(self, variable: int) -> list[int]:
        return [len(self.states[at]) for at in (*self.parents(variable), variable)]

    def table(self, variable: int) -> Floats:
        """(parent configurations, states)"""
        table = np.reshape(self.parameters[variable], (-1, len(self.states[variable])))
        return table / table.sum(axis=1, keepdims=True)

    @cached_property
    def _recipe(self) -> list[tuple[int, list[int], Floats, Floats]]:
        """Parents first: a variable, its parents, their weights, and its cumulative table or (intercept, spread)."""
        return [
            (at, self.parents(at), _strides(self.shape(at)), self.table(at).cumsum(axis=1)[:, :-1])
            if self.discrete
            else (at, self.parents(at), np.array(self.parameters[at][:-2]), np.array(self.parameters[at][-2:]))
            for at in self.dag.order()
        ]

    def sample(self, rows: int, rng: np.random.Generator, manipulated: str | None = None) -> Samples:
        """A manipulated variable ignores its parents: each row gets a random state, or a standard normal value."""
        values, forced = np.zeros((rows, len(self.states))), np.zeros((rows, len(self.states)), bool)
        luck = rng.random(values.shape) if self.discrete else rng.standard_normal(values.shape)
        target = None if manipulated is None else self.dag.index[find_name(manipulated, self.dag.index, "variable")]
        for at, parents, weights, rest in self._recipe:
            inputs = values[:, parents] @ weights
            if at == target:
                values[:, at] = np.floor(luck[:, at] * len(self.states[at])) if self.discrete else luck[:, at]
                forced[:, at] = True
            elif self.discrete:
                values[:, at] = (luck[:, at, None] >= rest[inputs.astype(int)]).sum(axis=1)
            else:
                values[:, at] = inputs + rest[0] + rest[1] * luck[:, at]
        return Samples(self.dag.variables, self.states, values, forced)


def _strides(shape: list[int]) -> Floats:
    """What each parent's state adds to the number of the parents' configuration."""
    return np.array([math.prod(shape[at + 1 : -1]) for at in range(len(shape) - 1)], float)


def _cells(dag: Dag, sizes: list[int], variable: int) -> list[int]:
    shape = [sizes[at] for at in (*members(dag.parents[variable]), variable)]
    check_limit(math.prod(shape), MAX_TABLE_CELLS, f"probabilities in the table of {quoted(dag.variables[variable])}")
    return shape


def fitted(dag: Dag, samples: Samples) -> BayesNet:
    """Posterior means under BDeu's prior, or least squares. Rows that manipulate a variable do not fit it."""
    samples, parameters = samples.reordered(dag.variables), []
    for at, bits in enumerate(dag.parents):
        rows = samples.values[~samples.manipulated[:, at]]
        parents = rows[:, list(members(bits))]
        if samples.discrete:
            shape = _cells(dag, [len(states) for states in samples.states], at)
            cells = (parents @ _strides(shape)).astype(int) * shape[-1] + rows[:, at].astype(int)
            counts = np.bincount(cells, minlength=math.prod(shape)).reshape(-1, shape[-1]) + 1 / math.prod(shape)
            parameters.append((counts / counts.sum(axis=1, keepdims=True)).ravel())
        else:
            design = np.column_stack([parents, np.ones(len(rows))])
            weights = np.linalg.lstsq(design, rows[:, at])[0]
            variance = ((rows[:, at] - design @ weights) ** 2).sum() / max(len(rows) - len(weights), 1)
            parameters.append(np.append(weights, math.sqrt(variance) or 1e-9))
    return BayesNet(dag, samples.states, tuple(tuple(values.tolist()) for values in parameters))


def random_dag(variables: int, edges: int, rng: np.random.Generator) -> Dag:
    names = tuple(f"X{at + 1}" for at in range(variables))
    order, pairs = rng.permutation(variables), rng.permutation(np.column_stack(np.triu_indices(variables, 1)))[:edges]
    return Dag(names, tuple((names[a], names[b]) for a, b in order[pairs]))


def random_network(dag: Dag, rng: np.random.Generator, discrete: bool = True) -> BayesNet:
    """Binary variables with tables from Beta(1, 1), or unit noise with weights of ±0.5 to ±1.5."""
    parameters = []
    for at, bits in enumerate(dag.parents):
        if discrete:
            chance = rng.random(math.prod(_cells(dag, [2] * len(dag.variables), at)) // 2)
            parameters.append(np.column_stack([1 - chance, chance]).ravel())
        else:
            parameters.append(
                np.append(rng.uniform(0.5, 1.5, bits.bit_count()) * rng.choice([-1, 1], bits.bit_count()), [0, 1])
            )
    states = (("0", "1") if discrete else (),) * len(dag.variables)
    return BayesNet(dag, states, tuple(tuple(values.tolist()) for values in parameters))
