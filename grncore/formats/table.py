"""Tables as people save them: text with any common separator, or an Excel workbook."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from bs4 import UnicodeDammit

from grncore.errors import MAX_FILE_BYTES, MAX_ROWS, InputError, check_limit, quoted

_MAX_UNPACKED_BYTES = 10 * MAX_FILE_BYTES
_MAX_COLUMNS = 16_384
_NEEDS_GUARD = re.compile(r"'*[=+\-@#]")  # A spreadsheet would run it, or our reader take it for a comment.
_SHEET_ERROR = re.compile(r"#((?i:N/A)|NV|N/D|[¡¿]?[A-Z][A-Z/0]+[!?])")  # Such as #DIV/0! or #WERT!
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average|median|st\.? ?dev\.?):?", re.IGNORECASE)
Source = str | Path | bytes


class Row(NamedTuple):
    number: int  # As the user's editor counts.
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")


class Table(NamedTuple):
    rows: list[Row]  # Without empty rows and comments.
    notices: list[str]


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put the place in front of any input error."""
    try:
        yield
    except InputError as error:
        error.args = (f"{place}: {error}",)
        raise


@contextmanager
def opened(source: Source, name: str = "") -> Iterator[tuple[bytes, str]]:
    """The bytes and name of a file, given by path or by content. Errors inside the block name it."""
    name = name or ("The pasted text" if isinstance(source, bytes) else Path(source).name)
    with located(quoted(name)[1:-1]):
        if not isinstance(source, bytes):
            try:
                with open(source, "rb") as file:
                    source = file.read(MAX_FILE_BYTES + 1)
            except OSError as error:
                raise InputError(f"Cannot be opened: {error.strerror}.") from None
        if len(source) > MAX_FILE_BYTES:
            raise InputError(f"The file is past the limit of {MAX_FILE_BYTES >> 20} MB.")
        yield source, name


def decoded(data: bytes) -> str:
    read = UnicodeDammit(data or b"\n", user_encodings=["utf-8", "windows-1252"])
    text = read.unicode_markup or ""
    if "\0" in text or (text and read.contains_replacement_characters):
        raise InputError("This is not a text file or an .xlsx workbook. Save it as CSV (UTF-8) or .xlsx.")
    return re.sub(r"\r\n?", "\n", text)


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04")


def read_table(data: bytes) -> Table:
    notices: list[str] = []
    rows, comments = [], []
    for number, cells in _workbook_rows(data, notices) if is_workbook(data) else _text_rows(decoded(data)):
        cells = [cell.strip() for cell in cells]
        if cells and cells[0].startswith("#") and cells[0] != "#" and not _SHEET_ERROR.fullmatch(cells[0]):
            comments.append(number)
        elif any(cells) and not cells[0].startswith("```"):  # Text that is pasted from a chat comes fenced.
            rows.append(Row(number, [c[1:] if c[:1] == "'" and _NEEDS_GUARD.match(c) else c for c in cells]))
            if len(rows) > MAX_ROWS + 20:  # Leaves room for titles and a header.
                raise InputError(f"The table is past the limit of {MAX_ROWS:,} rows.")
    if not rows:
        raise InputError("The file is empty.")
    if comments:
        notices.append(f"Lines that start with # were read as comments ({len(comments)}, from line {comments[0]}).")
    margin = min(next(column for column, cell in enumerate(row.cells) if cell) for row in rows)
    return Table([Row(row.number, row.cells[margin:]) for row in rows] if margin else rows, notices)


def refuse_sheet_errors(texts: Iterable[str], place_of: Callable[[int], str] = lambda _: "A cell") -> None:
    """For cells where any text would do, such as names and states."""
    for at, text in enumerate(texts):
        if _SHEET_ERROR.fullmatch(text):
            raise InputError(f"{place_of(at)} holds the spreadsheet error {quoted(text)}. Correct it.")


def skipped_titles(rows: Sequence[Row]) -> list[str]:
    return [f"Line {row.number} was read as a title: {quoted(' '.join(filter(None, row.cells)))}." for row in rows[:5]]


