"""The decorator for compiled code. Importing this imports numba, so only kernel modules do."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from slang.notes import announce
from slang.parallel import importing
from slang.stamp import source_stamp

with importing:
    import numba
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compiles on first use, keeps the machine code on disk, and runs without the GIL."""
    if function is None:
        return lambda function: kernel(function, **options)
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        compiled._cache = _Kept(function)
    except RuntimeError:  # There is no folder to write to, so each process compiles.
        compiled._cache.load_overload = lambda signature, context: _before_compiling(context)
    return compiled


def _before_compiling(context: Any) -> None:
    announce("Compiling slang's kernels. This happens once and takes a few seconds.")
    with importing:
        context.refresh()


class _Kept(FunctionCache):
    """numba's own cache, with three changes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        """numba watches only a kernel's own file, and would keep stale code of those that it calls."""
        super().__init__(function)
        package = Path(__file__).parent / function.__module__.split(".")[1]
        self._cache_file._source_stamp = source_stamp(package)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first load its whole compiler, which takes longer than most small studies."""
        rtsys.initialize(context)
        with suppress(Exception):  # A damaged file is a miss.
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        return _before_compiling(context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """A full disk costs the next run a compilation, and this one nothing."""
        with suppress(OSError):
            super().save_overload(signature, compiled)
