"""This module has the decorator for compiled code. It imports numba, so only kernel modules import it.

Every use of numba's internals is in this file. `pyproject.toml` bounds numba's version for their sake, and
`tests/engine/test_kernels.py` tries them.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from slang.core.notes import announce
from slang.core.parallel import importing
from slang.core.stamp import function_stamp

with importing:
    import numba
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys
    from numba.cpython.unsafe import numbers

# Inside a kernel each is one machine instruction that gives an integer.
leading_zeros: Any = numbers.leading_zeros
trailing_zeros: Any = numbers.trailing_zeros


def kernel(
    function: Callable[..., Any] | None = None,
    *,
    allocates: bool = True,
    from_python: bool = True,
    **options: Any,
) -> Any:
    """Compile a function on first use, keep the machine code on disk, and run it without the GIL.

    A kernel that makes no array may say `allocates=False`. It then counts no references, so handing an array
    to another kernel costs nothing. One that only kernels call compiles sooner with `from_python=False`.
    Other options go to `numba.njit`.
    """
    if function is None:
        return lambda function: kernel(function, allocates=allocates, from_python=from_python, **options)
    options |= {"_nrt": allocates, "no_cpython_wrapper": not from_python, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    try:
        compiled._cache = _KernelCache(compiled)
    except RuntimeError:  # There is no folder to write to, so each process compiles.
        compiled._cache.load_overload = lambda signature, context: _before_compiling(context)
    return compiled


def _before_compiling(context: Any) -> None:
    announce("Compiling slang's kernels. This happens once and takes a few seconds.")
    with importing:
        context.refresh()


class _KernelCache(FunctionCache):
    """This is numba's cache of one kernel, changed to notice more edits, load sooner and survive damage."""

    def __init__(self, compiled: Any) -> None:
        super().__init__(compiled.py_func)
        self.compiled = compiled

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Extend the key to the code and constants compiled in; numba watches only the kernel's file."""
        return super()._index_key(signature, codegen), function_stamp(self.compiled), _fields(signature)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load a cached kernel without numba's whole compiler, which takes longer than a small study."""
        rtsys.initialize(context)
        try:
            if (loaded := self._load_overload(signature, context)) is not None:
                return loaded
        except Exception:  # A damaged file can raise anything, and numba would read it again to save.
            self._empty_index()
        return _before_compiling(context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Save a kernel if possible. On a full disk this run goes on, and the next compiles again."""
        try:
            super().save_overload(signature, compiled)
        except Exception:  # The index is written first, so it may now name a file of older code.
            self._empty_index()

    def _empty_index(self) -> None:
        with suppress(OSError):
            self.flush()


def _fields(types: Any) -> tuple[Any, ...]:
    """Return the field names of the named tuples among numba types, whose order numba's key omits."""
    tuples = (each for each in types if isinstance(each, numba.types.BaseTuple))
    return tuple((getattr(each, "fields", ()), _fields(each)) for each in tuples)
