"""What the benchmarks share."""

import importlib.util
import time
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parent.parent
SHARED = ROOT.parent / "shared"  # Published data and the plain NumPy reference, where they are at hand.


def run_sections(sections, wanted):
    for section in sections:
        if not wanted or section.__name__ in wanted:
            print(f"== {section.__name__}", flush=True)
            try:
                section()
            except Exception:
                if SHARED.is_dir():
                    raise
                print("skipped: it needs the published data")


def reference():
    spec = importlib.util.spec_from_file_location("reference", SHARED / "reference.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def timed(function, *arguments, **options):
    began = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - began, result


def auroc(scores, positive):
    gaps = np.subtract.outer(scores[positive], scores[~positive])
    return float((gaps > 0).mean() + (gaps == 0).mean() / 2)
