"""From a table of text to samples: which columns are variables, of what kind, and what was manipulated."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from grncore.actions import parse_action
from grncore.bayesnet.samples import Samples
from grncore.bayesnet.work import SampleTable
from grncore.errors import MAX_VARIABLES, InputError, check_limit, check_names, find_name, folded, quoted
from grncore.formats.numbers import MISSING, number
from grncore.formats.table import refuse_sheet_errors
from grncore.jit import Floats
from grncore.words import counted, listed

MOST_STATES = 30
_MOST_NUMERIC_STATES = 8
_BINS = ("low", "middle", "high")
_MANIPULATED = re.compile(
    r"int|intervention|intervened|manipulat\w+|perturb\w+|target|condition|treatment|knockout", re.IGNORECASE
)
_IDENTIFIER = re.compile(
    r"|.*[ _.]id|id|index|row|name|barcode|(sample|cell|patient|subject)s?([ _.]?(id|name|no|number))?", re.IGNORECASE
)
_OBSERVED = {"obs", "observed", "observation", "observational", "0", *MISSING}


def _targets_in(text: str, names: Sequence[str]) -> tuple[str, ...] | None:
    """The variables that `A`, `A + B`, `A KO` or `none` manipulates; None if the text names none."""
    with suppress(InputError):
        return (find_name(text, names),) if text else ()
    with suppress(InputError):
        return tuple(find_name(part.strip(), names) for part in re.split(r"[+,;]", text))
    with suppress(InputError):
        return () if text.casefold() in _OBSERVED else parse_action(text, names).genes
    return None


def manipulated_column(table: SampleTable) -> int | None:
    if table.manipulated_column is not None:
        return (
            table.header.index(find_name(table.manipulated_column, table.header, "column"))
            if table.manipulated_column
            else None
        )
    named = None
    for at, (heading, column) in enumerate(zip(table.header, zip(*table.rows, strict=True), strict=True)):
        texts = set(column)
        if len(texts) <= 2 * MAX_VARIABLES and sum(number(text) is not None for text in texts) <= 1:
            targets = [_targets_in(text, table.header) for text in texts]
            if None not in targets and any(targets) and (_MANIPULATED.fullmatch(heading) or () in targets):
                return at
            named = at if named is None and _MANIPULATED.fullmatch(heading) else named
    return named


def conditions(table: SampleTable) -> dict[str, tuple[str, ...] | None]:
    """What each text in the manipulated column targets; None where nobody has said."""
    at, said = manipulated_column(table), dict(table.targets)
    texts = sorted({row[at] for row in table.rows}) if at is not None else []
    check_limit(len(texts), 2 * MAX_VARIABLES, "different values in the column of manipulations")
    found = {text: _targets_in(said.get(text, text), table.header) for text in texts}
    for text in said:
        if found[find_name(text, found, "condition")] is None:
            find_name(said[text], table.header, "variable")
    return found


def _left_out(heading: str, present: Sequence[str], rows: int) -> str:
    distinct = set(present)
    numbers = [number(text) for text in distinct]
    if 2 * len(present) < rows:
        return "Mostly empty"
    if len(distinct if None in numbers else set(numbers)) < 2:
        return "Constant"
    counting = (
        len(distinct) == rows > 5 and None not in numbers and (np.diff([float(text) for text in present]) == 1).all()
    )
    if (
        counting
        or (len(distinct) == rows > 5 and set(numbers) == {None})
        or (_IDENTIFIER.fullmatch(heading) and len(distinct) > _MOST_NUMERIC_STATES)
    ):
        return "Identifiers"
    return f"Text with more than {MOST_STATES} values" if numbers.count(None) > MOST_STATES else ""


def samples_of(table: SampleTable) -> Samples:
    marker, targets = manipulated_column(table), conditions(table)
    columns, left_out = [], dict[str, list[str]]()
    absent = np.zeros(len(table.rows), bool)
    for at, (heading, column) in enumerate(zip(table.header, zip(*table.rows, strict=True), strict=True)):
        gaps = {text for text in set(column) if text.casefold() in MISSING}
        if at != marker and (reason := _left_out(heading, [text for text in column if text not in gaps], len(column))):
            left_out.setdefault(reason, []).append(heading or f"column {at + 1}")
        elif at != marker:
            columns.append((heading, np.array(column, object)))
            absent |= [text in gaps for text in column]
    names = tuple(heading for heading, _ in columns)
    check_limit(len(names), MAX_VARIABLES, "variables")
    check_names(names, "column")
    notices = [
        *table.notices,
        *(f"{reason}, so left out: {listed(headings, 20)}." for reason, headings in left_out.items()),
    ]
    lines = np.array(table.lines)
    if absent.any():
        notices.append(
            f"{counted(int(absent.sum()), 'row')} with a missing value left out: "
            f"line {listed(list(map(str, lines[absent])), 20)}."
        )
    if len(names) < 2 or (~absent).sum() < 2:
        raise InputError(" ".join(["At least two variables and two complete rows are needed.", *notices]))
    forced = np.zeros((len(table.rows), len(names)), bool)
    if marker is not None:
        said = dict(table.targets)
        refuse_sheet_errors(
            ("" if row[marker].casefold() in MISSING else said.get(row[marker]) or row[marker] for row in table.rows),
            lambda at: f"Line {lines[at]}, {table.header[marker]},",
        )
        masks = {text: [name in (found or ()) for name in names] for text, found in targets.items()}
        forced = np.array([masks[row[marker]] for row in table.rows])
        notices.append(
            f"The column {quoted(table.header[marker])} says what was manipulated: "
            f"{counted(int(forced.any(axis=1).sum()), 'row')}."
        )
        if unmapped := [quoted(text) for text, found in targets.items() if found is None]:
            notices.append(
                f"These name no variable, and count as observations until given a target: {listed(unmapped, 20)}."
            )
    states, values = _coded(names, [column[~absent] for _, column in columns], lines[~absent], table.kind, notices)
    return Samples(names, states, values, forced[~absent], tuple(notices))


def _numbers(name: str, column: np.ndarray, lines: np.ndarray, kind: str | None) -> Floats | None:
    parsed = {text: number(text) for text in set(column)}
    words = sum(value is None for value in parsed.values())
    if words:
        refuse_sheet_errors(column, lambda at: f"Line {lines[at]}, {name},")
    # One word among many numbers is a slip, unless the user says that the values are states.
    stray = kind is None and words == 1 < len(parsed) - 1 and sum(parsed[text] is None for text in column) == 1
    if words and (stray or kind == "continuous" or len(parsed) - words > _MOST_NUMERIC_STATES):
        at = next(at for at, text in enumerate(column) if parsed[text] is None)
        raise InputError(
            f"Line {lines[at]}, {name}: {quoted(column[at])} is not a number. Leave it empty if it is missing."
        )
    return None if words else np.array([parsed[text] for text in column])


def _coded(
    names: Sequence[str], columns: list[np.ndarray], lines: np.ndarray, kind: str | None, notices: list[str]
) -> tuple[tuple[tuple[str, ...], ...], Floats]:
    numbers = {name: _numbers(name, column, lines, kind) for name, column in zip(names, columns, strict=True)}
    numeric = {name: values for name, values in numbers.items() if values is not None}
    graded = [n for n, v in numeric.items() if len(np.unique(v)) > min(_MOST_NUMERIC_STATES, max(3, len(v) // 2))]
    if kind == "continuous" or (kind is None and len(numeric) == len(names) and 2 * len(graded) > len(names)):
        # Concentrations vary by factors, and a normal model of them would be ruled by the few largest.
        skewed = [
            n
            for n in graded
            if numeric[n].min() > 0 and ((numeric[n] - numeric[n].mean()) ** 3).mean() > 1.5 * numeric[n].std() ** 3
        ]
        notices.append("Read as continuous." + f" Skewed, so taken as logarithms: {listed(skewed, 20)}." * bool(skewed))
        return ((),) * len(names), np.column_stack([np.log(v) if n in skewed else v for n, v in numeric.items()])
    notices.append("Read as discrete." + f" Cut into thirds: {listed(graded, 20)}." * bool(graded))
    states, codes = [], []
    for name, column in zip(names, columns, strict=True):
        if name in graded:
            found, code = np.unique(
                np.searchsorted(np.quantile(numeric[name], [1 / 3, 2 / 3]), numeric[name]), return_inverse=True
            )
            labels = [_BINS[at] for at in found]
        else:
            keys = numeric[name] if name in numeric else np.array([folded(text) for text in column], object)
            _, first, code = np.unique(keys, return_index=True, return_inverse=True)
            labels = list(column[first])
        states.append(tuple(labels))
        codes.append(code)
    return tuple(states), np.column_stack(codes).astype(float)
