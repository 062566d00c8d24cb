"""Compiles the hot loops, which run with the GIL released and check no bounds."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numpy.typing import NDArray

Array = NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """A kernel may call only those of its own file: no other change renews Numba's cache."""
    jit = partial(numba.njit, nogil=True, error_model="numpy", forceinline=True)
    try:
        return cast(Function, jit(cache=True)(function))
    except RuntimeError:  # nowhere to keep a cache, so each process compiles its own
        return cast(Function, jit()(function))
