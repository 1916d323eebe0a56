"""The compiler options of every numba kernel."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable)


def kernel(function: _Function) -> _Function:
    """Compile on first use, cache on disk, and release the interpreter lock."""
    return cast("_Function", numba.njit(cache=True, nogil=True, error_model="numpy")(function))
