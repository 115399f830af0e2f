"""All of Gene Network Lab's computation. Names load on first use, so that the command line starts at once."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_HOMES = {
    "actions": "Action parse_action",
    "attractors": "attractors_of",
    "belief": "Belief",
    "ceiling": "ceilings twins",
    "comparison": "Comparison compare",
    "edit": "mark_unknown set_focus",
    "errors": "InputError",
    "examples": "example example_names",
    "formats": "read_network write_network",
    "formats.graph": "from_networkx to_networkx",
    "formats.timeseries": "read_notebook",
    "network": "Logic Network Threshold",
    "notebook.advice": "next_perturbations",
    "notebook.inference": "infer",
    "notebook.plans": "plan_experiments",
    "policies.lookahead": "Lookahead",
    "policies.sarsa": "train",
    "problem": "Problem Unknown",
    "settings": "Settings Training",
    "simulator": "NO_ACTION Policy Trials simulate",
    "summary": "budget curve_table posterior_table verdict",
}
_HOME_OF = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'grncore' has no attribute {name!r}")
    return getattr(import_module(f"grncore.{_HOME_OF[name]}"), name)


def __dir__() -> list[str]:
    return __all__
