"""The decorator for compiled code. Importing this imports numba, so only kernel modules do."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core import event

from slang.notes import announce


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compiles on first use, keeps the machine code on disk, and runs without the GIL.

    numba renews its cache only when the kernel's own file changes: after editing a kernel that another
    file calls, touch that file too.
    """
    if function is None:
        return lambda function: kernel(function, **options)
    compiled = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # With no folder to write to, each process compiles.
        compiled.enable_caching()
    return compiled


class _Announcer(event.Listener):
    def on_start(self, started: event.Event) -> None:
        announce("Compiling slang's kernels. This happens once and takes a few seconds.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
