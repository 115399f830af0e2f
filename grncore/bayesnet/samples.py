"""Snapshots: a row for each sample, some taken while a variable was manipulated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from grncore.errors import find_name
from grncore.jit import Floats


@dataclass(frozen=True)
class Samples:
    variables: tuple[str, ...]
    states: tuple[tuple[str, ...], ...]  # Per variable; empty where the values are continuous.
    values: Floats  # (rows, variables). A discrete value is the number of its state.
    manipulated: NDArray[np.bool_]  # (rows, variables)
    notices: tuple[str, ...] = ()

    @property
    def discrete(self) -> bool:
        return any(self.states)

    @property
    def touched(self) -> NDArray[np.bool_]:
        """Per variable: whether any row manipulates it."""
        return self.manipulated.sum(axis=0) > 0

    @property
    def manipulated_bits(self) -> int:
        return sum(1 << at for at in np.flatnonzero(self.touched).tolist())

    def reordered(self, names: Sequence[str]) -> Samples:
        if tuple(names) == self.variables:
            return self
        order = [self.variables.index(find_name(name, self.variables, "column")) for name in names]
        states = tuple(self.states[at] for at in order)
        return Samples(tuple(names), states, self.values[:, order], self.manipulated[:, order], self.notices)

    def joined(self, more: Samples) -> Samples:
        return replace(
            self,
            values=np.vstack([self.values, more.values]),
            manipulated=np.vstack([self.manipulated, more.manipulated]),
        )

    def rows(self) -> list[list[str]]:
        """As text, with a header and a last column that names what was manipulated."""
        body = [
            [states[int(value)] if states else f"{value:.6g}" for value, states in zip(row, self.states, strict=True)]
            + [" + ".join(self.variables[at] for at in np.flatnonzero(forced))]
            for row, forced in zip(self.values, self.manipulated, strict=True)
        ]
        return [[*self.variables, "manipulated"], *body]
