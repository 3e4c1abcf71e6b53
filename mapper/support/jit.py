"""How inner loops are compiled. They allocate nothing, so they run without reference counts or the GIL."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Table = Any  # a NumPy array, mostly of records, whose fields compiled code reads as attributes

_OPTIONS: dict[str, Any] = {"nogil": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INTERNAL: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True}


def entry(function: Function) -> Function:
    """For a function that Python calls."""
    return cast(Function, numba.njit(**_OPTIONS)(function))


def compiled(function: Function) -> Function:
    return cast(Function, numba.njit(**_INTERNAL)(function))


def inlined(function: Function) -> Function:
    return cast(Function, numba.njit(**_INTERNAL, forceinline=True)(function))


@inlined
def uniform(run: Table) -> float:
    """From 0 up to 1, by a 64-bit linear congruence. Each run has its own, so threads do not disturb each other."""
    run.random = run.random * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    number: float = (np.int64(run.random >> np.uint64(32)) + 0.5) / 2.0**32
    return number


@inlined
def below(run: Table, limit: int) -> int:
    return int(uniform(run) * limit)
