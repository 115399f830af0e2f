"""All of Gene Network Lab's computation."""

from grncore.lazy import exports

__version__ = "0.1.0"

_HOMES = {
    ".actions": "Action parse_action",
    ".attractors": "attractors_of",
    ".belief": "Belief",
    ".ceiling": "ceilings twins",
    ".comparison": "Comparison compare",
    ".edit": "mark_unknown set_focus",
    ".errors": "InputError",
    ".examples": "example example_names",
    ".formats": "read_network write_network",
    ".formats.graph": "from_networkx to_networkx",
    ".formats.timeseries": "read_notebook",
    ".network": "Logic Network Threshold",
    ".notebook.advice": "next_perturbations",
    ".notebook.inference": "infer",
    ".notebook.plans": "plan_experiments",
    ".policies.lookahead": "Lookahead",
    ".policies.sarsa": "train",
    ".problem": "Problem Unknown",
    ".settings": "Settings Training",
    ".simulator": "NO_ACTION Policy Trials simulate",
    ".summary": "budget curve_table posterior_table verdict",
}
__all__, __getattr__ = exports(__name__, _HOMES)
