"""Mutate files and links, and check that only InputError comes out, promptly.

Run: python -m benchmarks.fuzz [SECONDS]
"""

import base64
import random
import resource
import signal
import sys
import time
import traceback
import warnings
import zlib
from collections import Counter
from contextlib import suppress

from benchmarks.tools import ROOT, SHARED
from grncore import InputError, example, read_network, read_notebook, write_network
from grncore.bayesnet.columns import samples_of
from grncore.bayesnet.examples import EXAMPLES
from grncore.formats import EXPORTS, saved
from grncore.formats.bif import read_graph, write_bif
from grncore.formats.samples import read_samples
from grncore.notebook.evidence import evidence_of
from tests.saving import STYLES

P53 = example("p53-four-unknowns").problem
SERIES = [["time (h)", "condition", "ATM", "p53"], *([str(t), "Wip1 KO", f"{t % 2 + 0.25}", "1"] for t in range(4))]
SAMPLES = [["id", "A", "B", "INT"], *([str(n), f"{n * 7 % 11}.5", "xyz"[n % 3], "A" * (n > 9)] for n in range(14))]
PIECES = [
    *b',;\t\n\r"()!&|?<>{}[]#-+.\\ 01',
    b"1e999",
    b"nan",
    b"-1",
    b"null",
    b"9" * 30,
    b"\xff\xfe",
    b"\0",
    "−κ".encode(),
    b"((((" * 300,
    b"and1",
    b'""',
    b"[]",
]


def read_link(data):
    return saved.from_link(base64.urlsafe_b64encode(zlib.compress(data)).decode())


def seeds():
    project = (ROOT / "tests/data/project-v1.json").read_bytes()
    networks = [write_network(P53, kind).text.encode() for kind in EXPORTS] + [project]
    networks += [path.read_bytes() for path in SHARED.glob("data/boolean/[bsem]*/*") if path.stat().st_size < 20_000]
    networks += [STYLES["xlsx"]([["to\\from", "A"], ["A", "1"]])]
    return [
        (lambda data: read_network(data, rows=random.choice((None, "target"))), networks),
        (read_link, [project]),
        (lambda data: saved.from_link(data.decode("latin-1")), [(ROOT / "tests/data/link-v1.txt").read_bytes()]),
        (
            lambda data: evidence_of(P53, read_notebook(data, P53.genes)).steps(),
            [style(rows) for style in STYLES.values() for rows in (SERIES, list(zip(*SERIES, strict=True)))],
        ),
        (lambda data: samples_of(read_samples(data)), [style(SAMPLES) for style in STYLES.values()]),
        (read_graph, [write_bif(EXAMPLES["wet-grass"][1]).encode(), b"from,to\nA,B\nB,C\n"]),
    ]


def mutated(data):
    data = bytearray(data)
    for _ in range(random.choice((1, 1, 2, 4, 12))):
        at, other, span = (
            random.randint(0, len(data)),
            random.randint(0, len(data)),
            random.choice((0, 1, 1, 3, 30, 3000)),
        )
        piece = random.choice([b"", data[other : other + span], random.choice(PIECES), random.choice(PIECES)])
        data[at : at + random.choice((0, 1, span))] = bytes([piece]) if isinstance(piece, int) else piece
    return bytes(data)


def hang(*_):
    raise KeyboardInterrupt("over 5 s")  # Not an Exception, which a reader might turn into InputError.


def main(seconds):
    readers, failures, count, slowest = seeds(), Counter(), 0, 0.0
    warnings.simplefilter("error", RuntimeWarning)
    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    signal.signal(signal.SIGALRM, hang)
    end = time.monotonic() + seconds
    while (began := time.monotonic()) < end:
        read, files = random.choice(readers[:1] * 3 + readers)
        data, count = mutated(random.choice(files)), count + 1
        signal.alarm(5)
        try:
            with suppress(InputError):
                read(data)
            signal.alarm(0)
        except (Exception, KeyboardInterrupt) as error:
            signal.alarm(0)
            frames = traceback.extract_tb(error.__traceback__)
            place = next((frame for frame in reversed(frames) if "grncore" in frame.filename), frames[0])
            failures[key := (place.name, place.lineno, type(error).__name__)] += 1
            if failures[key] == 1:
                print(key, error, data[:200], flush=True)
        slowest = max(slowest, time.monotonic() - began)
    print(f"{count:,} inputs in {seconds} s under a 1 GB cap: {failures.total()} failures, slowest {slowest:.2f} s")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 600))
