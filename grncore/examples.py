"""The built-in examples: problems and settings, never results."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from grncore.errors import check_choice
from grncore.formats.saved import loads
from grncore.launch import ASSETS
from grncore.project import Project

FIRST = "p53-four-unknowns"


@cache
def _files() -> dict[str, Path]:
    return {path.stem.partition("-")[2]: path for path in sorted((ASSETS / "examples").glob("*.json"))}


def example_names() -> list[str]:
    return list(_files())


@cache
def example(name: str) -> Project:
    check_choice("An example", name, _files())
    return loads(_files()[name].read_bytes())


def is_example(project: Project) -> bool:
    """Whether a project holds nothing of the user's own."""
    return replace(project, weights=()) in map(example, _files())
