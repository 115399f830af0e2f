"""`grncore bayes class`, `learn` and `study`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from grncore.bayesnet.columns import conditions
from grncore.bayesnet.examples import EXAMPLES
from grncore.bayesnet.graph import Dag
from grncore.bayesnet.model import BayesNet
from grncore.bayesnet.study import STUDIES, Study, run_study
from grncore.bayesnet.summary import analysing, class_of
from grncore.commands import Output, given, printed
from grncore.errors import InputError, quoted
from grncore.formats.bif import read_graph
from grncore.formats.samples import read_samples
from grncore.formats.table import located
from grncore.progress import finished
from grncore.words import listed


def _graph(name: str) -> Dag | BayesNet:
    return EXAMPLES[name][1] if name in EXAMPLES and not Path(name).exists() else read_graph(name)


def describe_class(options: Namespace) -> Output:
    graph = _graph(options.graph)
    dag = graph.dag if isinstance(graph, BayesNet) else graph
    with located(Path(options.graph).name):
        found = class_of(dag, tuple(options.manipulated))
    open_edges = [sorted((dag.variables[a], dag.variables[b])) for a, b in found.pdag.undirected]
    facts = {
        "size": found.size,
        "undirected": len(open_edges),
        "undirected_edges": sorted(open_edges),
        "loss": found.losses,
        "loss_exact": found.exact,
    }
    lines = [found.verdict, *(f"  {a} — {b}" for a, b in open_edges), "", printed(found.loss_table())]
    return facts, lines + ["Some losses are estimated from drawn members."] * (not found.exact)


def _pairs(pairs: list[list[str]]) -> tuple[tuple[str, str], ...]:
    return tuple((first, second) for first, second in pairs)


def learn(options: Namespace) -> Output:
    table = replace(
        read_samples(options.data), targets=_pairs(options.target), **given(options, "manipulated_column", "kind")
    )
    with located(Path(options.data).name):
        unmapped = [quoted(text) for text, targets in conditions(table).items() if targets is None]
        if unmapped and options.manipulated_column:
            raise InputError(
                f"No variable is named {listed(unmapped, 10, 'or')}. "
                "Give --target CONDITION VARIABLE, or none, for each."
            )
        learned = finished(analysing(table, _pairs(options.require), _pairs(options.forbid), options.seed))
    structure, edges = learned.structure, learned.structure.edge_table()
    facts = {
        "edges": edges.to_dict("records"),
        "next": learned.advice.rename(columns={"information": "score"}).to_dict("records"),
        "exact": structure.exact,
        "best": [{"from": a, "to": b} for a, b in structure.dag.edges],
        "notices": structure.samples.notices,
    }
    likely = edges[edges["probability"] >= 0.25]
    lines = [learned.verdict, learned.method, *structure.samples.notices, ""]
    return facts, [
        *lines,
        printed(likely) if len(likely) else "No edge reaches 25%.",
        "",
        printed(learned.advice.head(10)),
    ]


def study(options: Namespace) -> Output:
    chosen = STUDIES.get(options.study) or Study(_graph(options.study))
    errors = run_study(replace(chosen, **given(options, "runs", "observations", "rows", "experiments", "seed")))
    table = errors.table().pivot(index="experiments", columns="strategy", values="error")[list(errors.means)]
    facts = {
        "error": {name: curve.tolist() for name, curve in errors.means.items()},
        "runs": errors.study.runs,
        "seed": errors.study.seed,
    }
    return facts, [errors.verdict, "", printed(table.reset_index())]
