"""Arrays on their way to a kernel: their form, and checks on those read from a file."""

from typing import Any

import numpy as np

from slang.data.table import Array


def by_variable(values: Array) -> Array:
    """A frame's values with a row for each variable, always of one type so that kernels compile once."""
    return frozen(np.ascontiguousarray(values.T, float))


def frozen(array: Array) -> Array:
    """numba compiles anew for a read-only array, so those that might be are all passed as such."""
    view = array.view()
    view.flags.writeable = False
    return view


def doubled(arrays: Any, *names: str) -> Any:
    """A named tuple of arrays with twice the room in some of them."""
    full = {name: getattr(arrays, name) for name in names}
    return arrays._replace(**{name: np.concatenate([a, np.zeros_like(a)]) for name, a in full.items()})


def require(holds: object, what: str) -> None:
    if not np.all(holds):  # type: ignore[call-overload]
        raise ValueError(f"a tree has {what}")


def require_array(array: Array, dtype: type, *shape: int | None) -> None:
    """None in `shape` allows any length."""
    fits = isinstance(array, np.ndarray) and array.dtype == dtype and array.ndim == len(shape)
    require(
        fits and all(wanted in (None, size) for wanted, size in zip(shape, array.shape)),
        "an array of the wrong type or shape",
    )


def require_spans(first: Array, last: Array, size: int) -> None:
    require((first >= 0) & (first <= last) & (last <= size), "a reference beyond its arrays")


def require_variables(variables: Array, columns: int) -> None:
    require((variables >= 0) & (variables < columns), "a split on a variable that the model lacks")
