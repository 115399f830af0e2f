"""Active learning of Bayesian networks (Pournara & Wernisch 2004)."""

from grncore.lazy import exports

_HOMES = {
    ".choosing": "expected_losses",
    ".columns": "samples_of",
    ".graph": "Dag",
    ".information": "expected_information",
    ".learning": "learn",
    ".model": "BayesNet fitted random_network",
    ".queries": "query",
    ".scores": "score",
    ".study": "Study run_study",
    ".summary": "class_of",
    "..formats.bif": "read_graph write_bif",
    "..formats.samples": "read_samples",
}
__all__, __getattr__ = exports(__name__, _HOMES)
