"""One way in and one way out for every network format. A new format is a module, and a line in each."""

import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from grncore.errors import check_choice
from grncore.formats import bnet, edges, matrix, saved
from grncore.formats.table import Source, decoded, is_workbook, opened, read_table
from grncore.problem import Problem
from grncore.project import Loaded


class Export(NamedTuple):
    label: str
    suffix: str


EXPORTS = {
    "matrix": Export("Matrix (CSV)", ".csv"),
    "edges": Export("Edge list (CSV)", "-edges.csv"),
    "bnet": Export("BoolNet (.bnet)", ".bnet"),
    "sbml": Export("SBML-qual", ".sbml"),
}


class Written(NamedTuple):
    text: str
    losses: list[str]  # What the format cannot hold.


def read_network(source: Source, name: str = "", rows: str | None = None, signs_only: bool = False) -> Loaded:
    """Read a matrix, edge list, SIF, `.bnet`, SBML-qual or project file, from a path or from its bytes."""
    with opened(source, name) as (data, called):
        text = "" if is_workbook(data) else decoded(data)
        if re.match(r'\s*\{\s*("|$)', text):
            return Loaded(saved.loads(text), whole=True)
        if re.match(r"\s*<(\?xml|!--|!DOCTYPE|sbml|html)", text, re.IGNORECASE):
            from grncore.formats import sbml  # libsbml is slow to import.

            loaded = sbml.read(text)
        elif text and (called.lower().endswith(".bnet") or bnet.looks_like(text)):
            loaded = bnet.read(text)
        else:
            table = read_table(data)
            loaded = (
                edges.read(table, signs_only) if edges.is_edge_list(table) else matrix.read(table, rows, signs_only)
            )
            if {edge.sign for edge in loaded.problem.network.edges} == {1}:
                notice = "No edge inhibits. If the file only says which edges exist, mark them unknown."
                loaded = replace(loaded, notices=(*loaded.notices, notice))
    return (
        replace(loaded, project=replace(loaded.project, title=Path(called).stem))
        if name or not isinstance(source, bytes)
        else loaded
    )


def write_network(problem: Problem, kind: str) -> Written:
    check_choice("The format", kind, EXPORTS)
    write: Callable[[Problem], tuple[str, list[str]]] = import_module(f"grncore.formats.{kind}").write
    return Written(*write(problem))
