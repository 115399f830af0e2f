"""Changes to a problem. Each returns a new one, or raises `InputError` and leaves the old one as it is."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from grncore.errors import InputError, find_name, quoted
from grncore.network import Logic, Network, Rule, Threshold
from grncore.problem import Problem, Unknown
from grncore.words import counted

_SIGNS = {"": 0, "+": 1, "-": -1}


class Cell(NamedTuple):
    """One entry of the connectivity matrix. If it is unknown, the sign is the supposed one, or None."""

    sign: int | None
    unknown: bool = False

    def __str__(self) -> str:
        return ("" if self.sign is None else str(self.sign)) + "?" * self.unknown or "±"


class NotASign(InputError):
    """A number other than -1, 0 or 1. Reading with `signs_only` keeps just its sign."""


def parse_cell(text: str, signs_only: bool = False) -> Cell:
    plain = text.strip().replace("−", "-").replace("–", "-").replace(",", ".")
    unknown, number = plain.endswith("?"), plain.removesuffix("?").strip()
    if number in _SIGNS:
        return Cell(None if plain == "?" else _SIGNS[number], unknown)
    try:
        value = float(number)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(f"{quoted(text)} is not a sign. Use 1, -1, 0, or ? for unknown.")
    if value not in (-1, 0, 1) and not signs_only:
        raise NotASign(f"{quoted(text)} is not 1, -1 or 0: edges have a sign but no strength.")
    return Cell((value > 0) - (value < 0), unknown)


def cells(problem: Problem) -> dict[tuple[str, str], Cell]:
    """The entries that are not plain zeros, by (regulator, target)."""
    found = {(edge.regulator, edge.target): Cell(edge.sign) for edge in problem.network.edges}
    return found | {(e.regulator, e.target): Cell(e.sign, True) for e in problem.unknown if e.regulator is not None}


def from_cells(genes: Iterable[str], entries: Mapping[tuple[str, str], Cell]) -> Problem:
    return set_cells(Problem(Network.from_edges(genes, ())), entries)


def set_cells(problem: Problem, entries: Mapping[tuple[str, str], Cell]) -> Problem:
    unknown = {edge.pair: edge for edge in problem.unknown}
    signs: dict[str, dict[str, int]] = defaultdict(dict)
    for (regulator, target), cell in entries.items():
        regulator, target = find_name(regulator, problem.network.index), find_name(target, problem.network.index)
        if cell.unknown:
            unknown[regulator, target] = replace(
                unknown.get((regulator, target), Unknown(regulator, target)), sign=cell.sign
            )
        else:
            unknown.pop((regulator, target), None)
            signs[target][regulator] = cell.sign or 0
    rules = {target: problem.network.rule(target).with_signs(row) for target, row in signs.items()}
    return replace(problem, network=problem.network.with_rules(rules), unknown=tuple(unknown.values()))


def mark_unknown(problem: Problem, pairs: Iterable[tuple[str | None, str]]) -> Problem:
    """Put (regulator, target) pairs in doubt, supposing what the network says now. No regulator means the bias."""
    unknown = {edge.pair: edge for edge in problem.unknown}
    for typed_regulator, typed_target in pairs:
        target = find_name(typed_target, problem.genes)
        regulator = None if typed_regulator is None else find_name(typed_regulator, problem.genes)
        sign = 0 if regulator is None else problem.network.rule(target).signs.get(regulator, 0)
        unknown.setdefault((regulator, target), Unknown(regulator, target, 1 if sign is None else sign))
    return replace(problem, unknown=tuple(unknown.values()))


def settle(problem: Problem, edges: Iterable[Unknown]) -> Problem:
    """Take unknown edges as supposed, or as absent where nothing is supposed."""
    for edge in edges:
        if edge.regulator is not None:
            problem = set_cells(problem, {(edge.regulator, edge.target): Cell(edge.sign or 0)})
        elif isinstance(rule := problem.network.rule(edge.target), Threshold):
            problem = replace(problem, unknown=tuple(other for other in problem.unknown if other.pair != edge.pair))
            problem = adjust_thresholds(problem, [edge.target], bias=rule.bias + (edge.sign or 0))
    return problem


def set_focus(problem: Problem, pairs: Iterable[tuple[str, str]]) -> Problem:
    wanted = [(find_name(regulator, problem.genes), find_name(target, problem.genes)) for regulator, target in pairs]
    for regulator, target in wanted:
        if all(edge.pair != (regulator, target) for edge in problem.unknown):
            raise InputError(f"{regulator} → {target} is not unknown, so it cannot be a focus.")
    return replace(problem, unknown=tuple(replace(edge, focus=edge.pair in wanted) for edge in problem.unknown))


def add_gene(problem: Problem, name: str) -> Problem:
    return replace(problem, network=Network((*problem.genes, name.strip()), (*problem.network.rules, Threshold())))


def _regened(problem: Problem, network: Network, names: Mapping[str, str]) -> Problem:
    """Carry everything that names a gene over to a new network. Genes that `names` lacks are gone."""

    def kept(genes: Iterable[str]) -> tuple[str, ...]:
        return tuple(names[gene] for gene in genes if gene in names)

    return replace(
        problem,
        network=network,
        unknown=tuple(
            replace(edge, regulator=edge.regulator and names[edge.regulator], target=names[edge.target])
            for edge in problem.unknown
            if edge.target in names and (edge.regulator is None or edge.regulator in names)
        ),
        start=kept(problem.start),
        untouchable=kept(problem.untouchable),
        costs=tuple((names[gene], cost) for gene, cost in problem.costs if gene in names),
        combinations=tuple(
            replace(action, flip=kept(action.flip), off=kept(action.off), on=kept(action.on))
            for action in problem.combinations
            if kept(action.genes)
        ),
    )


def rename_genes(problem: Problem, new_names: Mapping[str, str]) -> Problem:
    names = {gene: new_names.get(gene, gene).strip() for gene in problem.genes}
    network = Network(tuple(names.values()), tuple(rule.renamed(names) for rule in problem.network.rules))
    return _regened(problem, network, names)


def remove_gene(problem: Problem, name: str) -> Problem:
    genes = tuple(gene for gene in problem.genes if gene != name)
    network = Network(genes, tuple(problem.network.rule(gene).with_signs({name: 0}) for gene in genes))
    return _regened(problem, network, {gene: gene for gene in genes})


def set_rules(problem: Problem, rules: Mapping[str, Rule]) -> Problem:
    return replace(problem, network=problem.network.with_rules(rules))


def set_logic(problem: Problem, gene: str, text: str) -> Problem:
    """Give a gene a logic rule. Its unknown edges stay unknown, and those with a supposed sign take the new one."""
    rule = Logic.parse(text)
    rule = rule.renamed({name: find_name(name, problem.genes) for name in rule.signs})
    unknown = tuple(
        replace(edge, sign=rule.signs.get(edge.regulator or "", 0) or int(edge.regulator in rule.signs))
        if edge.target == gene and edge.sign is not None
        else edge
        for edge in problem.unknown
        if edge.pair != (None, gene)
    )
    return replace(problem, network=problem.network.with_rules({gene: rule}), unknown=unknown)


def adjust_thresholds(
    problem: Problem, genes: Iterable[str], bias: float | None = None, tie_keeps: bool | None = None
) -> Problem:
    rules = {
        gene: Threshold(
            rule.inputs, rule.bias if bias is None else bias, rule.tie_keeps if tie_keeps is None else tie_keeps
        )
        for gene in genes
        if isinstance(rule := problem.network.rule(gene), Threshold)
    }
    return set_rules(problem, rules)


def set_tie_rule(problem: Problem, keeps: bool) -> Problem:
    """For every threshold gene. An input is one that keeps its value, and goes on doing so."""
    return adjust_thresholds(problem, set(problem.genes) - set(problem.network.inputs), tie_keeps=keeps)


def make_inputs(problem: Problem, genes: Iterable[str]) -> Problem:
    return adjust_thresholds(problem, genes, bias=0.0, tie_keeps=True)


def on_unless_inhibited(problem: Problem, genes: Iterable[str]) -> Problem:
    return adjust_thresholds(problem, genes, bias=0.5)


def always_off(problem: Problem) -> list[str]:
    """Threshold genes that nothing can turn on, which a biologist rarely means."""
    hopeful = {edge.target for edge in problem.unknown}
    return [
        gene
        for gene, rule in zip(problem.genes, problem.network.rules, strict=True)
        if isinstance(rule, Threshold) and gene not in hopeful
        if sum(sign > 0 for _, sign in rule.inputs) + rule.remembers < rule.needed
    ]


def describe(problem: Problem) -> str:
    """Such as "11 genes, 34 edges, 2 inputs"."""
    parts = [counted(len(problem.genes), "gene"), counted(len(cells(problem)), "edge")]
    parts += [counted(len(inputs), "input")] if (inputs := problem.network.inputs) else []
    return ", ".join(parts + ([f"{len(problem.unknown)} unknown"] if problem.unknown else []))
