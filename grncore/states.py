"""States as text, as whole numbers and as hashes."""

import numpy as np
from numpy.typing import NDArray

from grncore.jit import Bits, inlined, scramble, signed


def state_text(state: Bits) -> str:
    return "".join(map(str, state.tolist()))


def states_of(codes: NDArray[np.integer], genes: int) -> Bits:
    """Gene `g` is bit `g` of a state's code."""
    return (codes[..., None] >> np.arange(genes) & 1).astype(np.uint8)


@inlined
def code_of(state: Bits) -> int:
    code = 0
    for gene in range(len(state)):
        code |= signed(state[gene]) << gene
    return code


@inlined
def state_key(state: Bits) -> int:
    """A hash in which gene `g` toggles `scramble(g + 1)`."""
    key = 0
    for gene in range(len(state)):
        key ^= scramble(gene + 1) * state[gene]
    return key
