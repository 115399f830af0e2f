"""Changing a notebook: more files, typed readings and corrections."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count

import pandas as pd

from grncore.errors import InputError
from grncore.formats.numbers import duration, number
from grncore.notebook.evidence import effects_of
from grncore.notebook.levels import looks_like_ct
from grncore.notebook.record import LABELS, Notebook, Reading
from grncore.problem import Problem


def has_continuous_values(notebook: Notebook, genes: Sequence[str]) -> bool:
    columns = notebook.column_of(genes).values()
    return any(number(text) not in (None, 0, 1) for text in {r.values[at] for r in notebook.readings for at in columns})


def _in_words(notebook: Notebook) -> Notebook:
    """Beside continuous values, 0 and 1 would be taken for two more of them."""
    words = {0.0: "off", 1.0: "on", None: ""}
    readings = (
        r._replace(values=tuple(words.get(number(text)) or text for text in r.values)) for r in notebook.readings
    )
    return replace(notebook, readings=tuple(readings))


def joined(old: Notebook, new: Notebook, name: str, genes: Sequence[str]) -> Notebook:
    """Add a file's readings as runs of their own."""
    if not old.readings:
        return replace(new, noise=old.noise, readout_noise=old.readout_noise)
    if bool(old.readings[0].time) != bool(new.readings[0].time):
        raise InputError(f"{name}: One of this file and the notebook has times, and the other has none.")
    old_continuous = has_continuous_values(old, genes)
    if old_continuous != has_continuous_values(new, genes):
        old, new = (old, _in_words(new)) if old_continuous else (_in_words(old), new)
    elif looks_like_ct(old, genes) != looks_like_ct(new, genes):
        raise InputError(
            f"{name}: One of this file and the notebook looks like qPCR Ct, and the other does not. "
            "A gene has one threshold, so give one of them as 0 and 1, or both on the same scale in one file."
        )
    spelled = {
        at: old.columns[kept]
        for gene, at in new.column_of(genes).items()
        if (kept := old.column_of([gene]).get(gene)) is not None
    }
    headings = [spelled.get(at, heading) for at, heading in enumerate(new.columns)]
    columns = (*old.columns, *(heading for heading in headings if heading not in old.columns))
    taken = {reading.series.partition(" / ")[0] for reading in old.readings}
    series = next(label for label in (f"{name} {n}" if n > 1 else name for n in count(1)) if label not in taken)
    readings = [
        reading._replace(values=reading.values + ("",) * (len(columns) - len(old.columns))) for reading in old.readings
    ]
    for reading in new.readings:
        values = dict(zip(headings, reading.values, strict=True))
        unit = f" {new.unit}" if new.unit not in ("", old.unit) and number(reading.time) is not None else ""
        place, named = f"{reading.place} of {name}", f"{series} / {reading.series}".removesuffix(" / ")
        row = tuple(values.get(heading, "") for heading in columns)
        readings.append(reading._replace(place=place, series=named, time=reading.time + unit, values=row))
    if len(readings) == 2 * len(old.readings) and [r.values for r in readings[: len(old.readings)]] == [
        r.values for r in readings[len(old.readings) :]
    ]:
        raise InputError(
            f"{name}: These readings are in the notebook already. Adding them again would count them twice."
        )
    return replace(old, columns=columns, readings=tuple(readings), notices=old.notices + new.notices)


def next_labels(notebook: Notebook) -> dict[str, str]:
    """Labels that would continue the last run."""
    if not notebook.readings:
        return {"time": "0"}
    last = notebook.readings[-1]
    labels = {"series": last.series, "replicate": last.replicate, "condition": last.condition}
    try:
        now, unit = duration(last.time)
        before = duration(notebook.readings[-2].time)[0] if len(notebook.readings) > 1 else now
    except InputError:
        return labels
    return labels | {"time": f"{now + (now - before if now > before else 1):g} {unit}".strip()}


def with_checked_reading(
    notebook: Notebook, problem: Problem, values: Mapping[str, str], labels: Mapping[str, str]
) -> Notebook:
    longer = notebook.with_reading(values, **labels)
    effects_of(problem, replace(longer, readings=longer.readings[-1:]))
    if labels.get("time", "").strip():
        duration(labels["time"])
    return longer


def as_table(notebook: Notebook, genes: Sequence[str], rows: range) -> pd.DataFrame:
    """Genes' columns are named by position, since a gene may have any name."""
    column = notebook.column_of(genes)
    cells = [
        (*r[:-1], *(r.values[column[gene]] if gene in column else "" for gene in genes))
        for r in notebook.readings[rows.start : rows.stop]
    ]
    return pd.DataFrame(cells, columns=["place", *LABELS, *map(str, range(len(genes)))], dtype=str)


def from_table(notebook: Notebook, genes: Sequence[str], rows: range, table: pd.DataFrame) -> Notebook:
    """Put the edited table in place of these rows. Columns that it does not show are kept."""
    filled = [gene for at, gene in enumerate(genes) if any(table[str(at)])]
    notebook = notebook.with_columns(filled)
    column, readings = notebook.column_of(genes), list[Reading]()
    hidden = {reading.place: reading.values for reading in notebook.readings[rows.start : rows.stop]}
    for place, *cells in table.itertuples(index=False):
        texts = [(cell or "").strip() for cell in cells]
        values = list(hidden.get(place, [""] * len(notebook.columns)))
        for gene, text in zip(genes, texts[len(LABELS) :], strict=True):
            if gene in column:
                values[column[gene]] = text.replace(",", ".")
        if any(texts):
            readings.append(
                Reading._make([place or f"row {rows.start + len(readings) + 1}", *texts[: len(LABELS)], tuple(values)])
            )
    return replace(notebook, readings=(*notebook.readings[: rows.start], *readings, *notebook.readings[rows.stop :]))
