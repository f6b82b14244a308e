"""This module parses a file that R has saved, as R Internals describes under "Serialization Formats".

The libraries for this stop at a workspace that holds a fitted model. Here vectors and their attributes are
kept, and functions, environments and the like are only stepped over.
"""

from __future__ import annotations

import bz2
import io
import lzma
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from zlib_ng import gzip_ng

from slang.core.limits import check_matrix
from slang.data.table import Array

PAIRS, LOGICAL, INTEGER, DOUBLE, TEXT, LIST = 2, 10, 13, 14, 16, 19
_SYMBOL, _ENVIRONMENT, _STRING, _COMPLEX, _EXPRESSION, _BYTECODE = 1, 4, 9, 15, 20, 21
_POINTER, _WEAK_REFERENCE, _RAW, _S4, _COMPACT, _NULL, _REFERENCE = 22, 23, 24, 25, 238, 254, 255
_REPEAT, _FIRST_OF_REPEATS = 243, 244
# Pair lists, functions, promises, calls and `...` are all chains of cells.
_CHAINS = (PAIRS, 3, 5, 6, 17)
_PLAIN_CALLS, _CALLS_WITH_ATTRIBUTES = (PAIRS, 6), (239, 240)
_PRIMITIVES, _NAMED_ENVIRONMENTS, _CONSTANTS = (7, 8), (247, 248, 249), (241, 242, 250, 251, 252, 253, _NULL)
_HAS_ATTRIBUTES, _HAS_TAG, _IS_LATIN1, _IS_UTF8 = 1 << 9, 1 << 10, 1 << 14, 1 << 15
_MISSING_INTEGER = -(2**31)
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": gzip_ng, b"BZ": bz2, b"\xfd7": lzma}


@dataclass(eq=False)
class RObject:
    """This is an object of R. Its numbers are an array, and its text or inner objects are a list.

    A missing number is NaN and missing text is empty. `tags` names the items of a pair list.
    """

    kind: int
    stored: Any = None
    attributes: dict[str, RObject] = field(default_factory=dict)
    tags: dict[str, RObject] = field(default_factory=dict)
    compact_form: str | None = None

    @property
    def values(self) -> Any:
        """Return the values, with a compact vector such as `10:1` written out."""
        if self.compact_form is None:
            return self.stored
        if self.compact_form in ("compact_intseq", "compact_realseq"):
            length, start, step = self.stored.values
            check_matrix("The table", int(length), 1, "Save fewer rows.")
            return start + step * np.arange(length)
        if self.compact_form.startswith("wrap_"):
            return self.stored.values[0].values
        if self.compact_form == "deferred_string":
            numbers, option = self.stored.values
            penalty = np.inf if numbers.kind == INTEGER else option.values[0]
            return [_as_character(number, penalty) for number in numbers.values.tolist()]
        raise ValueError(f"only R can read its vectors of the class {self.compact_form}")


def _as_character(number: float, penalty: float) -> str:
    """Spell a number as R does: to 15 digits, and with an exponent if that saves more than `penalty`."""
    if not np.isfinite(number):
        return {np.inf: "Inf", -np.inf: "-Inf"}.get(number, "")
    number = float(f"{number + 0.0:.15g}")
    fixed, short = np.format_float_positional(number, trim="-"), np.format_float_scientific(number, trim="-")
    return fixed if len(fixed) <= len(short) + penalty else short


def saved_object(content: bytes) -> RObject:
    """Return the object in an rds file, or the pair list of those in a workspace."""
    if content[:2] in _COMPRESSIONS:
        content = _COMPRESSIONS[content[:2]].decompress(content)
    file = io.BytesIO(content)
    form = file.readline(6).strip()
    if form.startswith(b"RD"):
        form = file.readline(3).strip()
    if form not in (b"X", b"B", b"A"):
        raise ValueError("R did not save it")
    return _ObjectParser(
        _Lines(file) if form == b"A" else _Bytes(file, "big" if form == b"X" else "little")
    ).item()


@dataclass
class _Bytes:
    """This source reads the numbers and strings of a binary file."""

    file: io.BytesIO
    order: Any

    def string(self, length: int) -> bytes:
        found = self.file.read(length)
        if len(found) != length:
            raise ValueError("it ends too soon")
        return found

    def integer(self) -> int:
        return int.from_bytes(self.string(4), self.order, signed=True)

    def array(self, dtype: str, length: int) -> Array:
        kind = np.dtype(dtype).newbyteorder(self.order)
        return np.frombuffer(self.string(length * kind.itemsize), kind)


