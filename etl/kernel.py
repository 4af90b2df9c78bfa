"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

# A row of a structured array. Inside a kernel its fields are attributes.
Record = Any

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "_nrt": False, "error_model": "numpy", "forceinline": True}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compiles once per installation, and releases the GIL so that threads use every core.

    Reference counting is off, because threads would fight over the counts of shared arrays. So a kernel
    cannot allocate: its caller passes the output arrays. Numba's cache only watches a kernel's own file;
    after editing one that other files call, delete the `__pycache__` folders.
    """
    return cast(_Function, numba.njit(**_OPTIONS)(function))
