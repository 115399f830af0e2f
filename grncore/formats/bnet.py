"""BoolNet's `.bnet`: one `gene, expression` a line."""

import re

from grncore import logic
from grncore.errors import MAX_GENES, InputError, check_limit, folded, quoted
from grncore.formats.rules import expressions, identifiers, network_of
from grncore.formats.table import located
from grncore.network import Logic
from grncore.problem import Problem
from grncore.project import Loaded, Project

_HEADER = re.compile(r"targets?\s*[,;\t]\s*(factors?|functions?)\s*(,\s*probabilities)?", re.IGNORECASE)
_RULE = re.compile(r"([\w.]+)\s*(?:,|<-|\*?=|;|\t)(.*)")
_NAME = re.compile(r"# (\w+) is named (.+)")  # How our own files keep names that are not identifiers.


def looks_like(text: str) -> bool:
    lines = [line.split("#")[0].strip() for line in text[:20_000].split("\n")]
    rules = [match[2] for line in lines if (match := _RULE.fullmatch(line))]
    operators = any(re.search(r"[&!]|\w\s*\|\s*\w", rule) for rule in rules)
    return any(map(_HEADER.fullmatch, lines)) or (
        operators and not any(re.search("[,;\t]", rule.strip()) for rule in rules)
    )


def read(text: str) -> Loaded:
    rules: dict[str, Logic] = {}
    lines: dict[str, int] = {}
    names, notices = {}, []
    stripped = [line.split("#")[0].strip() for line in text.split("\n")]
    header = next((number for number, line in enumerate(stripped, 1) if _HEADER.fullmatch(line)), 0)
    check_limit(sum(map(bool, stripped[header:])), MAX_GENES, "genes")
    for number, (whole, line) in enumerate(zip(text.split("\n"), stripped, strict=True), 1):
        if named := _NAME.fullmatch(whole):
            names[named[1]] = named[2].strip()
        if not line or number == header:
            continue
        match = _RULE.fullmatch(line)
        with located(f"Line {number}"):
            if not match and number < header:
                notices.append(f"Line {number} was read as a title.")
                continue
            if not match:
                raise InputError(f"{quoted(line)} is not a rule. Write “gene, expression”.")
            if lines.setdefault(match[1], number) != number:
                raise InputError(f"{quoted(match[1])} already has a rule, on line {lines[match[1]]}.")
            rules[match[1]] = Logic.parse(match[2])
    if not rules:
        raise InputError("The file holds no rule.")
    genes = list(
        dict.fromkeys([*rules, *(name for rule in rules.values() for name in logic.names_in(rule.expression))])
    )
    ruled = {folded(gene): gene for gene in rules}
    for gene in genes[len(rules) :]:
        if twin := ruled.get(folded(gene)):
            raise InputError(
                f"{quoted(gene)} has no rule, and differs only in letter "
                f"case from {quoted(twin)} on line {lines[twin]}. "
                f"Spell them alike, or add the line “{gene}, {gene}” if it is an input."
            )
    network, assumed = network_of(genes, rules, names)
    return Loaded(Project(Problem(network)), (*notices, *assumed))


def write(problem: Problem) -> tuple[str, list[str]]:
    ids = identifiers(problem.genes)
    rules, losses = expressions(problem, ids)
    lines = [f"# {ids[gene]} is named {gene}" for gene in problem.genes if ids[gene] != gene]
    lines += ["targets, factors", *(f"{gene}, {logic.written(rule)}" for gene, rule in rules.items())]
    return "\n".join(lines) + "\n", losses
