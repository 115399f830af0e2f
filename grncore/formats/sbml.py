"""SBML-qual, for Boolean models."""

import io
import operator
import re
from collections import Counter
from collections.abc import Callable, Mapping
from itertools import product
from typing import Any
from xml.etree.ElementTree import ParseError

import libsbml
from defusedxml import DefusedXmlException, ElementTree

from grncore import logic
from grncore.errors import MAX_GENES, InputError, check_limit, quoted
from grncore.formats.rules import expressions, identifiers, network_of
from grncore.formats.table import located
from grncore.network import Logic
from grncore.problem import Problem
from grncore.project import Loaded, Project

_COMPARISONS: dict[int, Callable[[float, float], bool]] = {
    libsbml.AST_RELATIONAL_EQ: operator.eq,
    libsbml.AST_RELATIONAL_NEQ: operator.ne,
    libsbml.AST_RELATIONAL_GEQ: operator.ge,
    libsbml.AST_RELATIONAL_GT: operator.gt,
    libsbml.AST_RELATIONAL_LEQ: operator.le,
    libsbml.AST_RELATIONAL_LT: operator.lt,
}
_JOINS = {libsbml.AST_LOGICAL_AND: "and", libsbml.AST_LOGICAL_OR: "or"}


def read(text: str) -> Loaded:
    body = re.sub(r"\A\s*(<\?xml[^>]*\?>)?", "", text)
    _check_xml(body)
    document = libsbml.readSBMLFromString('<?xml version="1.0" encoding="UTF-8"?>' + body)
    for error in map(document.getError, range(document.getNumErrors())):
        if error.getSeverity() >= libsbml.LIBSBML_SEV_ERROR and error.getCategory() == libsbml.LIBSBML_CAT_XML:
            raise InputError(f"Line {error.getLine()}: Not valid SBML: {error.getShortMessage()}.")
    model = document.getModel() and document.getModel().getPlugin("qual")
    if not model or not model.getNumQualitativeSpecies():
        raise InputError("This SBML file holds no qualitative (SBML-qual) model.")
    species = list(model.getListOfQualitativeSpecies())
    check_limit(len(species), MAX_GENES, "genes")
    names = _names(species)
    for one in species:
        if one.isSetMaxLevel() and one.getMaxLevel() > 1:
            raise InputError(_multi_valued(names[one.getId()], one.getMaxLevel()))
    rules: dict[str, Logic] = {}
    for transition in model.getListOfTransitions():
        for output in transition.getListOfOutputs():
            gene = output.getQualitativeSpecies()
            with located(f"Line {transition.getLine()}"):
                if gene not in names or gene in rules:
                    raise InputError(f"{quoted(gene)} is not a declared species, or has two transitions.")
                if (rule := _rule(transition, names[gene], names)) is not None:
                    rules[gene] = Logic(rule)
    network, notices = network_of(list(names), rules, names)
    start = tuple(names[one.getId()] for one in species if one.isSetInitialLevel() and one.getInitialLevel())
    return Loaded(Project(Problem(network, start=start)), tuple(notices))


def _check_xml(text: str) -> None:
    """libsbml expands entities and recurses without limit, so it only sees what has passed here."""
    depth = 0
    try:
        for number, (event, element) in enumerate(
            ElementTree.iterparse(io.StringIO(text), ("start", "end"), forbid_dtd=True)
        ):
            if number == 0 and (root := element.tag.rpartition("}")[2]) != "sbml":
                raise InputError(f"Not valid SBML: the outermost tag is {quoted(root)}, not “sbml”.")
            depth += 1 if event == "start" else -1
            check_limit(depth, logic.MAX_DEPTH + 20, "levels of nesting")
            element.clear()
    except DefusedXmlException:
        raise InputError("The XML declares a document type or entities, which SBML does not use.") from None
    except (ParseError, ValueError, LookupError) as error:
        raise error if isinstance(error, InputError) else InputError(f"Not valid XML: {error}.") from None


def _multi_valued(name: str, level: int) -> str:
    return f"The model is multi-valued: {quoted(name)} goes up to level {level}. Only Boolean models can be read."


def _names(species: list[Any]) -> dict[str, str]:
    called = {one.getId(): one.getName().strip() or one.getId() for one in species}
    if len(called) < len(species):
        raise InputError("Two species share one id.")
    counts = Counter(called.values())
    return {key: name if counts[name] == 1 else f"{name} ({key})" for key, name in called.items()}


def _rule(transition: Any, name: str, genes: Mapping[str, str]) -> logic.Expression | None:
    terms, default = list(transition.getListOfFunctionTerms()), transition.getDefaultTerm()
    if not terms and default is None:
        if any(one.getQualitativeSpecies() in genes for one in transition.getListOfInputs()):
            raise InputError(f"{quoted(name)} has regulators but no rule.")
        return None
    for term in [*terms, default]:
        if term is None or not term.isSetResultLevel():
            raise InputError(f"The rule of {quoted(name)} lacks a default term or a result level.")
        if term.getResultLevel() > 1:
            raise InputError(_multi_valued(name, term.getResultLevel()))
    levels = {i.getId(): i.getThresholdLevel() for i in transition.getListOfInputs() if i.isSetThresholdLevel()}
    otherwise = default.getResultLevel()
    exceptions = logic.joined(
        "or", [_expression(t.getMath(), genes, levels) for t in terms if t.getResultLevel() != otherwise]
    )
    return logic.negated(exceptions) if otherwise else exceptions


