"""Numbers and durations as people type them."""

import re
from collections.abc import Sequence

from grncore.errors import InputError, quoted
from grncore.formats.table import Row, as_text

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?", ".", "missing"}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d{1,2})?", re.IGNORECASE | re.ASCII)
_MARKED = re.compile(r"[-+−]?[\d.,]*\d([eE][-+]?\d+)?( ?[a-z]{1,7})?", re.ASCII)
_GROUPED = re.compile(r"[-+−]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_UNITS = {"s": "s|secs?|seconds?", "min": "m|mins?|minutes?", "h": "h|hrs?|hours?", "d": "d|days?"}
SECONDS = {"s": 1, "min": 60, "h": 3600, "d": 86_400}


def number(text: str) -> float | None:
    return float(text) if len(text) < 100 and _NUMBER.fullmatch(text) else None


def guarded_value(text: str) -> object:
    """For export: a number as it is, and anything else as text that a spreadsheet will not run."""
    return text if number(text) is not None else as_text(text)


def with_decimal_points(rows: Sequence[Row]) -> list[Row]:
    """Rewrite decimal commas, thousands separators and typeset minus signs. The whole table decides which is meant."""
    odd = {cell for row in rows for cell in row.cells if ("," in cell or "−" in cell) and _MARKED.fullmatch(cell)}
    if not odd:
        return list(rows)
    plain = {cell for row in rows for cell in row.cells if number(cell) is not None}
    commas = sorted(cell for cell in odd if "," in cell)
    grouping = bool(commas) and all(map(_GROUPED.fullmatch, commas))
    if grouping and not any("." in cell or cell.count(",") > 1 for cell in odd | plain):
        if any(100 <= abs(float(cell)) < 1000 for cell in plain):
            raise InputError(
                f"{quoted(commas[0])} may have a decimal comma or a thousands separator. Save without the latter."
            )
        grouping = False

    def rewritten(cell: str) -> str:
        plain = cell.replace(",", "") if grouping else cell.replace(".", "").replace(",", ".") if "," in cell else cell
        return plain.replace("−", "-") if plain.count(".") < 2 else cell

    new = {cell: rewritten(cell) for cell in odd}
    if commas and not grouping:  # Beside decimal commas, the point in 1.234 groups thousands.
        new |= {cell: cell.replace(".", "") for cell in plain if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell)}
    return [Row(row.number, [new.get(cell, cell) for cell in row.cells]) for row in rows]


def unit_named(word: str) -> str:
    return next((unit for unit, forms in _UNITS.items() if re.fullmatch(forms, word, re.IGNORECASE)), "")


def duration(text: str) -> tuple[float, str]:
    """The amount and unit (perhaps none) in `2`, `30 min`, `t4`, `day 3` or `1:30`."""
    if (plain := number(text.strip())) is not None:
        return plain, ""
    if clock := re.fullmatch(r"(\d{1,4}):([0-5]\d)(?::([0-5]\d))?", text.strip()):
        return int(clock[1]) + int(clock[2]) / 60 + int(clock[3] or 0) / 3600, "h"
    parts = re.fullmatch(r"([a-z]*)[ _=]*(-?[\d.]+)[ _]*([a-z]*)", text.strip()[:100].replace(",", "."), re.IGNORECASE)
    if not parts or (amount := number(parts[2])) is None or (parts[3] and not unit_named(parts[3])):
        raise InputError(f"{quoted(text)} is not a time. Write a number, or one with a unit such as 30 min or 2 h.")
    return amount, unit_named(parts[3]) or unit_named(parts[1])
