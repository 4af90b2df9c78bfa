"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from etl.progress import log

# A row of a structured array. Inside a kernel its fields are attributes.
Record = Any

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_PART_OPTIONS: dict[str, Any] = {**_OPTIONS, "forceinline": True, "no_cpython_wrapper": True}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compiles once per installation, and releases the GIL so that threads use every core.

    Reference counting is off, because threads would fight over the counts of shared arrays. So a kernel
    cannot allocate: its caller passes the output arrays. Numba's cache only watches a kernel's own file;
    after editing one that other files call, delete the `__pycache__` folders.
    """
    return cast(_Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """A part of a kernel. It compiles much sooner because Python cannot call it, and must never try."""
    return cast(_Function, numba.njit(**_PART_OPTIONS)(function))


class _CompileNotice(event.Listener):
    """Explains the wait, once."""

    has_spoken = False

    def on_start(self, started: event.Event) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith("etl."):
            self.has_spoken = True
            log.info("Compiling for this machine. Only the first run after installing does this")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
