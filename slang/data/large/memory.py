"""This module decides which tables are large, and which of those can still be held whole."""

from __future__ import annotations

from slang.core.machine import memory_bytes

LARGE_BYTES = 2**28
CELLS_A_BATCH = 2**21


def is_large(rows: int, columns: int) -> bool:
    return 8 * rows * columns > LARGE_BYTES


def room() -> float:
    """Return the bytes that a table may take. Working on it takes a few times as many."""
    return memory_bytes() / 4
