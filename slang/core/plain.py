"""This module walks over plain data: dataclasses, tuples and dicts of arrays, numbers and text."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import Any


def walk(value: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """Yield the value and all within it, once each. Numbers, text and the ids in `seen` are skipped."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, str | int | float):
        return
    seen.add(id(value))
    yield value
    inner = vars(value) if dataclasses.is_dataclass(value) else value
    for part in inner.values() if isinstance(inner, dict) else inner if isinstance(inner, tuple) else ():
        yield from walk(part, seen)
