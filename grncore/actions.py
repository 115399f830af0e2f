"""Perturbations: what one is, how people write it, and the arrays that kernels read."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grncore.errors import InputError, check_range, find_name, folded, quoted
from grncore.jit import Bits, Floats, Ints
from grncore.words import listed

KINDS = ("flip", "knockout", "overexpress", "wait")
FLIP, OFF, ON = 1, 2, 3

NOTHING = {"", "none", "control", "ctrl", "wt", "wild type", "wild-type", "wildtype", "wait", "untreated", "-", "na"}
_SPELLINGS = (
    ("flip", r"flip\s+(.+)|(.+?)[\s_]+flip"),
    ("off", r"(.+?)(?:[\s_-]+(?:ko|off|knock-?out)|\s*=\s*0)|(?:knock[\s-]?out|ko)\s+(.+)"),
    ("on", r"(.+?)(?:[\s_-]+(?:oe|on|over-?expression)|\s*=\s*1)|(?:over-?express|oe)\s+(.+)"),
)


@dataclass(frozen=True)
class Action:
    """Genes to flip, set off and set on for one step, after the network's own update and its noise."""

    flip: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    on: tuple[str, ...] = ()
    cost: float = 1.0
    name: str = ""

    def __post_init__(self) -> None:
        check_range(f"The cost of {quoted(self)}", self.cost, 0.001, 1_000_000)
        if len(set(self.genes)) < len(self.genes):
            raise InputError(f"{quoted(self.recipe)} perturbs one gene twice.")

    @property
    def genes(self) -> tuple[str, ...]:
        return self.flip + self.off + self.on

    @property
    def recipe(self) -> str:
        """The text that `parse_action` reads back."""
        parts = (("flip", self.flip), ("knock out", self.off), ("over-express", self.on))
        return " + ".join(f"{verb} {gene}" for verb, genes in parts for gene in genes) or "wait"

    @property
    def badges(self) -> dict[str, str]:
        """What happens to each gene, in a word."""
        return dict.fromkeys(self.flip, "flipped") | dict.fromkeys(self.off, "KO") | dict.fromkeys(self.on, "OE")

    def __str__(self) -> str:
        return self.name or self.recipe


def parse_action(text: str, genes: Sequence[str]) -> Action:
    """Read `flip ATM`, `ATM KO`, `ATM=1` and the like, joined by `+`, or `none`."""
    found: dict[str, list[str]] = {"flip": [], "off": [], "on": []}
    if text.strip().casefold() in NOTHING:
        return Action()
    pieces = text[:2000].split("+")
    start, failure = 0, None
    for end in range(1, len(pieces) + 1):  # A name such as Ca2+ holds the separator, so pieces are joined until read.
        try:
            effect, gene = _parse_part("+".join(pieces[start:end]).strip(), genes)
        except InputError as error:
            failure = failure or error
            if end - start > 4:
                break
        else:
            found[effect].append(gene)
            start, failure = end, None
    if failure:
        raise failure
    return Action(tuple(found["flip"]), tuple(found["off"]), tuple(found["on"]))


def find_action(text: str, genes: Sequence[str], combinations: Sequence[Action]) -> Action:
    """Read a combination's name or a recipe. Text that can be read as different perturbations is refused."""
    alike = [action for action in combinations if action.name and folded(action.name) == folded(text)]
    meanings = [action for action in alike if action.name == text] or alike
    if not meanings:
        return parse_action(text, genes)
    with suppress(InputError):
        meanings.append(parse_action(text, genes))
    if any(action.badges != meanings[0].badges for action in meanings):
        choices = [
            f"the combination {quoted(action)}" if action.name else action.recipe if action.genes else "no perturbation"
            for action in meanings
        ]
        raise InputError(
            f"{quoted(text)} could mean {listed(choices, last='or')}. "
            "Give the combination a name of its own, and write that name in the rows that mean it."
        )
    return meanings[0]


def renamed_action(text: str, genes: Sequence[str], names: Mapping[str, str]) -> str:
    """The same perturbation after genes are renamed. Text that names none of them is left as typed."""
    try:
        action = parse_action(text, genes)
    except InputError:
        return text
    flip, off, on = (tuple(names.get(gene, gene) for gene in part) for part in (action.flip, action.off, action.on))
    return Action(flip, off, on).recipe if names.keys() & set(action.genes) else text


def _parse_part(text: str, genes: Sequence[str]) -> tuple[str, str]:
    for effect, pattern in _SPELLINGS:
        if match := re.fullmatch(pattern, text, re.IGNORECASE):
            return effect, find_name(match[1] or match[2], genes)
    raise InputError(f"{quoted(text)} is not a perturbation. Write “flip GENE”, “GENE KO”, “GENE OE” or “none”.")


class Moves(NamedTuple):
    """Actions as arrays. The last row of `effects` does nothing, whether or not waiting is on offer."""

    effects: Bits  # (actions + 1, genes): 0, FLIP, OFF or ON
    start: Ints  # action a perturbs genes[start[a]:start[a + 1]]
    genes: Ints
    cost: Floats  # (actions,)


def moves_of(actions: Sequence[Action], genes: Sequence[str]) -> Moves:
    index = {gene: position for position, gene in enumerate(genes)}
    effects = np.zeros((len(actions) + 1, len(genes)), np.uint8)
    for row, action in zip(effects, actions, strict=False):
        for effect, names in ((FLIP, action.flip), (OFF, action.off), (ON, action.on)):
            row[[index[name] for name in names]] = effect
    rows, columns = np.nonzero(effects)
    start = np.searchsorted(rows, np.arange(len(actions) + 1))
    return Moves(effects, start, columns.copy(), np.array([action.cost for action in actions], float))
