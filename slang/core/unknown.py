"""`UNKNOWN` stands for a value that checking cannot work out.

Such a value needs a fit, a file that the spec has yet to write, or a statement that has an error. Whatever
is computed from it is unknown too. It never occurs while a spec runs.
"""

from __future__ import annotations

from typing import Any

UNKNOWN: Any = type("Unknown", (), {})()


def is_unknown(value: Any) -> bool:
    """Return whether a value, or anything in its lists, tuples and dicts, is unknown."""
    if isinstance(value, dict):
        value = list(value.values())
    return any(map(is_unknown, value)) if isinstance(value, list | tuple) else value is UNKNOWN
