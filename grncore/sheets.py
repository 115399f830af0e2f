"""A problem as editable tables. Each `from_…` reads one back, with None in its empty cells."""

from dataclasses import replace
from itertools import islice, product
from typing import Any

import pandas as pd

from grncore import edit
from grncore.actions import parse_action
from grncore.errors import InputError
from grncore.formats.table import located
from grncore.network import SIGNS, Logic, Threshold
from grncore.problem import SIGN_NAMES, Problem

SUPPOSED = {"inhibits": -1, "absent": 0, "activates": 1, "no idea": None}
_PRIORS = [f"Prior: {name}" for name in SIGN_NAMES]
_MOST_RULES = 729


def _rows(frame: pd.DataFrame) -> list[dict[Any, Any]]:
    return frame.to_dict("records")


def matrix(problem: Problem) -> pd.DataFrame:
    """Columns are named by position, since a gene may have any name."""
    index = problem.network.index
    rows = [[gene, *[""] * len(index)] for gene in problem.genes]
    for (regulator, target), cell in edit.cells(problem).items():
        rows[index[target]][index[regulator] + 1] = str(cell)
    return pd.DataFrame(rows, columns=["target", *map(str, range(len(index)))], dtype=object)


def from_matrix(problem: Problem, frame: pd.DataFrame) -> Problem:
    entries = {}
    for target, old, new in zip(problem.genes, matrix(problem).to_numpy(), frame.to_numpy(), strict=True):
        for regulator, before, after in zip(problem.genes, old[1:], new[1:], strict=True):
            if (after or "") != before:
                with located(f"Row {target}, column {regulator}"):
                    entries[regulator, target] = edit.parse_cell(after or "")
    return edit.set_cells(problem, entries)


def unknown(problem: Problem) -> pd.DataFrame:
    words = {sign: word for word, sign in SUPPOSED.items()}
    rows = [(str(edge), True, words[edge.sign], *map(float, edge.prior), edge.focus) for edge in problem.unknown]
    return pd.DataFrame(rows, columns=["Edge", "Unknown", "Supposed", *_PRIORS, "Focus"])


def from_unknown(problem: Problem, frame: pd.DataFrame) -> Problem:
    rows = {row["Edge"]: row for row in _rows(frame)}
    edges = []
    for edge in problem.unknown:
        row = rows[str(edge)]
        inhibits, absent, activates = (float(row[name] or 0) for name in _PRIORS)
        edges.append(
            replace(edge, sign=SUPPOSED[row["Supposed"]], prior=(inhibits, absent, activates), focus=bool(row["Focus"]))
        )
    problem = replace(problem, unknown=tuple(edges))
    return edit.settle(problem, [edge for edge in edges if not rows[str(edge)]["Unknown"]])


def candidate_rules(problem: Problem, gene: str) -> pd.DataFrame:
    edges, rows = [edge for edge in problem.unknown if edge.target == gene], []
    for signs in islice(product(SIGNS, repeat=len(edges)), _MOST_RULES):
        rule = problem.network.rule(gene).with_signs(
            {e.regulator: s for e, s in zip(edges, signs, strict=True) if e.regulator}
        )
        if isinstance(rule, Threshold):
            rule = replace(rule, bias=rule.bias + sum(s for e, s in zip(edges, signs, strict=True) if not e.regulator))
        rows.append([*(problem.sign_names(e)[s + 1] for e, s in zip(edges, signs, strict=True)), str(rule)])
    cut = f" (the first {_MOST_RULES} of {3 ** len(edges):,})" * (3 ** len(edges) > _MOST_RULES)
    return pd.DataFrame(rows, columns=[*map(str, edges), f"Turns on when{cut}"])


def genes(problem: Problem) -> pd.DataFrame:
    rows = [
        (gene, 0.0, False, str(rule)) if isinstance(rule, Logic) else (gene, float(rule.bias), rule.tie_keeps, "")
        for gene, rule in zip(problem.genes, problem.network.rules, strict=True)
    ]
    return pd.DataFrame(rows, columns=["Gene", "Bias", "A tie keeps the value", "Logic rule"])


def new_names(problem: Problem, frame: pd.DataFrame) -> dict[str, str]:
    return {old: new or "" for old, new in zip(problem.genes, frame["Gene"], strict=True) if new != old}


def from_genes(problem: Problem, frame: pd.DataFrame) -> Problem:
    """Rules only; `new_names` reads the first column. Clearing a logic rule leaves the sum of its signs."""
    for gene, row in zip(problem.genes, _rows(frame), strict=True):
        rule, text = problem.network.rule(gene), (row["Logic rule"] or "").strip()
        with located(f"The rule of {gene}"):
            summed = Threshold(
                tuple((name, sign or 0) for name, sign in rule.signs.items()),
                row["Bias"] or 0.0,
                bool(row["A tie keeps the value"]),
            )
            if not text and rule != summed:
                problem = edit.set_rules(problem, {gene: summed})
            elif text and text != str(rule):
                problem = edit.set_logic(problem, gene, text)
            elif text and (summed.bias or summed.tie_keeps):
                raise InputError("A logic rule has no bias and no ties. Clear the rule to use them.")
    return problem


def targets(problem: Problem) -> pd.DataFrame:
    rows = [(gene, gene not in problem.untouchable, float(dict(problem.costs).get(gene, 1))) for gene in problem.genes]
    return pd.DataFrame(rows, columns=["Gene", "Can be perturbed", "Cost"])


def from_targets(problem: Problem, frame: pd.DataFrame) -> Problem:
    rows = _rows(frame)
    untouchable = tuple(row["Gene"] for row in rows if not row["Can be perturbed"])
    costs = tuple((row["Gene"], float(row["Cost"])) for row in rows if row["Cost"] not in (None, 1))
    return replace(problem, untouchable=untouchable, costs=costs)


def combinations(problem: Problem) -> pd.DataFrame:
    rows = [(action.name, action.recipe, action.cost) for action in problem.combinations]
    return pd.DataFrame(rows, columns=["Combination", "What it does", "Cost"]).astype(
        {"Combination": str, "What it does": str, "Cost": float}
    )


def from_combinations(problem: Problem, frame: pd.DataFrame) -> Problem:
    """A row counts once it says what it does."""
    actions = [
        replace(
            parse_action(row["What it does"], problem.genes),
            name=(row["Combination"] or "").strip(),
            cost=1.0 if row["Cost"] is None else row["Cost"],
        )
        for row in _rows(frame)
        if row["What it does"]
    ]
    return replace(problem, combinations=tuple(actions))
