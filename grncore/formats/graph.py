"""NetworkX graphs. An edge runs from regulator to target."""

import networkx as nx

from grncore.edit import Cell, cells, from_cells, parse_cell, set_cells, set_rules
from grncore.errors import InputError
from grncore.formats.table import located
from grncore.network import Logic, Rule, Threshold
from grncore.problem import Problem


def to_networkx(problem: Problem) -> nx.DiGraph:
    """Edges carry `sign` and `unknown`; nodes carry `rule`, or `bias` and `tie_keeps`."""
    graph: nx.DiGraph = nx.DiGraph()
    for gene, rule in zip(problem.genes, problem.network.rules, strict=True):
        facts = {"rule": str(rule)} if isinstance(rule, Logic) else {"bias": rule.bias, "tie_keeps": rule.tie_keeps}
        graph.add_node(gene, **facts)
    graph.add_edges_from((*pair, cell._asdict()) for pair, cell in cells(problem).items())
    return graph


def from_networkx(graph: nx.DiGraph) -> Problem:
    """The inverse of `to_networkx`. `weight` stands in for a missing `sign`; an edge with neither is unknown."""
    if not graph.is_directed() or graph.is_multigraph():
        raise InputError("The graph must be a DiGraph, with edges from regulator to target.")
    entries, rules = {}, dict[str, Rule]()
    for regulator, target, facts in graph.edges(data=True):
        sign = facts.get("sign", facts.get("weight"))
        with located(f"{regulator} → {target}"):
            cell = parse_cell("?" if sign is None else str(sign))
        unknown = facts.get("unknown", cell.unknown)
        if unknown or "rule" not in graph.nodes[target]:
            entries[str(regulator), str(target)] = Cell(cell.sign, unknown)
    for gene, facts in graph.nodes(data=True):
        with located(str(gene)):
            threshold = Threshold((), facts.get("bias", 0.0), facts.get("tie_keeps", False))
            rules[str(gene)] = Logic.parse(facts["rule"]) if "rule" in facts else threshold
    return set_cells(set_rules(from_cells(rules, {}), rules), entries)
