"""Bayesian networks: BIF through pgmpy, which is imported only here and for queries, or a from,to list."""

import math
import re
import warnings
from functools import cache, partial
from typing import Any
from urllib.parse import quote, unquote

import numpy as np

from grncore.bayesnet.graph import Dag, members
from grncore.bayesnet.model import MAX_TABLE_CELLS, BayesNet
from grncore.bayesnet.queries import to_pgmpy
from grncore.errors import MAX_VARIABLES, InputError, check_limit, quoted
from grncore.formats.edges import heading_columns, spellings
from grncore.formats.table import Source, Table, decoded, is_workbook, located, opened, read_table, refuse_sheet_errors

_KEYWORDS = re.compile(r"^(table|default)$|variable|probability|network|property")


def read_graph(source: Source, name: str = "") -> Dag | BayesNet:
    with opened(source, name) as (data, _):
        text = "" if is_workbook(data) else decoded(data)
        return _read_bif(text) if re.search(r"\bvariable\s[^{\n]{1,300}\s*\{", text) else _read_list(read_table(data))


def _read_list(table: Table) -> Dag:
    rows, columns = table.rows, [0, 1]
    for at, row in enumerate(rows[:20]):
        if None not in (found := heading_columns(row)[:2]):
            rows, columns = rows[at + 1 :], [column or 0 for column in found]
            break
    else:
        rows = rows[next((at for at, row in enumerate(rows) if row.filled > 1), len(rows)) :]
        if any(row.filled > 2 for row in rows):
            raise InputError("This is not a BIF file or a list of edges. A list has two columns, headed from and to.")
    # A row with one name is a variable without edges.
    pairs = [[row.cells[at] for at in columns if any(row.cells[at : at + 1])] for row in rows]
    for row, pair in zip(rows, pairs, strict=True):
        with located(f"Line {row.number}"):
            refuse_sheet_errors(pair)
    if not any(pairs):
        raise InputError("No edges were found. A list has two columns, headed from and to.")
    names = spellings([pair for pair in pairs if pair], [])
    return Dag(
        tuple(dict.fromkeys(names.values())),
        tuple((names[pair[0]], names[pair[1]]) for pair in pairs if len(pair) == 2),
    )


@cache
def _reader_class() -> Any:
    """pgmpy's reader, with its grammars built once: they cost most of a second and much memory for each file."""
    from pgmpy.readwrite import BIFReader

    class Reader(BIFReader):
        get_variable_grammar = staticmethod(cache(partial(BIFReader.get_variable_grammar, None)))
        get_probability_grammar = staticmethod(cache(partial(BIFReader.get_probability_grammar, None)))

    # pyparsing finishes a grammar at its first use, which two threads must not do together.
    Reader(string="variable a { type discrete [ 1 ] { x }; }\nprobability ( a ) { table 1; }\n")
    return Reader


def _read_bif(text: str) -> BayesNet:
    sizes = {
        name.strip().lower(): int(size)
        for name, size in re.findall(r"variable\s([^{]{1,300})\{[^}\[]{0,999}\[\s*(\d{1,9})", text)
    }
    check_limit(len(sizes), MAX_VARIABLES, "variables")
    for family in re.findall(r"probability\s*\(([^)]{1,9999})\)", text):  # pgmpy would allocate these unseen.
        cells = math.prod(sizes.get(name.strip().lower(), 2) for name in re.split("[|,]", family))
        check_limit(cells, MAX_TABLE_CELLS, f"probabilities in the table of {quoted(family.strip())}")
    reader = _reader_class()
    try:
        with warnings.catch_warnings(action="ignore"):
            return _network_of(reader(string=re.sub(r"\}[ \t]+$", "}", text, flags=re.MULTILINE) + "\n"))
    except InputError:
        raise
    except Exception as error:  # pgmpy lets through whatever its parser raises.
        raise InputError(f"This BIF file is incomplete or malformed, at {quoted(error)}.") from None


def _network_of(reader: Any) -> BayesNet:
    names = list(reader.variable_names)
    dag = Dag(tuple(map(unquote, names)), tuple((unquote(a), unquote(b)) for a, b in reader.variable_edges))
    parameters = []
    for name, bits in zip(names, dag.parents, strict=True):
        written = [name, *reader.variable_parents[name]]
        table = np.reshape(reader.variable_cpds[name], [len(reader.variable_states[each]) for each in written])
        parameters.append(
            tuple(table.transpose([*(written.index(names[at]) for at in members(bits)), 0]).ravel().tolist())
        )
    return BayesNet(dag, tuple(tuple(map(unquote, reader.variable_states[name])) for name in names), tuple(parameters))


def _word(text: str) -> str:
    """BIF has no quoting, so what would break its grammar is written as %2C and the like, and read back."""
    word = quote(text, safe="<>=+/").replace("//", "/%2F")
    return _KEYWORDS.sub(lambda match: f"%{ord(match[0][0]):02X}{match[0][1:]}", word)


def write_bif(network: BayesNet) -> str:
    if not network.discrete:
        raise InputError("BIF holds discrete networks only. Save the project to keep a continuous one.")
    from pgmpy.readwrite import BIFWriter

    return str(
        BIFWriter(
            to_pgmpy(
                network, [_word(name) for name in network.dag.variables], [list(map(_word, s)) for s in network.states]
            )
        )
    )
