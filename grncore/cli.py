"""The command line: parsing only. The work, and its imports, wait in `grncore.commands`."""

import argparse
import io
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from grncore import __version__
from grncore.errors import InputError
from grncore.settings import BASES, BELIEFS, POLICY_NAMES, TRUTHS

_EDGE = ("REGULATOR", "TARGET")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}\n")


def _command(group: Any, name: str, handler: str, summary: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = group.add_parser(name, help=summary, description=summary)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(handler=handler)
    return parser


def _add_problem(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("network", metavar="NETWORK", help="a file, or an example such as p53-four-unknowns")
    add = parser.add_argument_group("the problem").add_argument
    add("--unknown", nargs=2, action="append", default=[], metavar=_EDGE, help="mark an edge unknown (repeatable)")
    add("--unknown-bias", action="append", default=[], metavar="GENE", help="mark a bias unknown (repeatable)")
    add("--noise", type=float, metavar="P", help="the chance that a gene goes wrong in one step")
    add("--start", metavar="0100", help="the start state, a digit for each gene")
    add("--rows", choices=("target", "regulator"), help="what a row of the matrix is")
    add("--signs-only", action="store_true", help="keep only the signs of weighted edges")
    add("--tie-keeps", action="store_true", help="a tie keeps a threshold gene's value")
    add("--bias", nargs=2, action="append", default=[], metavar=("GENE", "BIAS"), help="set a bias (repeatable)")
    add("--actions", metavar="KINDS", help="any of flip,knockout,overexpress,wait")
    add("--focus", nargs=2, action="append", default=[], metavar=_EDGE, help="an edge that matters (repeatable)")
    add("--cost", nargs=2, action="append", default=[], metavar=("GENE", "COST"), help="default 1 (repeatable)")


def _add_boolean(commands: Any) -> None:
    _add_problem(_command(commands, "inspect", "boolean.inspect", "describe a network and what can be settled"))

    compare = _command(commands, "compare", "boolean.compare", "train and compare perturbation policies")
    _add_problem(compare)
    compare.add_argument("--policies", metavar="NAMES", help=f"any of {','.join(POLICY_NAMES)}")
    for name, letter in (("steps", "K"), ("trials", "N"), ("episodes", "E"), ("seed", "S")):
        compare.add_argument(f"--{name}", type=int, metavar=letter)
    for name, choices in (("basis", BASES), ("belief", BELIEFS), ("truth", TRUTHS)):
        compare.add_argument(f"--{name}", choices=choices)

    infer = _command(commands, "infer", "notebook.infer", "posteriors and the next experiment from time series")
    _add_problem(infer)
    infer.add_argument("data", metavar="DATA", help="a table of time series")
    infer.add_argument("--readout-noise", type=float, metavar="Q", help="estimated, like --noise, unless given")
    infer.add_argument("--step", metavar="DURATION", help="how long one step is, such as 1 or 30min")
    infer.add_argument("--high", choices=("on", "off"), help="what a high value means; off for qPCR Ct")
    infer.add_argument("--seed", type=int, default=0, metavar="S")


def _add_bayes(commands: Any) -> None:
    bayes = commands.add_parser("bayes", help="Bayesian networks: class, learn, study").add_subparsers(required=True)
    members = _command(bayes, "class", "bayes.describe_class", "a graph's equivalence class, and what splits it")
    members.add_argument("graph", metavar="GRAPH", help="a BIF file, a from,to list, or an example such as cancer")
    members.add_argument("--manipulated", action="append", default=[], metavar="VARIABLE", help="repeatable")

    learn = _command(bayes, "learn", "bayes.learn", "edge probabilities and the next manipulation from samples")
    learn.add_argument("data", metavar="DATA", help="a table with a row for each sample")
    learn.add_argument("--manipulated-column", metavar="NAME", help="the column that names what was manipulated")
    learn.add_argument("--kind", choices=("discrete", "continuous"), help="told from the values unless given")
    for name, pair, summary in (
        ("target", ("CONDITION", "VARIABLE"), "what a condition manipulates"),
        ("require", ("FROM", "TO"), "an edge that must be there"),
        ("forbid", ("FROM", "TO"), "an edge that must not"),
    ):
        learn.add_argument(f"--{name}", nargs=2, action="append", default=[], metavar=pair, help=summary)
    learn.add_argument("--seed", type=int, default=0, metavar="S")

    study = _command(bayes, "study", "bayes.study", "compare ways of choosing manipulations")
    study.add_argument("study", metavar="STUDY", help="cancer, discrete-10, gaussian-60, or a network file")
    for name in ("runs", "observations", "rows", "experiments", "seed"):
        study.add_argument(f"--{name}", type=int, metavar="N")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="grncore", description="Gene Network Lab. With no command, open the dashboard.")
    parser.add_argument("--version", action="version", version=__version__)
    parser.add_argument("--host", metavar="H", help="the address to listen on; this computer only by default")
    parser.add_argument("--port", type=int, metavar="N")
    parser.add_argument("--no-browser", action="store_true", help="do not open a browser")
    parser.add_argument("--class", dest="room", action="store_true", help="serve the local network, with no login")
    commands = parser.add_subparsers(title="commands")
    _add_boolean(commands)
    _add_bayes(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if "handler" not in options:
        from grncore.launch import launch

        return launch(
            options.host or ("0.0.0.0" if options.room else "127.0.0.1"), options.port, not options.no_browser
        )
    module, name = options.handler.split(".")
    try:
        facts, lines = getattr(import_module(f"grncore.commands.{module}"), name)(options)
    except InputError as error:
        print(f"grncore: {error}", file=sys.stderr)
        return 2
    text = json.dumps(facts, allow_nan=False) if options.json else "\n".join(lines)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    with suppress(BrokenPipeError):  # As under `| head`.
        print(text, flush=True)
    return 0
