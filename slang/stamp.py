"""Fingerprints of code. Stored results and compiled kernels hold only for the code that made them."""

from __future__ import annotations

import functools
import os
import sys
from pathlib import Path

import xxhash


@functools.cache
def source_stamp(folder: Path = Path(__file__).parent) -> str:
    digest = xxhash.xxh3_128()
    for path in sorted(os.path.join(root, name) for root, _, names in os.walk(folder) for name in names):
        if path.endswith(".py"):
            with open(path, "rb") as file:
                digest.update(file.read())
    return digest.hexdigest()


def installed_versions() -> list[str]:
    """From the names of the packages' records, which costs far less than importing them to ask."""
    folders = [folder for folder in sys.path if os.path.isdir(folder) and os.access(folder, os.R_OK)]
    return sorted({name for folder in folders for name in os.listdir(folder) if name.endswith("-info")})