def _expression(node: Any, genes: Mapping[str, str], levels: Mapping[str, int]) -> logic.Expression:
    if node is None:
        raise InputError("A function term has no readable formula.")
    kind, children = node.getType(), [node.getChild(n) for n in range(node.getNumChildren())]
    if kind in (libsbml.AST_CONSTANT_TRUE, libsbml.AST_CONSTANT_FALSE):
        return bool(kind == libsbml.AST_CONSTANT_TRUE)
    if kind in _COMPARISONS and len(children) == 2:
        sides = [_values(child, genes, levels) for child in children]
        cases = [(a[1], b[1]) for a, b in product(*sides) if _COMPARISONS[kind](a[0], b[0])]
        return logic.joined("or", [logic.joined("and", case) for case in cases])
    if kind == libsbml.AST_NAME and node.getName() in genes:
        return str(node.getName())
    if kind == libsbml.AST_LOGICAL_NOT and len(children) == 1:
        return logic.negated(_expression(children[0], genes, levels))
    if kind in _JOINS:
        return logic.joined(_JOINS[kind], [_expression(child, genes, levels) for child in _operands(node)])
    if kind in (libsbml.AST_LOGICAL_XOR, libsbml.AST_LOGICAL_IMPLIES) and len(children) == 2:
        left, right = (_expression(child, genes, levels) for child in children)
        check_limit(len(logic.written(left) + logic.written(right)), logic.MAX_SYMBOLS, "symbols in a rule")
        if kind == libsbml.AST_LOGICAL_IMPLIES:
            return logic.joined("or", [logic.negated(left), right])
        return logic.joined(
            "and", [logic.joined("or", [left, right]), logic.negated(logic.joined("and", [left, right]))]
        )
    raise InputError(f"{quoted(libsbml.formulaToL3String(node))} is not a Boolean formula over the species.")


def _operands(node: Any) -> list[Any]:
    """The operands of a chain of one operator, which libsbml may nest two by two."""
    found, pending = [], [node]
    while pending:
        part = pending.pop()
        if part.getType() == node.getType():
            pending.extend(part.getChild(n) for n in reversed(range(part.getNumChildren())))
        else:
            found.append(part)
    return found


def _values(node: Any, genes: Mapping[str, str], levels: Mapping[str, int]) -> list[tuple[float, logic.Expression]]:
    """The values that one side of a comparison can take, each with the condition for it."""
    if node.isNumber():
        return [(node.getValue(), True)]
    if node.getName() in genes:
        return [(0, logic.negated(node.getName())), (1, node.getName())]
    if node.getName() in levels:
        return [(levels[node.getName()], True)]
    raise InputError(f"{quoted(libsbml.formulaToL3String(node))} is not a species or a level.")


def _formula(expression: logic.Expression) -> str:
    if isinstance(expression, bool):
        return str(expression).lower()
    if isinstance(expression, str):
        return f"eq({expression}, 1)"
    return f"{expression[0]}({', '.join(map(_formula, expression[1:]))})"


def write(problem: Problem) -> tuple[str, list[str]]:
    # The prefix keeps names such as `pi` and `time` from being read as constants.
    ids = {gene: f"s_{word}" for gene, word in identifiers(problem.genes).items()}
    rules, losses = expressions(problem, ids)
    document = libsbml.SBMLDocument(libsbml.QualPkgNamespaces(3, 1, 1))
    document.setPackageRequired("qual", True)
    compartment = document.createModel().createCompartment()
    compartment.setId("cell")
    compartment.setConstant(True)
    model = document.getModel().getPlugin("qual")
    for gene in problem.genes:
        species = model.createQualitativeSpecies()
        species.setId(ids[gene])
        species.setName(gene)
        species.setCompartment("cell")
        species.setConstant(False)
        species.setMaxLevel(1)
        species.setInitialLevel(int(gene in problem.start))
        _add_transition(model.createTransition(), ids[gene], rules[ids[gene]])
    return str(libsbml.writeSBMLToString(document)), losses


def _add_transition(transition: Any, gene: str, rule: logic.Expression) -> None:
    transition.setId(f"to_{gene}")
    for regulator, sign in logic.signs_in(rule).items():
        source = transition.createInput()
        source.setQualitativeSpecies(regulator)
        source.setTransitionEffect(libsbml.INPUT_TRANSITION_EFFECT_NONE)
        source.setSign(
            {1: libsbml.INPUT_SIGN_POSITIVE, -1: libsbml.INPUT_SIGN_NEGATIVE}.get(sign or 0, libsbml.INPUT_SIGN_UNKNOWN)
        )
    output = transition.createOutput()
    output.setQualitativeSpecies(gene)
    output.setTransitionEffect(libsbml.OUTPUT_TRANSITION_EFFECT_ASSIGNMENT_LEVEL)
    transition.createDefaultTerm().setResultLevel(0)
    term = transition.createFunctionTerm()
    term.setResultLevel(1)
    term.setMath(libsbml.parseL3Formula(_formula(rule)))
