"""This module prepares arrays for the tree kernels, and checks those that were read from a file."""

from typing import Any

import numpy as np

from slang.data.table import Array


def by_variable(values: Array) -> Array:
    """Return a frame's values with a row for each variable, always as doubles so kernels compile once."""
    return frozen(np.ascontiguousarray(values.T, float))


def transposed(columns: Array) -> Array:
    """Return a copy by row. Pieces that fit the processor's cache make that several times as fast."""
    by_row = np.empty(columns.shape[::-1], columns.dtype)
    for start in range(0, len(by_row), 1024):
        by_row[start : start + 1024] = columns[:, start : start + 1024].T
    return by_row


def frozen(array: Array) -> Array:
    """Return a read-only view. numba compiles separately for read-only arrays, so kernels always get one."""
    view = array.view()
    view.flags.writeable = False
    return view


def doubled(arrays: Any, *names: str) -> Any:
    """Return a copy of a named tuple of arrays in which the named arrays are twice as long."""
    full = {name: getattr(arrays, name) for name in names}
    return arrays._replace(**{name: np.concatenate([a, np.zeros_like(a)]) for name, a in full.items()})


def require(holds: object, what: str) -> None:
    if not np.all(holds):  # type: ignore[call-overload]
        raise ValueError(f"a tree has {what}")


def require_array(array: Array, dtype: type, *shape: int | None) -> None:
    """Raise ValueError unless the array has this type and shape. None in `shape` allows any length."""
    fits = isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape)
    require(
        fits and all(wanted in (None, size) for wanted, size in zip(shape, array.shape)),
        "an array of the wrong type or shape",
    )


def require_spans(first: Array, last: Array, size: int) -> None:
    require((first >= 0) & (first <= last) & (last <= size), "a reference beyond its arrays")


def require_variables(variables: Array, columns: int) -> None:
    require((variables >= 0) & (variables < columns), "a split on a variable that the model lacks")
