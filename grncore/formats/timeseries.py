"""Time series, with genes in columns or in rows."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise, zip_longest

from grncore.actions import NOTHING
from grncore.errors import InputError, folded, quoted
from grncore.formats.numbers import duration, guarded_value, number, unit_named, with_decimal_points
from grncore.formats.table import Row, Source, as_text, headed, opened, read_table, refuse_sheet_errors, write_table
from grncore.notebook.record import LABELS, Notebook, Reading, merged_condition
from grncore.problem import Problem
from grncore.words import listed

_HEADINGS = {
    "series": r"series|run|experiment|trajectory|culture",
    "replicate": r"((bio(logical)?)[ _.]?)?rep(licate)?s?",
    "condition": r"condition|genotype|strain",
    "time": r"(t|time([ _.-]?points?)?|steps?|hours?|minutes?|days?)([ _.(\[]+(in )?(?P<unit>[a-z]+)[)\]]?)?",
    "perturbation": r"perturbations?|action|intervention|treatment",
}


def read_notebook(source: Source, genes: Sequence[str] = (), name: str = "") -> Notebook:
    """Read measurements from a path or from bytes. `genes` settles which way round the table is."""
    with opened(source, name) as (data, _):
        rows, notices = headed(read_table(data))
        rows, place = with_decimal_points(rows), "line"
        if sum(bool(re.match("(TR|DA|DV):", cell)) for cell in rows[0].cells) > 1:
            raise InputError("This is a MIDAS file (TR:, DA: and DV: columns), which is not read. Use the template.")
        if _genes_in_rows(rows, {folded(gene) for gene in genes}):
            rows, place = _transposed(rows, genes), "column"
            notices.append("Genes were read from the rows, and times from the columns.")
        return _notebook(rows, place, genes, notices)


def _label_of(heading: str, genes: Sequence[str] = ()) -> str:
    if heading in genes and heading not in LABELS:
        return ""
    for label, form in _HEADINGS.items():
        match = re.fullmatch(form, heading, re.IGNORECASE)
        if match and (label != "time" or not match["unit"] or unit_named(match["unit"])):
            return label
    return ""


def _genes_in_rows(rows: Sequence[Row], known: set[str]) -> bool:
    across = sum(folded(cell) in known for cell in rows[0].cells)
    down = len({folded(row.cells[0]) for row in rows[1:]} & known)
    if _label_of(rows[0].cells[0]) not in ("", "time"):
        return False
    return down > across or (
        not known and all(number(row.cells[0]) is None for row in rows[1:]) and all(map(_is_time, rows[0].cells[1:]))
    )


def _is_time(text: str) -> bool:
    try:
        duration(text)
    except InputError:
        return False
    return True


def _transposed(rows: Sequence[Row], genes: Sequence[str]) -> list[Row]:
    columns = [list(cells) for cells in zip_longest(*(row.cells for row in rows), fillvalue="")]
    if "time" not in (_label_of(name, genes) for name in columns[0][1:]):
        columns[0][0] = columns[0][0] if _label_of(columns[0][0]) == "time" else "time"
        for at, cells in enumerate(columns[1:], 2):
            if any(cells) and not _is_time(cells[0]):
                raise InputError(f"Column {at}: Genes are in rows, but the heading {quoted(cells[0])} is not a time.")
    return [Row(at, cells) for at, cells in enumerate(columns, 1) if any(cells)]


def _notebook(rows: list[Row], place: str, genes: Sequence[str], notices: list[str]) -> Notebook:
    header = rows[0].cells
    body = [row for row in rows[1:] if row.cells != header]  # Pasted blocks repeat their header.
    at: dict[str, int] = {}
    for column, heading in enumerate(header):
        if (label := _label_of(heading, genes)) and at.setdefault(label, column) != column and heading not in genes:
            raise InputError(
                f"Both {quoted(header[at[label]])} and {quoted(heading)} look like the {label} column. Rename one."
            )
    measured = [
        c
        for c, name in enumerate(header)
        if c not in at.values() and (name or any(any(r.cells[c : c + 1]) for r in body))
    ]
    columns = tuple(header[column] or f"(column {column + 1})" for column in measured)
    blocks = _blocks(body, notices) if place == "line" and not at.keys() & {"time", "series", "replicate"} else {}
    readings, above = [], dict.fromkeys(LABELS, "")
    for row in body:
        cells = row.cells + [""] * (len(header) - len(row.cells))
        labels = {label: cells[at[label]] if label in at else "" for label in LABELS}
        labels["series"] = blocks.get(row.number, labels["series"])
        for label in ("series", "replicate"):  # Merged cells name a run on its first row only.
            labels[label] = above[label] = labels[label] or above[label]
        readings.append(Reading(f"{place} {row.number}", **labels, values=tuple(cells[column] for column in measured)))
    for names in ([reading.series for reading in readings], [reading.replicate for reading in readings]):
        refuse_sheet_errors(names, lambda row: readings[row].place.capitalize())
    _refuse_lone_conditions(readings)
    words = re.findall("[a-z]+", header[at["time"]].lower()) if "time" in at else []
    notebook = Notebook(
        columns, tuple(readings), next(filter(None, map(unit_named, words[::-1])), ""), notices=tuple(notices)
    )
    if genes and not notebook.column_of(genes):
        raise InputError(
            f"No column or row is named after a gene of the network ({listed(genes, 5)}). "
            f"Found: {listed([quoted(c) for c in columns], 5)}."
        )
    return notebook


def _refuse_lone_conditions(readings: list[Reading]) -> None:
    """A condition that a run names once, above empty cells, is what a merged cell leaves in a file."""
    named = Counter((reading.series, reading.replicate, folded(reading.condition)) for reading in readings)
    latest: dict[tuple[str, str], Reading] = {}
    for reading in readings:
        run = reading.series, reading.replicate
        above, latest[run] = latest.get(run, reading), reading
        condition = folded(above.condition)
        lone = condition not in NOTHING and named[*run, condition] == 1
        if lone and not reading.condition and reading.time != above.time:
            raise merged_condition(reading, above)


def _blocks(body: list[Row], notices: list[str]) -> dict[int, str]:
    """With nothing else to tell runs apart, empty lines do, if they cut the table into equal parts."""
    parts = [
        [row.number for _, row in part] for _, part in groupby(enumerate(body), lambda pair: pair[1].number - pair[0])
    ]
    if len(parts) < 2 or all(len(part) == 1 for part in parts):
        return {}
    if any(len(first) != len(second) for first, second in pairwise(parts)):
        raise InputError(
            f"Line {parts[0][-1] + 1} is empty: does a new run start there? Add a time or a series column."
        )
    notices.append(f"Empty lines were read as splitting the table into {len(parts)} runs.")
    return {line: str(series) for series, part in enumerate(parts, 1) for line in part}


def template(problem: Problem) -> str:
    """An empty table to fill in: wild type and one knockout, two replicates, five times."""
    conditions = ["WT", *(f"{gene} KO" for gene in problem.genes[:1])]
    rows = [
        [as_text(condition), replicate, time, "", *[""] * len(problem.genes)]
        for condition in conditions
        for replicate in (1, 2)
        for time in range(5)
    ]
    return write_table([["condition", "replicate", "time", "perturbation", *map(as_text, problem.genes)], *rows])


def write_notebook(notebook: Notebook) -> str:
    header = [f"time ({notebook.unit})" if label == "time" and notebook.unit else label for label in LABELS]
    wild = "WT" if any(reading.condition for reading in notebook.readings) else ""  # Empty would look merged.
    readings = [reading._replace(condition=reading.condition or wild) for reading in notebook.readings]
    rows = [(*reading[1:-1], *reading.values) for reading in readings]
    return write_table([map(as_text, (*header, *notebook.columns)), *(map(guarded_value, row) for row in rows)])