@dataclass
class _Lines:
    """This source reads the numbers and strings of a file saved with `ascii=TRUE`, one to a line."""

    file: io.BytesIO

    def line(self) -> bytes:
        if not (line := self.file.readline()):
            raise ValueError("it ends too soon")
        return line.strip()

    def string(self, length: int) -> bytes:
        return self.line().replace(b"\\?", b"\\077").decode("unicode_escape").encode("latin-1")

    def integer(self) -> int:
        return int(self.line())

    def array(self, dtype: str, length: int) -> Array:
        words = [self.line().decode().replace("NA", "nan") for _ in range(length)]
        return np.array(
            [float.fromhex(word) if "x" in word or dtype == "u1" else float(word) for word in words]
        )


class _ObjectParser:
    """This reads one object after another. Later ones refer to symbols and environments by position."""

    def __init__(self, source: _Bytes | _Lines) -> None:
        self.source, self.integer = source, source.integer
        self.seen: list[RObject] = []
        version, _, _ = (self.integer() for _ in range(3))
        if version not in (2, 3):
            raise ValueError(f"it is in version {version} of R's format")
        native = source.string(self.integer()).decode() if version == 3 else ""
        self.encoding = native if native.startswith(("CP", "ISO", "GB", "EUC")) else "utf-8"

    def item(self, flags: int | None = None) -> RObject:
        flags = self.integer() if flags is None else flags
        found = RObject(kind := flags & 255)
        if kind == _REFERENCE:
            return self.seen[(flags >> 8 or self.integer()) - 1]
        if kind in _CHAINS:
            return self.chain(flags)
        if kind == _COMPACT:
            about, state, attributes = self.items(3)
            form, _, plain_kind = (each.values for each in about.values)
            return RObject(int(plain_kind[0]), state, attributes.tags, compact_form=form)
        if kind in (_SYMBOL, _ENVIRONMENT, _POINTER, _WEAK_REFERENCE, *_NAMED_ENVIRONMENTS):
            self.seen.append(found)
        found.stored = self.content(kind)
        if flags & _HAS_ATTRIBUTES:
            found.attributes = self.item().tags
        return found

    def items(self, count: int) -> list[RObject]:
        return [self.item() for _ in range(count)]

    def content(self, kind: int) -> Any:
        if kind in (LOGICAL, INTEGER):
            values = self.source.array("i4", self.integer())
            return np.where(values == _MISSING_INTEGER, np.nan, values)
        if kind == DOUBLE:
            return self.source.array("f8", self.integer())
        if kind == TEXT:
            return [self.string() for _ in range(self.integer())]
        if kind in (LIST, _EXPRESSION):
            return self.items(self.integer())
        if kind == _SYMBOL:
            return self.string()
        return self.step_over(kind)

    def string(self) -> str:
        flags, length = self.integer(), self.integer()
        encoding = "utf-8" if flags & _IS_UTF8 else "cp1252" if flags & _IS_LATIN1 else self.encoding
        return self.source.string(length).decode(encoding, "backslashreplace") if length >= 0 else ""

    def chain(self, flags: int) -> RObject:
        """Read linked cells in a loop, since a workspace can have more objects than Python has stack."""
        found = RObject(flags & 255, [])
        while flags & 255 in _CHAINS:
            if flags & _HAS_ATTRIBUTES:
                self.item()
            tag = self.item().stored if flags & _HAS_TAG else None
            found.stored.append(self.item())
            if isinstance(tag, str):
                found.tags[tag] = found.stored[-1]
            flags = self.integer()
        if (last := self.item(flags)).kind != _NULL:
            found.stored.append(last)
        return found

    def step_over(self, kind: int) -> None:
        if kind == _ENVIRONMENT:
            self.integer()
            self.items(4)
        elif kind in _NAMED_ENVIRONMENTS:
            self.integer()
            self.content(TEXT)
        elif kind in (*_PRIMITIVES, _STRING):
            if (length := self.integer()) >= 0:
                self.source.string(length)
        elif kind == _COMPLEX:
            self.source.array("f8", 2 * self.integer())
        elif kind == _RAW:
            self.source.array("u1", self.integer())
        elif kind == _POINTER:
            self.items(2)
        elif kind == _BYTECODE:
            self.integer()
            self.step_over_compiled(kind)
        elif kind not in (_S4, _WEAK_REFERENCE, *_CONSTANTS):
            raise ValueError("it is damaged")

    def step_over_compiled(self, kind: int) -> None:
        """Step over byte code or one of its constants, each of which has its kind in front of it."""
        if kind == _BYTECODE:
            self.item()
            for _ in range(self.integer()):
                self.step_over_compiled(self.integer())
            return
        while kind in (_FIRST_OF_REPEATS, *_PLAIN_CALLS, *_CALLS_WITH_ATTRIBUTES):
            if kind == _FIRST_OF_REPEATS:
                _, kind = self.integer(), self.integer()
            self.items(2 if kind in _CALLS_WITH_ATTRIBUTES else 1)
            self.step_over_compiled(self.integer())
            kind = self.integer()
        if kind == _REPEAT:
            self.integer()
        else:
            self.item()
