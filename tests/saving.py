"""One table, saved in the ways that people and spreadsheets do."""

import io
import re

import openpyxl


def text(rows, separator=",", end="\n", cell="{}"):
    return "".join(separator.join(cell.format(value) for value in row) + end for row in rows)


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Results"], [], *rows]:
        book.active.append([float(value) if re.fullmatch(r"-?[\d.]+", value) else value for value in row])
    book.save(file)
    return file.getvalue()


STYLES = {
    "clean": lambda rows: text(rows).encode(),
    "semicolons and decimal commas": lambda rows: text(rows, ";").replace(".", ",").encode(),
    "tabs": lambda rows: text(rows, "\t").encode(),
    "byte-order mark": lambda rows: text(rows).encode("utf-8-sig"),
    "utf-16": lambda rows: text(rows, "\t", "\r\n").encode("utf-16"),
    "windows-1252": lambda rows: text(rows).encode("cp1252"),
    "cr": lambda rows: text(rows, end="\r").encode(),
    "crlf": lambda rows: text(rows, end="\r\n").encode(),
    "quotes": lambda rows: text(rows, cell='"{}"').encode(),
    "spaces": lambda rows: text(rows, cell=" {} ").encode(),
    "empty rows": lambda rows: text([[], *rows[:2], [""] * len(rows[0]), *rows[2:], [], []]).encode(),
    "title": lambda rows: text([["Exported on Monday"], [], *rows]).encode(),
    "trailing separator": lambda rows: text(rows, end=",\n").encode(),
    "xlsx": workbook,
}
