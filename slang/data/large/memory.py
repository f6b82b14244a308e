"""This module decides which tables are large, and which of those can still be held whole."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

LARGE_BYTES = 2**28
CELLS_A_BATCH = 2**21
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def is_large(rows: int, columns: int) -> bool:
    return 8 * rows * columns > LARGE_BYTES


def room() -> float:
    """Return the bytes that a table may take. Working on it takes a few times as many."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    caps = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    caps += [resource.getrlimit(each)[0] for each in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            caps.append(int(Path(path).read_text()))
    return min(cap for cap in caps if cap > 0) / 4
