"""This module fingerprints code, as cached results and kernels hold only for the code that made them."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import xxhash

# numba has its own code for what these offer, so their Python source is no part of a kernel.
_BUILT_INTO_NUMBA = {"numba", "numpy", *sys.stdlib_module_names}


@functools.cache
def source_stamp() -> str:
    """Return a fingerprint of all of slang's source."""
    return files_stamp(Path(__file__).parents[1].rglob("*.py"))


def files_stamp(paths: Iterable[Path]) -> str:
    """Return a fingerprint of what some files hold."""
    return xxhash.xxh3_128_hexdigest(b"".join(path.read_bytes() for path in sorted(paths, key=str)))


def function_stamp(function: Any) -> str:
    """Return a fingerprint of a kernel, the functions that it calls and the constants that they read.

    It follows the names in their code, so it does not matter which file or package holds each of them.
    """
    return xxhash.xxh3_128_hexdigest("\0".join(_described(function, set())).encode())


def _described(value: Any, seen: set[Any]) -> Iterator[str]:
    """Yield pieces of text that are the same in every process, and change when the value does."""
    parts: Any = ()
    if hasattr(value, "py_func"):
        parts = value.py_func, getattr(value, "targetoptions", None)
    elif isinstance(value, FunctionType) and value not in seen and not _is_built_in(value.__module__):
        seen.add(value)
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        read = _read_from(value.__globals__, _names(value.__code__), set())
        parts = value.__code__, value.__defaults__, cells, list(read)
    elif isinstance(value, CodeType):
        parts = value.co_code, value.co_names, value.co_varnames, value.co_consts
    elif isinstance(value, tuple | list):
        yield f"{len(value)} of {getattr(value, '_fields', '')}"
        parts = value
    elif isinstance(value, set | frozenset):
        parts = sorted(value, key=repr)
    elif isinstance(value, dict):
        parts = sorted(value.items(), key=lambda item: repr(item[0]))
    elif callable(value):
        yield getattr(value, "__name__", type(value).__name__)
        parts = getattr(value, "_fields", ()), dict(getattr(value, "__members__", {}))
    elif hasattr(value, "dtype") and hasattr(
        value, "tobytes"
    ):  # An array's repr leaves out its middle and its last digits.
        parts = str(value.dtype), value.shape, value.tobytes()
    else:
        yield repr(value)
    for part in parts:
        yield from _described(part, seen)


def _names(code: CodeType) -> list[str]:
    inner = (name for each in code.co_consts if isinstance(each, CodeType) for name in _names(each))
    return [*code.co_names, *inner]


def _read_from(namespace: dict[str, Any], names: list[str], opened: set[ModuleType]) -> Iterator[Any]:
    """Yield the values of these names. They are looked up inside modules too, as for `module.LIMIT`."""
    for value in (namespace[name] for name in names if name in namespace):
        if not isinstance(value, ModuleType):
            yield value
        elif value not in opened and not _is_built_in(value.__name__):
            opened.add(value)
            yield from _read_from(vars(value), names, opened)


def _is_built_in(module: str) -> bool:
    return module.partition(".")[0] in _BUILT_INTO_NUMBA


def installed_versions() -> list[str]:
    """List the installed packages by their metadata folders, which costs far less than importing them."""
    folders = [folder for folder in sys.path if os.path.isdir(folder) and os.access(folder, os.R_OK)]
    return sorted({name for folder in folders for name in os.listdir(folder) if name.endswith("-info")})
