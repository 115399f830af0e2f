"""The slides' studies: how fast each way of choosing manipulations learns a network."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from grncore.bayesnet.choosing import expected_losses
from grncore.bayesnet.graph import Dag
from grncore.bayesnet.information import expected_information
from grncore.bayesnet.learning import Structure, learning
from grncore.bayesnet.model import BayesNet, random_dag, random_network
from grncore.bayesnet.samples import Samples
from grncore.bayesnet.work import CANCER
from grncore.errors import InputError, check_range
from grncore.jit import Floats
from grncore.progress import constant, last, reporting
from grncore.words import counted

STRATEGIES = ("passive", "random", "pournara-wernisch", "information")


@dataclass(frozen=True)
class Study:
    truth: BayesNet | Dag | tuple[int, int]  # A network; a graph to give random tables; or (variables, edges) to draw.
    runs: int = 20
    observations: int = 100
    rows: int = 50  # From each experiment.
    experiments: int = 5
    seed: int = 0
    discrete: bool = True

    def __post_init__(self) -> None:
        check_range("The number of runs", self.runs, 1, 10_000)
        check_range("The number of observations", self.observations, 2, 50_000)
        check_range("The number of rows an experiment", self.rows, 1, 1000)
        check_range("The number of experiments", self.experiments, 1, 50)
        check_range("The seed", self.seed, 0, 2**32 - 1)

    def network(self, rng: np.random.Generator) -> BayesNet:
        if isinstance(self.truth, BayesNet):
            return self.truth
        return random_network(
            self.truth if isinstance(self.truth, Dag) else random_dag(*self.truth, rng), rng, self.discrete
        )


STUDIES = {
    "cancer": Study(CANCER, runs=100, observations=20, experiments=4),
    "discrete-10": Study((10, 12), runs=100),
    "gaussian-60": Study((60, 75), runs=10, rows=20, experiments=10, discrete=False),
}


@dataclass(frozen=True)
class Errors:
    study: Study
    values: (
        Floats  # (runs, strategies, experiments + 1). The first run is shown as it goes, with NaN for what is to come.
    )
    progress: float

    @property
    def means(self) -> dict[str, Floats]:
        return dict(zip(STRATEGIES, self.values.mean(axis=0), strict=True))

    def table(self) -> pd.DataFrame:
        """Means with 95% bands."""
        mean, half = self.values.mean(axis=0), 1.96 * self.values.std(axis=0) / np.sqrt(max(len(self.values) - 1, 1))
        index = pd.MultiIndex.from_product([STRATEGIES, range(mean.shape[1])], names=["strategy", "experiments"])
        columns = {"error": mean.ravel(), "low": (mean - half).ravel(), "high": (mean + half).ravel()}
        return pd.DataFrame(columns, index).dropna().reset_index()

    @property
    def verdict(self) -> str:
        means = {name: curve[1:].mean() for name, curve in self.means.items()}
        if np.isnan(list(means.values())).any():
            return "The first run is under way."
        names = {"pournara-wernisch": "Pournara & Wernisch", "information": "information gain"}
        ranked = ", ".join(
            f"{names.get(name, name)} {means[name]:.2f}" for name in sorted(means, key=means.__getitem__)
        )
        return (
            f"Mean edge error over {counted(self.study.experiments, 'experiment')} "
            f"and {counted(len(self.values), 'run')}: {ranked}."
        )


def choose(strategy: str, structure: Structure, rows: int, rng: np.random.Generator) -> str | None:
    """The variable to manipulate, or None to observe. Only information gain may return to a variable."""
    fresh = ~structure.samples.touched
    if strategy == "information":
        merit = expected_information(structure, rows)
    elif strategy == "passive" or not fresh.any():
        return None
    else:
        merit = np.where(fresh, 0 if strategy == "random" else -expected_losses(structure), -np.inf)
    return structure.variables[np.argmax(merit + 1e-9 * rng.random(len(fresh)))]


def _measured(network: BayesNet, rows: int, seed: tuple[int, ...], target: str | None) -> Samples:
    return network.sample(rows, np.random.default_rng(seed), target).reordered(sorted(network.dag.variables))


def studying(study: Study) -> Iterator[Errors]:
    """Within a run, the strategies share the network, its first observations, and the luck of each experiment."""
    values = np.full((study.runs, len(STRATEGIES), study.experiments + 1), np.nan)
    now = Errors(study, values[:1].copy(), 0.0)
    for run in range(study.runs):
        rng = np.random.default_rng([study.seed, run])
        network = study.network(rng)
        if len(network.dag.variables) < 2:
            raise InputError("A study needs a network of at least two variables.")
        first = yield from reporting(learning(network.sample(study.observations, rng), seed=run), constant(now))
        values[run, :, 0], known = first.edge_error(network.dag), [first] * len(STRATEGIES)
        for experiment in range(1, study.experiments + 1):
            outcomes: dict[tuple[int, str | None], Structure] = {}  # Strategies that have agreed so far share the work.
            measure = cache(partial(_measured, network, study.rows, (study.seed, run, experiment)))
            for at, (strategy, before) in enumerate(zip(STRATEGIES, known.copy(), strict=True)):
                target = choose(strategy, before, study.rows, rng)
                if (id(before), target) not in outcomes:
                    work = learning(before.samples.joined(measure(target)), seed=run, start=before)
                    outcomes[id(before), target] = yield from reporting(work, constant(now))
                known[at] = outcomes[id(before), target]
                values[run, at, experiment] = known[at].edge_error(network.dag)
            done = run + experiment / study.experiments
            now = Errors(study, values[: int(done)] if done >= 1 else values[:1].copy(), done / study.runs)
            yield now


def run_study(study: Study) -> Errors:
    return last(studying(study))
