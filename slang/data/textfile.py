"""This module turns a file's bytes into text."""

from __future__ import annotations

import codecs
import gzip
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from slang.core.errors import SlangError
from slang.data.cells import Reading

_BLOCK = 1 << 18
_MOST_UNZIPPED = 1 << 27
_ENCODINGS = {"cp1252": "Windows-1252", "gb18030": "GB18030", "utf_16": "UTF-16", "utf_32": "UTF-32"}
_ENCODINGS |= {"utf_16_le": "UTF-16LE", "utf_16_be": "UTF-16BE"}


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def plain_suffix(path: Path) -> str:
    return (path.with_suffix("") if is_gzipped(path) else path).suffix.lower()


@dataclass(frozen=True)
class TextFile:
    """A text file is a path with its encoding.

    `size` counts the bytes after unzipping, and `lines` is at least the number of lines. `is_plain` says that
    it is all ASCII with no carriage return, so that its bytes need no decoding. `unzipped` has the bytes
    of a zipped file that is read whole, which spares unzipping it twice.
    """

    path: Path
    encoding: str
    size: int
    lines: int
    is_plain: bool
    unzipped: bytes | None = field(repr=False)

    @staticmethod
    def at(path: Path, reading: Reading) -> TextFile:
        size, lines, is_plain, foreign = 0, 1, not reading.encoding, b""
        unzipped = None
        if is_gzipped(path) and not reading.batch:
            with gzip.open(path) as zipped:
                unzipped = zipped.read(_MOST_UNZIPPED + 1)
            unzipped = unzipped if len(unzipped) <= _MOST_UNZIPPED else None
        with _opened(path, unzipped) as file:
            while block := file.read(_BLOCK) + file.readline():
                size += len(block)
                lines += line_count(block)
                is_plain = is_plain and block.isascii() and b"\r" not in block and b"\0" not in block
                foreign = foreign or (b"" if is_plain else _not_utf8(block))
        if reading.encoding:
            return TextFile(path, _checked(reading.encoding), size, lines, is_plain, unzipped)
        return TextFile(
            path, _detected(foreign, reading) if foreign else "utf-8", size, lines, is_plain, unzipped
        )

    def blocks(self, skip: int, size: int) -> Iterator[bytes]:
        """Yield the lines after the first `skip` as UTF-8, in blocks of whole lines of about `size`."""
        file: Any = _opened(self.path, self.unzipped) if self.is_plain else self.open()
        with file:
            for _ in range(skip):
                file.readline()
            while block := file.read(size) + file.readline():
                block = block if self.is_plain else block.encode()
                yield block if block.endswith(b"\n") else block + b"\n"

    def open(self) -> IO[str]:
        """Open the file as text, with no byte-order mark and with every line end as a line feed."""
        return io.TextIOWrapper(
            _opened(self.path, self.unzipped), "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        )


def line_count(block: bytes) -> int:
    """Count the line ends of each kind. In an encoding of wide characters it may count too many."""
    letters = np.frombuffer(block, np.uint8)
    ends = letters == ord("\n")
    if b"\r" in block:
        returns = letters == ord("\r")
        ends[1:] &= ~returns[:-1]
        ends |= returns
    return int(np.count_nonzero(ends))


def not_text(reading: Reading) -> SlangError:
    return SlangError(
        f"{reading.source} is a binary file, not a table in text.",
        "slang tells formats by the end of the name: .xlsx, .parquet, .rds, .RData, .dta, .sav or .gz. "
        "If it is text, give its `encoding`.",
    )


def _opened(path: Path, unzipped: bytes | None) -> Any:
    if unzipped is not None:
        return io.BytesIO(unzipped)
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def _not_utf8(block: bytes) -> bytes:
    """Return the bytes in these lines that show another encoding than UTF-8, if any do."""
    if block.count(0, 0, 64) > 2:
        return block[: len(block) // 2 * 2]
    try:
        block.decode()
    except UnicodeDecodeError:
        wide = block.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        lines = (line for line in block.splitlines() if not line.isascii())
        return block[: len(block) // 2 * 2] if wide else b"\n".join(lines)
    return b""


def _detected(sample: bytes, reading: Reading) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=list(_ENCODINGS), threshold=1).best()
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
