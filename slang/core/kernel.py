"""This module has the decorator for compiled code. It imports numba only when a kernel has to be compiled.

Every use of numba's internals is here or in `machine_code.py`. `pyproject.toml` bounds numba's version for
their sake, and `tests/engine/test_kernels.py` tries them.
"""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from slang.core import machine_code
from slang.core.errors import RunAborted
from slang.core.notes import announce
from slang.core.parallel import importing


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
    return Kernel(function, {"nogil": True, "error_model": "numpy"} | options)


class Kernel:
    """This is a function with a piece of machine code for each signature that it has been called with.

    numba reads `py_func`, `targetoptions` and `_numba_type_` when one kernel calls another.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.py_func, self.targetoptions = function, options
        self._entries: dict[Any, Callable[..., Any]] = {}
        functools.update_wrapper(self, function)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        count = self.py_func.__code__.co_argcount
        if named or len(arguments) < count:
            bound = inspect.signature(self.py_func).bind(*arguments, **named)
            bound.apply_defaults()
            arguments, named = bound.args, bound.kwargs
        signature = _type_of(arguments)
        if named or signature is None or len(arguments) != count:
            return self._dispatcher(*arguments, **named)
        if signature not in self._entries:
            file = machine_code.File(self, signature)
            self._entries[signature] = file.load() or self._compile(arguments, file)
        return self._entries[signature](*arguments)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """Send a kernel to a worker by name, or whole if it is from a script, a notebook or a function."""
        module, name = self.py_func.__module__, self.py_func.__qualname__
        if module != "__main__" and getattr(sys.modules.get(module), name, None) is self:
            return name
        return Kernel, (self.py_func, self.targetoptions)

    def _compile(self, arguments: tuple[Any, ...], file: machine_code.File) -> Any:
        dispatcher = self._dispatcher
        announce("Compiling slang's kernels. This happens once and takes a few seconds.")
        types = tuple(map(dispatcher.typeof_pyval, arguments))
        entry = dispatcher.compile(types)
        file.save(dispatcher.overloads[types])
        return entry

    @functools.cached_property
    def _dispatcher(self) -> Any:
        # Two threads can both get here, and with a dispatcher each they would compile the kernel twice.
        return vars(self).setdefault("_dispatcher", _numba().njit(**self.targetoptions)(self.py_func))

    @property
    def _numba_type_(self) -> Any:
        return self._dispatcher._numba_type_


def _type_of(value: Any) -> Any:
    """Describe a value as finely as numba's types do. Return None for one that only numba can describe."""
    kind = type(value)
    if kind is np.ndarray:
        flags = value.flags
        layout = "C" if flags.c_contiguous else "F" if flags.f_contiguous else "A"
        return (value.dtype, value.ndim, layout, flags.writeable) if flags.aligned else None
    if isinstance(value, tuple):
        parts = tuple(map(_type_of, value))
        return None if None in parts else (kind, getattr(kind, "_fields", ()), parts)
    if kind is int and not -(2**63) <= value < 2**63:
        return None
    return kind if isinstance(value, np.number | np.bool_) else _SCALARS.get(kind)


_SCALARS = {int: np.int64, float: np.float64, bool: np.bool_, type(None): "none"}


@functools.cache
def _numba() -> Any:
    with importing:
        import numba
        import numba.cpython.unsafe.numbers

        # Kernels rely on machine integers, so they cannot run as plain Python.
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise RunAborted(
                "slang needs compiled code here, but `NUMBA_DISABLE_JIT` has turned numba's compiler off.",
                "Unset that environment variable, and start again.",
            )
        numba.core.registry.cpu_target.target_context.refresh()
    return numba


class _Instruction:
    """This stands for one of numba's functions that is a single machine instruction on an integer."""

    def __init__(self, name: str) -> None:
        self.__name__ = name

    def __call__(self, value: Any) -> Any:
        raise TypeError(f"Only a kernel can call `{self.__name__}`.")

    @property
    def _numba_type_(self) -> Any:
        numba = _numba()
        function = getattr(numba.cpython.unsafe.numbers, self.__name__)
        return numba.core.registry.cpu_target.typing_context.resolve_value_type(function)


leading_zeros = _Instruction("leading_zeros")
trailing_zeros = _Instruction("trailing_zeros")
# Inside a kernel this gives a plain integer, which its annotation cannot say.
as_int: Any = np.int64
