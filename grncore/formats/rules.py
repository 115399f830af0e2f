"""What the two formats of logic rules share."""

import re
from collections.abc import Mapping, Sequence

from grncore import logic
from grncore.network import INPUT, Logic, Network
from grncore.problem import Problem
from grncore.words import counted, listed

_RESERVED = {"and", "or", "not", "true", "false", "all", "any", "maj", "sumgt", "sumlt", "sumis", "targets", "factors"}


def network_of(genes: Sequence[str], rules: Mapping[str, Logic], names: Mapping[str, str]) -> tuple[Network, list[str]]:
    """A gene with no rule keeps its value. `names` replaces identifiers by what the user calls them."""
    shown = tuple(names.get(gene, gene) for gene in genes)
    network = Network(shown, tuple(rules[gene].renamed(names) if gene in rules else INPUT for gene in genes))
    inputs = [name for gene, name in zip(genes, shown, strict=True) if gene not in rules]
    return network, [f"No rule is given for {listed(inputs)}: read as inputs, which keep their value."] * bool(inputs)


def identifiers(genes: Sequence[str]) -> dict[str, str]:
    """Names that other tools accept: a letter, then letters, digits and underscores."""
    found: dict[str, str] = {}
    taken = set(_RESERVED)
    for gene in sorted(genes, key=lambda gene: not re.fullmatch(r"[A-Za-z]\w*", gene, re.ASCII)):
        word = re.sub(r"\W", "_", gene, flags=re.ASCII)
        word = word if word[0].isalpha() else f"g{word}"
        while word.lower() in taken:
            word += "_"
        found[gene] = word
        taken.add(word.lower())
    return found


def expressions(problem: Problem, ids: Mapping[str, str]) -> tuple[dict[str, logic.Expression], list[str]]:
    """Every rule as logic over identifiers, and what that loses."""
    network = problem.supposed
    rules = {
        ids[gene]: logic.rewritten(network.rule(gene).as_expression(gene), ids.get) or False for gene in network.genes
    }
    loss = f"This format has no unknown edges: {counted(len(problem.unknown), 'unknown')} will be written as supposed."
    return rules, [loss] * bool(problem.unknown)
