"""This module calls LightGBM through its C interface.

Its Python package imports scikit-learn and pandas, which takes ten times as long as a usual fit.
"""

from __future__ import annotations

import ctypes
import functools
import re
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from ctypes import byref, c_int, c_int64, c_void_p
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from slang.core.errors import SlangError
from slang.core.parallel import checkpoint
from slang.data.table import Array
from slang.models.losses import Derivatives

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


@ctypes.CFUNCTYPE(None, ctypes.c_char_p)
def _ignore(message: bytes) -> None:
    pass


def _call(name: str, *arguments: Any) -> None:
    # LightGBM keeps its log's settings for each thread, and a booster may move between threads.
    _library().LGBM_RegisterLogCallback(_ignore)
    if getattr(_library(), f"LGBM_{name}")(*arguments):
        raise SlangError(f"LightGBM failed: {_library().LGBM_GetLastError().decode().strip()}")


def _text(settings: Mapping[str, Any]) -> bytes:
    return " ".join(f"{name}={value}" for name, value in settings.items()).encode()


def _created(cleanup: ExitStack, name: str, *arguments: Any) -> c_void_p:
    """Call a function that makes a dataset or a booster, which `cleanup` will free."""
    handle = c_void_p()
    _call(name, *arguments, byref(handle))
    cleanup.callback(_call, "BoosterFree" if name.startswith("Booster") else "DatasetFree", handle)
    return handle


class Dataset:
    """A `Dataset` holds binned rows. LightGBM finds the bins from the rows of `sample`, if that is given."""

    def __init__(
        self,
        cleanup: ExitStack,
        values: Array,
        fields: Mapping[str, Array],
        settings: Mapping[str, Any],
        sample: Array | None,
    ) -> None:
        self._cleanup, self._settings = cleanup, _text(settings)
        self.handle = self._binned(values, None if sample is None else self._binned(sample, None))
        for name, field in fields.items():
            field = np.ascontiguousarray(field, np.float32)
            _call(
                "DatasetSetField",
                self.handle,
                name.encode(),
                c_void_p(field.ctypes.data),
                len(field),
                _FLOAT32,
            )

    def _binned(self, values: Array, binned_as: c_void_p | None) -> c_void_p:
        values = np.asfortranarray(values, float)
        matrix = (c_void_p(values.ctypes.data), _FLOAT64, *values.shape, False)
        return _created(self._cleanup, "DatasetCreateFromMat", *matrix, self._settings, binned_as)

    def subset(self, chosen: Array) -> c_void_p:
        """Return the rows marked in `chosen`, with the same bins."""
        rows = np.flatnonzero(chosen).astype(np.int32)
        return _created(
            self._cleanup,
            "DatasetGetSubset",
            self.handle,
            c_void_p(rows.ctypes.data),
            len(rows),
            self._settings,
        )


class Booster:
    """A `Booster` is a LightGBM model in training, on all rows of a dataset but those marked `held_out`."""

    def __init__(
        self,
        cleanup: ExitStack,
        rows: Dataset,
        settings: Mapping[str, Any],
        held_out: Array | None = None,
        derivatives: Derivatives | None = None,
    ) -> None:
        self._derivatives = derivatives
        training = rows.handle if held_out is None else rows.subset(~held_out)
        watched = None if held_out is None else rows.subset(held_out)
        self._handle = _created(cleanup, "BoosterCreate", training, _text(settings))
        if watched:
            _call("BoosterAddValidData", self._handle, watched)

    def grow(self, rounds: int) -> int:
        """Boost for more rounds, and count those so far. One in which no split is possible does not count."""
        for _ in range(rounds):
            checkpoint()
            if self._derivatives:
                given = np.array(self._derivatives(self._predicted(0)), np.float32)
                pointers = (c_void_p(each.ctypes.data) for each in given)
                _call("BoosterUpdateOneIterCustom", self._handle, *pointers, byref(c_int()))
            else:
                _call("BoosterUpdateOneIter", self._handle, byref(c_int()))
        count = c_int()
        _call("BoosterGetCurrentIteration", self._handle, byref(count))
        return count.value

    def held_out(self) -> Array:
        """Return the predictions for the held-out rows, one score after another."""
        return self._predicted(1)

    def _predicted(self, dataset: int) -> Array:
        size = c_int64()
        _call("BoosterGetNumPredict", self._handle, dataset, byref(size))
        predicted = np.empty(size.value)
        _call("BoosterGetPredict", self._handle, dataset, byref(size), c_void_p(predicted.ctypes.data))
        return predicted

    def trees(self, rounds: int) -> TreeText:
        needed, size = c_int64(2**20 + 2**12 * rounds), 0
        while needed.value > size:
            size = needed.value
            text = ctypes.create_string_buffer(size)
            _call("BoosterSaveModelToString", self._handle, 0, rounds, 0, c_int64(size), byref(needed), text)
        return TreeText(text.value.decode().partition("end of trees")[0])


class TreeText:
    """`TreeText` is a model's trees in LightGBM's text format."""

    def __init__(self, text: str) -> None:
        self._text = text

    def field(self, name: str, dtype: type = np.intp) -> Array:
        """Return the values of one field, tree after tree."""
        return np.array(" ".join(re.findall(f"\n{name}=(.*)", self._text)).split(), dtype)
