"""The cache keeps each job's outcome in a file. A file that cannot be read counts as absent."""

from __future__ import annotations

import json
import os
import sys
import threading
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import xxhash

from slang.core.jobs import Outcome
from slang.core.stamp import installed_versions, source_stamp
from slang.engine.store.codec import NotPlain, TreeEncoder, decode

CACHE_BYTES = 2**30
_SUFFIX = ".result"
# A file counts as at least this large, which bounds the number of files too.
_SMALLEST = 2**15
_CHECKSUM = 16


class Cache:
    """The cache is a folder of entries, each with a checksum, a line of JSON and the arrays' bytes."""

    def __init__(self, folder: Path, size: int = CACHE_BYTES) -> None:
        self.folder = folder
        self.size = size
        self._written = 0

    @cached_property
    def _versions(self) -> str:
        return xxhash.xxh3_128_hexdigest(repr((source_stamp(), sys.version, installed_versions())).encode())

    @cached_property
    def _is_private(self) -> bool:
        """Return whether only this user can write to a folder. If not, its results cannot be trusted."""
        try:
            self.folder.mkdir(0o700, parents=True, exist_ok=True)
            self.folder.chmod(0o700)
            return not hasattr(os, "getuid") or self.folder.stat().st_uid == os.getuid()
        except OSError:
            return False

    def _path(self, key: str) -> Path:
        return self.folder / (xxhash.xxh3_128_hexdigest((self._versions + key).encode()) + _SUFFIX)

    def get(self, key: str) -> Outcome | None:
        if not self._is_private:
            return None
        path = self._path(key)
        with suppress(Exception), path.open("rb") as file:
            checksum, tree, arrays = file.read(_CHECKSUM), file.readline(), bytearray(file.read())
            if checksum == _checksum(path, [tree, arrays]):
                outcome: Outcome = decode(json.loads(tree), arrays, Outcome)
                with suppress(OSError):
                    os.utime(path)
                return outcome
        return None

    def put(self, key: str, outcome: Outcome) -> None:
        if not self._is_private:
            return
        path, encoder = self._path(key), TreeEncoder()
        temporary = path.with_stem(f"{path.stem}.{os.getpid()}.{threading.get_ident()}")
        try:
            parts = [json.dumps(encoder.tree(outcome)).encode() + b"\n", *encoder.chunks]
            if encoder.size > self.size // 4:
                return
            with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.writelines([_checksum(path, parts), *parts])
            temporary.replace(path)
        except (OSError, NotPlain):
            with suppress(OSError):
                temporary.unlink()
            return
        self._written += max(encoder.size, _SMALLEST)
        # Short runs never write that much, so one entry in 256 also sets off the count.
        if self._written > self.size // 16 or path.name.startswith("00"):
            self._written = 0
            self.trim(self.size)

    def entries(self) -> list[tuple[float, int, str]]:
        """Return each entry's last use, size and path. Half-written files count too."""
        found = []
        with suppress(OSError), os.scandir(self.folder) as files:
            for file in (each for each in files if each.name.endswith(_SUFFIX)):
                with suppress(OSError):
                    found.append((file.stat().st_mtime, file.stat().st_size, file.path))
        return found

    def trim(self, size: int) -> None:
        """Delete the entries that were used longest ago."""
        for _, taken, path in sorted(self.entries(), reverse=True):
            size -= max(taken, _SMALLEST)
            if size < 0:
                with suppress(OSError):
                    os.unlink(path)


def _checksum(path: Path, parts: list[bytes | bytearray]) -> bytes:
    digest = xxhash.xxh3_128(path.name.encode())
    for part in parts:
        digest.update(part)
    return digest.digest()
