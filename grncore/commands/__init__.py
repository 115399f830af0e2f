"""Each command returns its JSON object and its readable lines."""

from argparse import Namespace
from typing import Any

Output = tuple[dict[str, Any], list[str]]


def given(options: Namespace, *names: str) -> dict[str, Any]:
    """Those of the named options that the user set."""
    return {name: getattr(options, name) for name in names if getattr(options, name) is not None}


def printed(table: Any) -> str:
    return str(table.to_string(index=False, float_format="{:.3f}".format))