def headed(table: Table) -> tuple[list[Row], list[str]]:
    """The rows from the header on, with notices. The header is the first row that is about as wide as the table."""
    width = max(row.filled for row in table.rows[:50])
    start = next(at for at, row in enumerate(table.rows) if row.filled >= max(width - 1, min(width, 2)))
    header, *body = table.rows[start:]
    if not body:
        raise InputError("The table has a header but no rows.")
    if (
        all(len(row.cells) == len(header.cells) + 1 for row in body)
        and all(row.cells[0] for row in body)
        and any(row.cells[-1] for row in body)
    ):
        header = Row(header.number, ["", *header.cells])  # R leaves out the corner cell.
    for row in body:
        if any(row.cells[len(header.cells) :]):
            raise InputError(f"Line {row.number}: This row has more values than the header has names.")
    notices = [*table.notices, *skipped_titles(table.rows[:start])]
    while len(body) > 1 and _SUMMARY.fullmatch(label := body[-1].cells[0]) and label != body[-2].cells[0]:
        notices.append(f"Line {body.pop().number} ({quoted(label)}) was left out as a summary of the others.")
    return [header, *body], notices


def _text_rows(text: str) -> Iterator[tuple[int, list[str]]]:
    lines = list(islice((line for line in io.StringIO(text) if line.strip() and line[0] != "#"), 60))
    bare = [re.sub(r'"[^"]*"|-\|', "", line[:10_000]) for line in lines]
    separator = next(
        (mark for mark in "\t;,|" if 2 * sum(mark in line for line in bare) > len(bare) - (len(bare) < 5)), " "
    )
    source = (line.strip().replace("\t", " ") for line in io.StringIO(text)) if separator == " " else io.StringIO(text)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any("\n" in cell.strip() and cell.count(separator) > 1 for cell in cells):
                raise InputError(f"Line {reader.line_num}: A quotation mark on an earlier line is never closed.")
            yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num}: Not a readable table ({error}).") from None


def _workbook_rows(data: bytes, notices: list[str]) -> list[tuple[int, list[str]]]:
    try:
        unpacked = sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist())
        check_limit(unpacked, _MAX_UNPACKED_BYTES, "bytes in the unpacked workbook")
        with warnings.catch_warnings(action="ignore"):
            title, rows, sheets = _first_sheet(data, saved_results=False)
            if any(kind == "f" for row in rows.values() for _, kind in row):
                results = _first_sheet(data, saved_results=True)[1]
                rows = {n: [_result(cell, results[n][i], n) for i, cell in enumerate(row)] for n, row in rows.items()}
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise.
        raise InputError("This is not a readable .xlsx workbook.") from error
    if sheets > 1:
        notices.append(f"Only the sheet {quoted(title)} was read, of {sheets}.")
    width = max(map(len, rows.values()), default=0)
    check_limit(width * len(rows), MAX_FILE_BYTES, "cells")
    return [(n, [_cell_text(value, n) for value, _ in row] + [""] * (width - len(row))) for n, row in rows.items()]


def _first_sheet(data: bytes, saved_results: bool) -> tuple[str, dict[int, list[tuple[Any, str]]], int]:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=saved_results)
    for sheet in book.worksheets:
        sheet.reset_dimensions()
        rows, cells = {}, 0
        for number, row in enumerate(islice(sheet.iter_rows(), 2**20), 1):
            if row:
                rows[number], cells = [(cell.value, cell.data_type) for cell in row[:_MAX_COLUMNS]], cells + len(row)
                check_limit(cells, MAX_FILE_BYTES // 2, "cells")
        if any(value is not None for row in rows.values() for value, _ in row):
            return sheet.title, rows, len(book.worksheets)
    return "", {}, 0


def _result(cell: tuple[Any, str], saved: tuple[Any, str], number: int) -> tuple[Any, str]:
    if cell[1] == "f" and saved[0] is None and saved[1] == "n":
        raise InputError(
            f"Row {number}: The formula {quoted(cell[0])} has no saved result. Open and save the workbook."
        )
    return saved


def _cell_text(value: object, number: int) -> str:
    if isinstance(value, datetime.date):
        raise InputError(
            f"Row {number}: A cell holds the date {value:%d %B}, perhaps from a name such as SEPT2. Format it as text."
        )
    return "" if value is None else str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def as_text(name: object) -> object:
    """Guard users' text with an apostrophe where a spreadsheet would run it. `read_table` takes it off again."""
    return f"'{name}" if isinstance(name, str) and _NEEDS_GUARD.match(name) else name


def write_table(rows: Iterable[Iterable[object]]) -> str:
    """CSV. Pass users' text through `as_text` first."""

    def field(value: object) -> str:
        text = str(value)
        return '"' + text.replace('"', '""') + '"' if re.search('[",;|\t\n]', text) else text

    return "".join(",".join(map(field, row)) + "\n" for row in rows)


def write_frame(frame: Any) -> str:
    """A pandas frame as CSV that is safe to open in a spreadsheet."""
    return str(frame.rename(columns=as_text).map(as_text).to_csv(index=False, lineterminator="\n"))
