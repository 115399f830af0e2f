"""How hot loops are compiled, and the random numbers that they use."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numba.core import event
from numba.extending import is_jitted
from numpy.typing import NDArray
from platformdirs import user_cache_dir

Bits = NDArray[np.uint8]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
# In a kernel, `int` leaves a byte unsigned, and a plain 0 has a type of its own, for which callees compile again.
signed = cast(Callable[[Any], int], np.int64)


class _Compilations(event.Listener):
    open = 0

    def on_start(self, _: event.Event) -> None:
        self.open += 1

    def on_end(self, _: event.Event) -> None:
        self.open -= 1


_compilations = _Compilations()
event.register("numba:compile", _compilations)


def is_compiling() -> bool:
    """Whether a kernel is being compiled now, which happens once on each computer."""
    return _compilations.open > 0


@cache
def _fingerprint(module_name: str) -> str:
    """Hash a module and those it takes kernels or structures from: numba's cache watches one file only."""
    module = sys.modules[module_name]
    borrowed = {
        value.__module__
        for value in vars(module).values()
        if is_jitted(value) or (inspect.isclass(value) and hasattr(value, "_fields"))
    }
    sources = [inspect.getsource(module), *map(_fingerprint, sorted(borrowed - {module_name}))]
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:16]


def _compiler[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]:
    def compiled(function: Function) -> Function:
        config: Any = numba.config
        chosen = config.CACHE_DIR
        config.CACHE_DIR = str(Path(chosen or user_cache_dir("grncore"), _fingerprint(function.__module__)))
        try:
            return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
        finally:
            config.CACHE_DIR = chosen

    return compiled


# Counting references to every array of a structure costs more than these loops do, so only
# `allocating` kernels count them; the others work in arrays that they are handed.
allocating = _compiler()
kernel = _compiler(_nrt=False)
inlined = _compiler(_nrt=False, forceinline=True)
vectorised = _compiler(_nrt=False, forceinline=True, fastmath={"reassoc", "contract", "nsz"})


def random_stream(*seed: int) -> Ints:
    """The state that `uniform` advances. It is a plain array, so that training can be resumed."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64).view(np.int64)


@inlined
def scramble(value: int) -> int:
    """SplitMix64's mixing function, for hashes and random numbers."""
    mixed = np.uint64(value)
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return signed(mixed ^ (mixed >> np.uint64(31)))


@inlined
def uniform(stream: Ints) -> float:
    stream[0] -= 0x61C8864680B583EB
    return (scramble(stream[0]) & (2**53 - 1)) * 2.0**-53


@inlined
def pick(weights: Floats, position: float) -> int:
    """The index at which the running sum of `weights` passes `position`."""
    chosen = 0
    for index in range(len(weights)):
        if weights[index] > 0:
            chosen = index
            position -= weights[index]
            if position < 0:
                break
    return chosen
