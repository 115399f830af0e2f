"""The built-in examples: problems and settings, never results."""

from functools import cache
from pathlib import Path

from grncore.errors import check_choice
from grncore.formats.saved import loads
from grncore.launch import dashboard_folder
from grncore.project import Project

FIRST = "p53-four-unknowns"


@cache
def _files() -> dict[str, Path]:
    return {path.stem.partition("-")[2]: path for path in sorted((dashboard_folder() / "assets/examples").glob("*.json"))}


def example_names() -> list[str]:
    return list(_files())


@cache
def example(name: str) -> Project:
    check_choice("An example", name, _files())
    return loads(_files()[name].read_bytes())
