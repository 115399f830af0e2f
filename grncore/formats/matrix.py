"""Connectivity matrices, with or without names."""

import re
from functools import lru_cache

from grncore import logic
from grncore.edit import Cell, cells, from_cells, parse_cell
from grncore.errors import MAX_GENES, InputError, check_choice, check_limit, check_names, find_name, folded, quoted
from grncore.formats.table import Row, Table, as_text, located, skipped_titles, write_table
from grncore.network import Logic, Threshold
from grncore.problem import Problem
from grncore.project import Loaded, Project
from grncore.words import counted, listed

ROW_MEANINGS = ("target", "regulator")
_TARGET, _REGULATOR = "(?:targets?|to)", "(?:regulators?|sources?|from|tfs?)"
_CORNERS = {"target": rf"{_TARGET}\s*[\\/|]\s*{_REGULATOR}", "regulator": rf"{_REGULATOR}\s*[\\/|]\s*{_TARGET}"}


class WhichWay(InputError):
    """The matrix does not say whether a row is a target or a regulator. One of its entries serves to ask."""

    def __init__(self, row: str, column: str, cell: Cell) -> None:
        verb = "may regulate" if cell.unknown else "activates" if cell.sign == 1 else "inhibits"
        self.readings = {"target": f"{column} {verb} {row}", "regulator": f"{row} {verb} {column}"}
        super().__init__(
            f"Is a row a target ({self.readings['target']}) or a regulator ({self.readings['regulator']})? "
            "Give --rows target or --rows regulator, or write target\\regulator in the corner cell."
        )


@lru_cache(maxsize=4096)
def is_entry(text: str) -> bool:
    try:
        parse_cell(text, signs_only=True)
    except InputError:
        return False
    return True


def corner_meaning(row: Row) -> str | None:
    return next((meaning for meaning, form in _CORNERS.items() if re.fullmatch(form, row.cells[0], re.I)), None)


def read(table: Table, rows: str | None = None, signs_only: bool = False) -> Loaded:
    if rows is not None:
        check_choice("What a row is", rows, ROW_MEANINGS)
    titles, header, body = _split(table.rows)
    labelled = _has_labels(header, body)
    names = _column_names(header, body, labelled)
    check_limit(max(len(names), len(body)), MAX_GENES, "genes")
    with located(f"Line {header.number}" if header else "Column 1"):
        check_names(names)
    _check_shape(body, names, labelled)
    entries: dict[tuple[str, str], Cell] = {}
    seen: dict[str, int] = {}
    parse = lru_cache(maxsize=None)(parse_cell)
    for position, row in enumerate(body):
        with located(f"Line {row.number}"):
            name = find_name(row.cells[0], names, "column") if labelled else names[position]
            if seen.setdefault(name, row.number) != row.number:
                raise InputError(f"The gene name {quoted(name)} is used twice, also on line {seen[name]}.")
        for column, text in zip(names, row.cells[labelled:], strict=False):
            if text not in ("", "0"):
                with located(f"Line {row.number} ({name}), column {column}"):
                    entries[name, column] = parse(text, signs_only)
    entries = {pair: cell for pair, cell in entries.items() if cell != Cell(0)}
    meaning = _row_meaning(corner_meaning(header) if header else None, rows, entries)
    if meaning == "target":
        entries = {(column, name): cell for (name, column), cell in entries.items()}
    notices = [*table.notices, *skipped_titles(titles), f"Each row was read as a {meaning}."]
    if not header and not labelled:
        notices.append(f"The matrix has no names, so its genes are called G1 to G{len(names)}.")
    return Loaded(Project(from_cells(names, entries)), tuple(notices))


def _is_body(row: Row) -> bool:
    entries = row.cells[1:] if not is_entry(row.cells[0]) else row.cells
    return bool(entries) and 2 * sum(map(is_entry, entries)) > len(entries)


def _split(rows: list[Row]) -> tuple[list[Row], Row | None, list[Row]]:
    """Titles, the header if there is one, and the rows of entries."""
    for at, row in enumerate(rows[:20]):
        names = {folded(cell) for cell in row.cells[1:] if cell}
        labels = {folded(later.cells[0]) for later in rows[at + 1 :]}
        if corner_meaning(row) or (
            names == labels
            and len(names) == row.filled - bool(row.cells[0]) == len(rows) - at - 1 > 0
            and not (row.cells[0] and is_entry(row.cells[0]))
        ):
            return rows[:at], row, rows[at + 1 :]
    start = next(
        (at for at, row in enumerate(rows) if _is_body(row) and (row.filled > 1 or is_entry(row.cells[0]))), None
    )
    if start is None:
        raise InputError("No matrix or list of edges was found: no row holds signs such as 1, -1, 0 or ?.")
    wide = [at for at in range(start) if rows[at].filled > 1]
    if not wide:
        return rows[:start], None, rows[start:]
    at = max(
        reversed(wide),
        key=lambda at: rows[at].filled - (at == start - 1 and any(c and is_entry(c) for c in rows[at].cells)),
    )
    return rows[:at], rows[at], rows[at + 1 :]


