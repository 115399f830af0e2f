"""Project files (versioned JSON) and share links. The field names of the classes below are the format."""

import base64
import zlib
from dataclasses import fields, replace
from typing import Any

import msgspec

from grncore.actions import Action
from grncore.bayesnet.work import BayesWork
from grncore.errors import MAX_GENES, InputError, check_limit, check_range, quoted
from grncore.formats.table import located
from grncore.layout import Layout
from grncore.network import Logic, Network, Threshold
from grncore.notebook.record import Notebook
from grncore.problem import Problem, Unknown
from grncore.project import Project
from grncore.settings import Settings

FORMAT, VERSION = "gene-network-lab", 1
MAX_LINK_LENGTH = 60_000
_MAX_LINK_BYTES = 2_000_000


class _Gene(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    name: str
    inputs: dict[str, int] = {}
    bias: float = 0.0
    tie_keeps: bool = False
    rule: str | None = None


class _Header(msgspec.Struct):
    format: str = ""
    version: int = 0


class _File(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    format: str
    version: int
    title: str
    genes: list[_Gene]
    noise: float
    kinds: tuple[str, ...]
    unknown: tuple[Unknown, ...] = ()
    start: tuple[str, ...] = ()
    untouchable: tuple[str, ...] = ()
    costs: tuple[tuple[str, float], ...] = ()
    combinations: tuple[Action, ...] = ()
    settings: Settings = Settings()
    layout: Layout = ()
    story: str = ""
    citation: str = ""
    weights: tuple[float, ...] = ()
    puzzle: int = 1
    notebook: Notebook = Notebook()
    bayes: BayesWork = BayesWork()


def _shared_fields(source: object, kind: type) -> dict[str, Any]:
    return {f.name: getattr(source, f.name) for f in fields(kind) if f.name in _File.__struct_fields__}


def _encoded(project: Project) -> bytes:
    genes = [
        _Gene(gene, rule=str(rule))
        if isinstance(rule, Logic)
        else _Gene(gene, dict(rule.inputs), rule.bias, rule.tie_keeps)
        for gene, rule in zip(project.problem.genes, project.problem.network.rules, strict=True)
    ]
    rest = _shared_fields(project.problem, Problem) | _shared_fields(project, Project)
    return msgspec.json.encode(_File(FORMAT, VERSION, genes=genes, **rest), enc_hook=lambda number: number.item())


def dumps(project: Project) -> str:
    return _encoded(project).decode()


def loads(text: str | bytes) -> Project:
    try:
        header = msgspec.json.decode(text, type=_Header)
        if header.format != FORMAT:
            raise InputError("This JSON file is not a Gene Network Lab project.")
        if header.version != VERSION:
            raise InputError(
                f"The project has format version {header.version}; this release reads {VERSION}. Update the program."
            )
        file = msgspec.json.decode(text, type=_File)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(
            f"The project is damaged: {quoted(error)[1:-1] if len(str(error)) > 300 else ' '.join(str(error).split())}"
        ) from None
    check_limit(len(file.genes), MAX_GENES, "genes")
    rules = []
    for gene in file.genes:
        with located(f"The rule of {quoted(gene.name)}"):
            rules.append(
                Threshold(tuple(gene.inputs.items()), gene.bias, gene.tie_keeps)
                if gene.rule is None
                else Logic.parse(gene.rule)
            )
    for _, *position in file.layout:
        check_range("A position in the drawing", max(map(abs, position)), 0, 10**9)
    network = Network(tuple(gene.name for gene in file.genes), tuple(rules))
    return Project(Problem(network, **_shared_fields(file, Problem)), **_shared_fields(file, Project))


def _shareable(project: Project) -> Project:
    """Measurements never travel in a link. Weights need not: the seed reproduces them."""
    return replace(project, weights=(), notebook=Notebook(), bayes=project.bayes.without_samples())


def to_link(project: Project) -> str:
    data = _encoded(_shareable(project))
    token = base64.urlsafe_b64encode(zlib.compress(data, 9)).decode().rstrip("=")
    if len(token) > MAX_LINK_LENGTH or len(data) > _MAX_LINK_BYTES:
        raise InputError("This project is too large for a link. Save it and send the file.")
    return token


def from_link(token: str) -> Project:
    check_limit(len(token), MAX_LINK_LENGTH, "characters in a link")
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(base64.urlsafe_b64decode(token + "=="), _MAX_LINK_BYTES + 1)
    except ValueError, zlib.error:
        data = b""
    check_limit(len(data), _MAX_LINK_BYTES, "bytes in a link, once unpacked,")
    if not inflater.eof:
        raise InputError("The link is damaged or cut short. Ask for it again.")
    return _shareable(loads(data))
