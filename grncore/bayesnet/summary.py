"""Classes and learned structures as tables and sentences."""

import math
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice

import numpy as np
import pandas as pd

from grncore.bayesnet.choosing import expected_losses
from grncore.bayesnet.columns import samples_of
from grncore.bayesnet.equivalence import Pdag, loss_of, members_of, pdag_of, size_of, subclasses
from grncore.bayesnet.graph import Dag, Pairs, members
from grncore.bayesnet.information import expected_information
from grncore.bayesnet.learning import Structure, learning
from grncore.bayesnet.work import SampleTable
from grncore.progress import Work, finished
from grncore.words import counted, listed

SCOPE = (
    "Feedback cycles and hidden common causes are outside this model: if the system has them, its edges can mislead."
)
MOST_LISTED = 200


def large(count: int) -> str:
    return f"{count:,}" if count < 10**15 else f"{Decimal(count):.2e}"


@dataclass(frozen=True)
class Equivalents:
    dag: Dag
    pdag: Pdag
    size: int
    losses: dict[str, float]
    exact: bool  # False if a loss had too many subclasses, and was sampled.

    @property
    def verdict(self) -> str:
        if self.size == 1:
            return "No other graph is equivalent to this one: enough data would fix every direction."
        best = [name for name, loss in self.losses.items() if loss < min(self.losses.values()) + 1e-9]
        return (
            f"{large(self.size)} graphs explain such data equally well; they disagree on "
            f"{counted(len(self.pdag.undirected), 'edge')}. Manipulating {listed(best, 4, 'or')} splits them best."
        )

    def member_table(self, variable: str) -> pd.DataFrame:
        """The first members, by the part that manipulating `variable` would leave them in."""
        names, at = self.dag.variables, self.dag.index[variable]
        rows = (
            (
                number,
                listed([names[p] for p in members(part.parents[at])]) or "none",
                large(size_of(part)),
                self._arrows(dag),
            )
            for number, part in enumerate(subclasses(self.pdag, at), 1)
            for dag in members_of(part)
        )
        return pd.DataFrame(
            islice(rows, MOST_LISTED),
            columns=["part", "its parents", "size of the part", "how this member directs the open edges"],
        )

    def _arrows(self, parents: tuple[int, ...]) -> str:
        names = self.dag.variables
        return ", ".join(
            f"{names[a]} {'→' if parents[b] >> a & 1 else '←'} {names[b]}" for a, b in self.pdag.undirected
        )

    def loss_table(self) -> pd.DataFrame:
        return pd.DataFrame(self.losses.items(), columns=["variable", "loss"]).sort_values("loss", kind="stable")


def classifying(dag: Dag, manipulated: tuple[str, ...] = ()) -> Work[Equivalents]:
    pdag, losses = pdag_of(dag.parents, dag.bits(manipulated)), {}
    for at, name in enumerate(dag.variables):
        losses[name] = loss_of(pdag, at) if pdag.neighbours[at] else (math.log(size_of(pdag)), True)
        yield at / len(dag.variables)
    return Equivalents(
        dag,
        pdag,
        size_of(pdag),
        {name: loss for name, (loss, _) in losses.items()},
        all(exact for _, exact in losses.values()),
    )


def class_of(dag: Dag, manipulated: tuple[str, ...] = ()) -> Equivalents:
    return finished(classifying(dag, manipulated))


@dataclass(frozen=True)
class Learned:
    structure: Structure
    advice: pd.DataFrame  # A row for each variable, best first.

    @property
    def verdict(self) -> str:
        structure, best = self.structure, self.advice.iloc[0]
        joined = np.triu(structure.edges + structure.edges.T) >= 0.95
        directed = (structure.edges >= 0.95).sum()
        found = (
            f"From {counted(len(structure.samples.values), 'row')}: "
            f"{counted(int(joined.sum()), 'link')} at 95%, {directed} with a direction."
        )
        if best["information"] < 0.05:
            return f"{found} No single manipulation is expected to add much."
        return f"{found} Manipulate {best['variable']} next."

    @property
    def method(self) -> str:
        score = "BDeu" if self.structure.samples.discrete else "BGe"
        how = (
            "Exact sums over all graphs"
            if self.structure.exact
            else "Approximate: sampled graphs under a sparsity prior"
        )
        return f"{how}, scored by {score}. {SCOPE}"


def analysing(table: SampleTable, required: Pairs = (), forbidden: Pairs = (), seed: int = 0) -> Work[Learned]:
    structure = yield from learning(samples_of(table), required, forbidden, seed)
    yield 0.95
    advice = pd.DataFrame(
        {
            "variable": structure.variables,
            "information": expected_information(structure, seed=seed),
            "loss": expected_losses(structure),
        }
    )
    return Learned(
        structure,
        advice.sort_values(["information", "loss"], ascending=[False, True], kind="stable", ignore_index=True),
    )
