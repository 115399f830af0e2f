"""What a user has made on the Bayesian-network side of a project."""

from dataclasses import dataclass, replace

from grncore.bayesnet.graph import Dag, Pairs
from grncore.bayesnet.model import BayesNet
from grncore.errors import MAX_ROWS, InputError, check_choice, check_limit
from grncore.layout import Layout

KINDS = ("discrete", "continuous")
CANCER = Dag(tuple("ABCDE"), (("A", "B"), ("A", "C"), ("B", "D"), ("C", "D"), ("D", "E")))


@dataclass(frozen=True)
class SampleTable:
    """Samples as the user gave them, and the choices about how to read them."""

    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]
    lines: tuple[int, ...]  # Where each row stood in the file.
    manipulated_column: str | None = None  # None: found by its name or content. Empty: there is none.
    targets: Pairs = ()  # What each condition in that column manipulates; empty for nothing.
    kind: str | None = None  # None: told from the values.
    notices: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_limit(len(self.rows), MAX_ROWS, "rows of data")
        check_choice("The kind of data", self.kind or KINDS[0], KINDS)
        if len(self.lines) != len(self.rows) or any(len(row) != len(self.header) for row in self.rows):
            raise InputError("Every sample needs one value for each column.")


@dataclass(frozen=True)
class BayesWork:
    dag: Dag = CANCER
    network: BayesNet | None = None  # Parameters for `dag`, if it has any.
    layout: Layout = (("A", -200, 0), ("B", -70, -80), ("C", -70, 80), ("D", 60, 0), ("E", 200, 0))
    manipulated: tuple[str, ...] = ()
    table: SampleTable | None = None
    required: Pairs = ()
    forbidden: Pairs = ()

    def __post_init__(self) -> None:
        if self.network and self.network.dag != self.dag:
            raise InputError("The Bayesian network's parameters belong to another graph.")
        self.dag.bits(self.manipulated)

    def with_graph(self, graph: Dag | BayesNet, layout: Layout = ()) -> BayesWork:
        dag, network = (graph.dag, graph) if isinstance(graph, BayesNet) else (graph, None)
        manipulated = tuple(name for name in self.manipulated if name in dag.variables)
        return replace(
            self,
            dag=dag,
            network=network or (self.network if dag == self.dag else None),
            layout=layout,
            manipulated=manipulated,
        )

    def renamed(self, old: str, new: str, layout: Layout) -> BayesWork:
        def name(variable: str) -> str:
            return new.strip() if variable == old else variable

        dag = Dag(tuple(map(name, self.dag.variables)), tuple((name(a), name(b)) for a, b in self.dag.edges))
        network = self.network and replace(self.network, dag=dag)
        return replace(self, dag=dag, network=network, layout=layout, manipulated=tuple(map(name, self.manipulated)))

    def without_samples(self) -> BayesWork:
        return replace(self, table=None, required=(), forbidden=())
