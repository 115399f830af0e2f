"""Edge lists and SIF."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from grncore import logic
from grncore.edit import Cell, from_cells, parse_cell, remove_gene, set_rules
from grncore.errors import MAX_GENES, InputError, check_limit, check_names, folded, quoted
from grncore.formats.matrix import corner_meaning, is_entry, signed_cells
from grncore.formats.table import Row, Table, as_text, located, refuse_sheet_errors, skipped_titles, write_table
from grncore.network import Logic
from grncore.problem import Problem
from grncore.project import Loaded, Project
from grncore.words import listed

UNKNOWN = Cell(None, True)
_WORDS = {
    word: cell
    for cell, words in {
        Cell(1): "-> --> → activation activates activate activator activating positive promotes stimulation up",
        Cell(-1): "-| --| ⊣ repression represses repress repressor inhibition inhibits inhibit inhibitor negative down",
        Cell(0): "absent none",
        UNKNOWN: "unknown +- -+ +/- ± dual",
    }.items()
    for word in words.split()
}
_HEADINGS = (
    r"regulators?|sources?|from|tf|parent|(gene|node)[ _]?(1|a)|(source|regulator)[ _]?(gene|node|name)",
    r"targets?|to|child|(gene|node)[ _]?(2|b)|target[ _]?(gene|node|name)",
    r"signs?|type|interaction([ _]?type)?|regulation|effect|weight|mode|relation(ship)?",
)
_GATE = re.compile(r"and\d+", re.IGNORECASE)


@lru_cache(maxsize=4096)
def _is_sign(text: str) -> bool:
    return text.casefold() in _WORDS or is_entry(text)


def heading_columns(row: Row) -> list[int | None]:
    """The columns that a header calls regulator, target and sign."""
    return [
        next((at for at, cell in enumerate(row.cells[:30]) if re.fullmatch(form, cell, re.I)), None)
        for form in _HEADINGS
    ]


def _header_at(rows: Sequence[Row]) -> int | None:
    return next((at for at, row in enumerate(rows[:20]) if None not in heading_columns(row)[:2]), None)


def _share_of_signs(rows: Sequence[Row], column: int) -> float:
    texts = [row.cells[column] if column < len(row.cells) else "" for row in rows]
    return sum(map(_is_sign, texts)) / len(texts)


def is_edge_list(table: Table) -> bool:
    """A matrix has names in one column at most; a list of edges has them in two."""
    if any(map(corner_meaning, table.rows[:20])):
        return False
    if _header_at(table.rows) is not None:
        return True
    rows = [row for row in table.rows[:500] if row.filled > 1]
    rows = rows[1:] or rows
    if not rows:
        return False
    if len(rows) > 1 and all(
        row.filled == 2 == len(row.cells) and is_entry(row.cells[1]) and not is_entry(row.cells[0]) for row in rows
    ):
        raise InputError("This lists genes with one number each, but no edges. Open the file that holds the edges.")
    return _share_of_signs(rows, 0) < 0.5 and min(_share_of_signs(rows, 1), _share_of_signs(rows, 2)) < 0.5


def _layout(rows: list[Row]) -> tuple[int, int, int, int | None]:
    """The first row of edges, and the columns of regulator, target and sign."""
    header = _header_at(rows)
    if header is not None:
        regulator, target, sign = heading_columns(rows[header])
        assert regulator is not None and target is not None
        others = [
            at
            for at in range(min(len(rows[header].cells), 4))
            if at not in (regulator, target) and rows[header].cells[at]
        ]
        return header + 1, regulator, target, next(iter(others), None) if sign is None else sign
    full = [row for row in rows[:500] if row.filled > 2]
    if 2 * len(full) < sum(row.filled > 1 for row in rows[:500]) or not full:
        return next(at for at, row in enumerate(rows) if row.filled > 1), 0, 1, None
    sign = 1 if _share_of_signs(full, 1) > _share_of_signs(full, 2) else 2
    start = next((at for at, row in enumerate(rows[:20]) if row.filled > 2 and _is_sign(row.cells[sign])), 0)
    names = {folded(cell) for row in rows[start:] for cell in (row.cells[0], *row.cells[3 - sign : 4 - sign])}
    # A first row that names one of the genes is an edge with a fault, not a title.
    return (
        next(
            (at for at in range(start) if rows[at].filled > 1 and names & {folded(c) for c in rows[at].cells[:3] if c}),
            start,
        ),
        0,
        3 - sign,
        sign,
    )


def read(table: Table, signs_only: bool = False) -> Loaded:
    start, regulator_at, target_at, sign_at = _layout(table.rows)
    headed = _header_at(table.rows) is not None
    notices = [*table.notices, *skipped_titles(table.rows[: start - headed])]
    listed_edges: list[tuple[str, str, Cell]] = []
    for row in table.rows[start:]:
        texts = row.cells + [""] * 30
        with located(f"Line {row.number}"):
            if row.filled == 1 and sign_at == 1 and texts[0] and " " not in texts[0]:  # SIF's way to list a lone node.
                refuse_sheet_errors(texts[:1])
                listed_edges.append((texts[0], texts[0], Cell(0)))
                continue
            if not texts[regulator_at] or not texts[target_at] or (sign_at is not None and not texts[sign_at]):
                raise InputError("An edge needs a regulator, a target and a sign (? if it is unknown).")
            cell = (
                UNKNOWN
                if sign_at is None
                else _WORDS.get(texts[sign_at].casefold()) or parse_cell(texts[sign_at], signs_only)
            )
            more = (
                [text for text in row.cells[3:] if text and not is_entry(text)] if sign_at == 1 and not headed else []
            )
            refuse_sheet_errors((texts[regulator_at], texts[target_at], *more))
            for target in (texts[target_at], *more):
                check_names({texts[regulator_at], target})
                listed_edges.append((texts[regulator_at], target, cell))
    if not listed_edges:
        raise InputError("The list has a header but no edges.")
    names = spellings([edge[:2] for edge in listed_edges], notices)
    check_limit(len(set(names.values())), MAX_GENES, "genes")
    said: dict[tuple[str, str], set[Cell]] = defaultdict(set)
    for regulator, target, cell in listed_edges:
        said[names[regulator], names[target]].add(cell)
    if torn := [f"{regulator} → {target}" for (regulator, target), found in said.items() if len(found) > 1]:
        notices.append(f"Listed with more than one sign, and so marked unknown: {listed(torn)}.")
    if sign_at is None:
        notices.append("The list has no signs, so every edge is marked unknown.")
    entries = {pair: found.pop() if len(found) == 1 else UNKNOWN for pair, found in said.items()}
    return Loaded(Project(_without_gates(from_cells(dict.fromkeys(names.values()), entries), notices)), tuple(notices))


def spellings(edges: Sequence[Sequence[str]], notices: list[str]) -> dict[str, str]:
    """Names that differ only in letter case are one gene, unless each has a row to itself."""
    counts = Counter(name for edge in edges for name in edge)
    declared = {edge[0] for edge in edges if edge[0] == edge[-1]}
    groups: dict[str, list[str]] = defaultdict(list)
    for name in counts:
        groups[folded(name)].append(name)
    names = {name: name for name in counts}
    for group in groups.values():
        if len(group) > 1 and not declared.issuperset(group):
            names |= dict.fromkeys(group, max(group, key=counts.__getitem__))
            notices.append(f"{listed([quoted(name) for name in group])} were read as one gene.")
    return names


def _without_gates(problem: Problem, notices: list[str]) -> Problem:
    """CellNOpt writes A AND B → C as edges through a node `and1`, and joins a gene's other inputs by OR."""
    network = problem.network
    regulating = {edge.regulator for edge in network.edges}
    gates = [g for g in network.genes if _GATE.fullmatch(g) and g in regulating and len(network.rule(g).signs) > 1]
    if not gates:
        return problem
    for edge in problem.unknown:
        if set(edge.pair) & set(gates):
            raise InputError(f"{edge}: An edge of an AND gate cannot be unknown.")

    def terms(gene: str) -> list[logic.Expression]:
        signs = network.rule(gene).signs
        if gene in gates and set(signs) & set(gates):
            raise InputError(f"The gate {quoted(gene)} has another gate as an input.")
        plain = {name: logic.joined("and", terms(name)) if name in gates else name for name in signs}
        return [plain[name] if sign == 1 else logic.negated(plain[name]) for name, sign in signs.items()]

    gated = [gene for gene in network.genes if set(network.rule(gene).signs) & set(gates)]
    problem = set_rules(problem, {gene: Logic(logic.joined("or", terms(gene))) for gene in gated})
    for gate in gates:
        problem = remove_gene(problem, gate)
    notices.append(f"{listed(gates)}: read as AND gates, not genes. {listed(gated)} got logic rules.")
    return problem


def write(problem: Problem) -> tuple[str, list[str]]:
    entries, losses = signed_cells(problem)
    linked, alike = {gene for pair in entries for gene in pair}, Counter(folded(gene) for gene in problem.genes)
    for gene in problem.genes:
        if gene not in linked or alike[folded(gene)] > 1:
            entries.setdefault((gene, gene), Cell(0))
    if gates := [gene for gene in problem.genes if _GATE.fullmatch(gene)]:
        losses.append(f"{listed(gates)} may be read back as an AND gate.")
    rows = [(as_text(regulator), as_text(target), cell) for (regulator, target), cell in entries.items()]
    return write_table([("regulator", "target", "sign"), *rows]), losses
