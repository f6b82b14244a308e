"""This module reads and writes files of compiled code, which must never run if they are damaged.

Each starts with a digest of the rest, and of a stamp that stands for whatever the code was made from.
"""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from pathlib import Path

import xxhash

_DIGEST_BYTES = 16


def read_code(path: Path, stamp: bytes = b"") -> bytes | None:
    """Return the code, or None if the file is absent, damaged or was written with another stamp."""
    try:
        held = path.read_bytes()
    except OSError:
        return None
    digest, code = held[:_DIGEST_BYTES], held[_DIGEST_BYTES:]
    return code if digest == xxhash.xxh3_128_digest(stamp + code) else None


def write_code(path: Path, code: bytes, stamp: bytes = b"") -> bool:
    """Write the file whole or not at all, and say whether that worked."""
    partial = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(xxhash.xxh3_128_digest(stamp + code) + code)
        partial.replace(path)
    except OSError:
        with suppress(OSError):
            partial.unlink()
        return False
    return True
