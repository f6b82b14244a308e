"""This module calls LightGBM through its C interface.

Its Python package imports scikit-learn and pandas, which takes ten times as long as a usual fit.
"""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from ctypes import byref, c_int, c_int64, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.table import Array

_FLOAT32, _FLOAT64 = 0, 1


@functools.cache
def _library() -> ctypes.CDLL:
    package = find_spec("lightgbm")
    folders = [*Path(package.origin).parent.glob("*/")] if package and package.origin else []
    # pip keeps the library in the package, and conda among those of the environment.
    folders += [Path(sys.base_prefix, folder) for folder in ("lib", "Library/bin")]
    paths = [folder / f"lib_lightgbm.{ending}" for folder in folders for ending in ("so", "dylib", "dll")]
    if not (path := next(filter(Path.is_file, paths), None)):
        raise SlangError("`boost` needs LightGBM's library.", "Install it with `pip install lightgbm`.")
    try:
        library = ctypes.CDLL(str(path))
    except OSError as error:
        hint = "It needs OpenMP: `brew install libomp`, or `apt install libgomp1`."
        raise SlangError(f"LightGBM's library did not load: {error}", hint) from error
    library.LGBM_GetLastError.restype = ctypes.c_char_p
    return library


def _call(name: str, *arguments: Any) -> None:
    if getattr(_library(), f"LGBM_{name}")(*arguments):
        raise SlangError(f"LightGBM failed: {_library().LGBM_GetLastError().decode().strip()}")


class Booster:
    """A `Booster` is a LightGBM model that is being trained."""

    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle

    def grow(self) -> None:
        """Adds a tree for each score, or none if no split is possible."""
        _call("BoosterUpdateOneIter", self._handle, byref(c_int()))

    def tree_count(self) -> int:
        count = c_int()
        _call("BoosterNumberOfTotalModel", self._handle, byref(count))
        return count.value

    def trees(self) -> list[dict[str, str]]:
        """Return each tree's fields, as LightGBM's text format gives them."""
        needed, size = c_int64(2**20), 0
        while needed.value > size:
            size = needed.value
            text = ctypes.create_string_buffer(size)
            _call("BoosterSaveModelToString", self._handle, 0, -1, 0, c_int64(size), byref(needed), text)
        blocks = text.value.decode().partition("end of trees")[0].split("\nTree=")[1:]
        return [dict(line.split("=") for line in block.splitlines() if "=" in line) for block in blocks]


@contextmanager
def _dataset(values: Array, settings: bytes, binned_as: c_void_p | None = None) -> Iterator[c_void_p]:
    values, handle = np.asfortranarray(values, float), c_void_p()
    matrix = (c_void_p(values.ctypes.data), _FLOAT64, *values.shape, False)
    _call("DatasetCreateFromMat", *matrix, settings, binned_as, byref(handle))
    try:
        yield handle
    finally:
        _call("DatasetFree", handle)


@contextmanager
def booster(values: Array, y: Array, settings: Mapping[str, Any], sample: Array | None) -> Iterator[Booster]:
    """Open a booster on these rows. LightGBM finds its bins from the rows of `sample`, if that is given."""
    y, handle = np.ascontiguousarray(y, np.float32), c_void_p()
    text = " ".join(f"{name}={value}" for name, value in settings.items()).encode()
    with ExitStack() as cleanup:
        bins = None if sample is None else cleanup.enter_context(_dataset(sample, text))
        rows = cleanup.enter_context(_dataset(values, text, bins))
        _call("DatasetSetField", rows, b"label", c_void_p(y.ctypes.data), len(y), _FLOAT32)
        _call("BoosterCreate", rows, text, byref(handle))
        cleanup.callback(_call, "BoosterFree", handle)
        yield Booster(handle)
