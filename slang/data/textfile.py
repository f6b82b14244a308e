"""This module turns a file's bytes into text."""

from __future__ import annotations

import codecs
import io
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any, AnyStr

from slang.core.errors import SlangError
from slang.data.cells import Reading

# Below this size, loading the kernels takes longer than they save.
BULK_BYTES = 500_000
_BLOCK = 1 << 18
_MOST_SHRINKING = 30
_ENCODINGS = {"cp1252": "Windows-1252", "gb18030": "GB18030", "utf_16": "UTF-16", "utf_32": "UTF-32"}
_ENCODINGS |= {"utf_16_le": "UTF-16LE", "utf_16_be": "UTF-16BE"}
_WIDE_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def plain_suffix(path: Path) -> str:
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


@dataclass(frozen=True)
class TextFile:
    """A text file is a path that is read as UTF-8, with no byte-order mark and line feeds for line ends."""

    path: Path
    reading: Reading

    @cached_property
    def size(self) -> int:
        """This is about how many bytes it has. A zipped file ends with the size of its last part."""
        size = self.path.stat().st_size
        if not is_gzipped(self.path):
            return size
        with self.path.open("rb") as file:
            file.seek(max(size - 4, 0))
            return min(max(int.from_bytes(file.read(), "little"), size), _MOST_SHRINKING * size)

    def blocks(self, skip: int = 0, size: int = _BLOCK) -> Iterator[bytes]:
        """Yield the lines after the first `skip`, in blocks of whole lines of about `size` bytes."""
        for block in self._decoded(size):
            if skip:
                *skipped, block = block.split(b"\n", skip)
                skip -= len(skipped)
            if block and not skip:
                yield block

    def lines(self, skip: int = 0) -> Iterator[str]:
        return itertools.chain.from_iterable(io.StringIO(block.decode()) for block in self.blocks(skip))

    def _decoded(self, size: int) -> Iterator[bytes]:
        """Yield blocks. Until one is not ASCII, the encoding does not matter and need not be found."""
        done = 0
        if not self.reading.encoding:
            with _opened(self.path) as file:
                for given in _blocks(file, size):
                    block = given.replace(b"\r\n", b"\n") if b"\r" in given else given
                    if not block.isascii() or b"\r" in block or b"\0" in block:
                        break
                    yield block
                    done += 1
                else:
                    return
        # zlib-ng loses its place when it seeks backwards, so the file is opened again.
        with _opened(self.path) as file:
            for _ in itertools.islice(_blocks(file, size), done):
                pass
            may_have_mark = self._encoding == "utf-8" and not done
            text = io.TextIOWrapper(file, "utf-8-sig" if may_have_mark else self._encoding)
            yield from map(str.encode, _blocks(text, size))

    @cached_property
    def _encoding(self) -> str:
        if self.reading.encoding:
            return _checked(self.reading.encoding)
        with _opened(self.path) as file:
            for block in _blocks(file, _BLOCK):
                if foreign := _not_utf8(block):
                    return _detected(foreign, self.reading)
        return "utf-8"


def not_text(reading: Reading) -> SlangError:
    return SlangError(
        f"{reading.source} is a binary file, not a table in text.",
        "slang tells formats by the end of the name: .xlsx, .parquet, .rds, .RData, .dta, .sav or .gz. "
        "If it is text, give its `encoding`.",
    )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    if not is_gzipped(path):
        with path.open("rb") as file:
            yield file
        return
    from zlib_ng import gzip_ng, zlib_ng

    try:
        with gzip_ng.open(path) as file:
            yield file
    except (zlib_ng.error, gzip_ng.BadGzipFile):  # type: ignore[misc]
        raise OSError("it is damaged, or is not zipped as its name says") from None


def _blocks(file: IO[AnyStr], size: int) -> Iterator[AnyStr]:
    while block := file.read(size) + file.readline():
        yield block


def _not_utf8(block: bytes) -> bytes:
    """Return the bytes in these lines that show another encoding than UTF-8, if any do."""
    if block.count(0, 0, 64) > 2:
        return block[: len(block) // 2 * 2]
    try:
        block.decode()
    except UnicodeDecodeError:
        wide = block.startswith(_WIDE_MARKS)
        lines = (line for line in block.splitlines() if not line.isascii())
        return block[: len(block) // 2 * 2] if wide else b"\n".join(lines)
    return b""


def _detected(sample: bytes, reading: Reading) -> str:
    from charset_normalizer import from_bytes

    # A few Chinese characters may pass for UTF-16, in which any line end has a zero byte.
    is_wide = b"\0" in sample or sample.startswith(_WIDE_MARKS)
    candidates = [each for each in _ENCODINGS if is_wide or not each.startswith("utf")]
    best = from_bytes(sample, cp_isolation=candidates, threshold=1).best()
    if best is None:
        raise not_text(reading)
    reading.infer(f'`encoding="{_ENCODINGS[best.encoding]}"`')
    return best.encoding


def _checked(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        hint = 'Common ones are "UTF-8", "UTF-16", "Windows-1252", "GBK" and "Shift-JIS".'
        raise SlangError(f"There is no encoding `{encoding}`.", hint) from None
    return codecs.lookup(encoding).name.removesuffix("-sig")