def _has_labels(header: Row | None, body: list[Row]) -> bool:
    if header and (corner_meaning(header) or not header.cells[0]):
        return True
    if header and {row.cells[0] for row in body} == set(header.cells[1:]):
        return True
    return 2 * sum(not is_entry(row.cells[0]) for row in body) > len(body)


def _trimmed(texts: list[str]) -> list[str]:
    return texts[: max((at + 1 for at, text in enumerate(texts) if text), default=0)]


def _column_names(header: Row | None, body: list[Row], labelled: bool) -> list[str]:
    if not body:
        raise InputError("The matrix has a header but no rows.")
    if header is None:
        return [row.cells[0] if labelled else f"G{number}" for number, row in enumerate(body, 1)]
    names = _trimmed(header.cells)
    cornerless = folded(names[0]) in {folded(row.cells[0]) for row in body} and len(names) <= len(
        body
    )  # As R writes it.
    return names[1:] if labelled and not cornerless else names


def _check_shape(body: list[Row], names: list[str], labelled: bool) -> None:
    size = len(names)
    widths = [max(len(_trimmed(row.cells)), min(len(row.cells), size + labelled)) - labelled for row in body]
    usual = size if size in widths else max(widths, key=widths.count)
    for row, width in zip(body, widths, strict=True):
        if width != usual:
            raise InputError(f"Line {row.number}: This row has {counted(width, 'value')}, where {usual} are expected.")
    if usual != len(body):
        labels, known = [row.cells[0] for row in body], {folded(name) for name in names}
        known &= {folded(label) for label in labels}
        spare = [quoted(name) for name in (*names, *labels) if known and folded(name) not in known]
        raise InputError(
            f"The matrix is not square: it has {counted(len(body), 'row')} and {counted(usual, 'column')}."
            + f" Not both a row and a column: {listed(spare)}." * bool(spare)
        )
    if usual != size:
        raise InputError(f"The header names {counted(size, 'gene')}, but the matrix has {counted(usual, 'column')}.")


def _row_meaning(corner: str | None, asked: str | None, entries: dict[tuple[str, str], Cell]) -> str:
    if corner and asked and corner != asked:
        raise InputError(f"The corner cell says that a row is a {corner}, but --rows says {asked}.")
    if meaning := corner or asked:
        return meaning
    lopsided = [(pair, cell) for pair, cell in entries.items() if entries.get(pair[::-1]) != cell]
    if lopsided:
        pair, cell = min(lopsided, key=lambda entry: (entry[0][::-1] in entries, entry[1].unknown))
        raise WhichWay(*pair, cell)
    return "target"


def signed_cells(problem: Problem) -> tuple[dict[tuple[str, str], Cell], list[str]]:
    """The problem as signs alone, and what that loses."""
    entries = {pair: cell if cell.sign is not None else Cell(None, True) for pair, cell in cells(problem).items()}
    doubted, logical, biased = {edge.target for edge in problem.unknown}, [], []
    for gene, rule in zip(problem.genes, problem.network.rules, strict=True):
        if isinstance(rule, Logic):
            summed = Threshold(tuple((name, sign or 0) for name, sign in rule.signs.items())).as_expression(gene)
            tables = {logic.truth_table(expression, list(rule.signs)) for expression in (summed, rule.expression)}
            logical += [gene] * (len(tables) > 1 or gene in doubted or None in rule.signs.values())
            continue
        own = entries.get((gene, gene), Cell(0))
        foldable = rule.remembers and own in (Cell(0), Cell(-1))
        if foldable:  # Keeping a tie is one more unit of self-activation.
            entries[gene, gene] = Cell((own.sign or 0) + 1)
        biased += [gene] * (rule.needed != 1 or rule.remembers != foldable)
    losses = [f"Only signs are kept of the logic of {listed(logical)}, so the network may behave differently."] * bool(
        logical
    )
    losses += [f"The bias or tie rule of {listed(biased)} is left out, so the network may behave differently."] * bool(
        biased
    )
    if any(edge.regulator is None or len(set(edge.prior)) > 1 for edge in problem.unknown):
        losses.append("Priors and unknown biases are left out.")
    return {pair: cell for pair, cell in entries.items() if cell != Cell(0)}, losses


def write(problem: Problem) -> tuple[str, list[str]]:
    entries, losses = signed_cells(problem)
    rows = [[as_text(target), *(entries.get((gene, target), 0) for gene in problem.genes)] for target in problem.genes]
    return write_table([["target\\regulator", *map(as_text, problem.genes)], *rows]), losses
