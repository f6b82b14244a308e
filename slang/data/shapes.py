"""This module reads a long column of text by its shapes. A text's shape has 0 in place of each digit.

A column of dates or amounts has few shapes, so a parser looks at one text of each, and numpy at the digits.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from slang.data.table import Array

_DIGITS = b"0123456789"
_ZEROED = bytes.maketrans(_DIGITS, b"0" * 10)
_OTHERS = bytes(range(256)).translate(None, _DIGITS)
# Python reads this many texts sooner than numpy does.
_FEW = 40
# This many texts show whether each has a shape of its own, as in prose.
_SAMPLE = 2000
# A double holds every whole number of this many digits.
_EXACT_DIGITS = 15


def digit_count(text: str) -> int:
    return len(text.encode("ascii", "ignore").translate(None, _OTHERS))


@dataclass(frozen=True)
class Alike:
    """These are texts of one shape, of which all or none have 0 as their first digit.

    `digits` has a row for each digit of the `example`, with its value in each text.
    """

    example: str
    digits: Array

    def whole(self, start: int, stop: int) -> Array:
        """Return the whole number that each text's digits make between two places of the example."""
        total = np.zeros(self.digits.shape[1], np.int64)
        for digit in self._between(start, stop):
            total *= 10
            total += digit
        return total

    def decimal(self, start: int, stop: int, decimals: int) -> Array:
        """Return what `float` would make of those digits, if the last `decimals` followed a point."""
        if len(digits := self._between(start, stop)) <= _EXACT_DIGITS:
            return self.whole(start, stop) / 10.0**decimals
        letters = np.insert(digits + ord("0"), len(digits) - decimals, ord("."), axis=0)
        texts = np.frombuffer(letters.T.tobytes(), f"S{len(letters)}").tolist()
        return np.fromiter(map(float, texts), float, len(texts))

    def _between(self, start: int, stop: int) -> Array:
        return self.digits[digit_count(self.example[:start]) : digit_count(self.example[:stop])]


class Texts(list[str]):
    """This is a list of texts that does not change, and so finds its shapes only once."""

    @staticmethod
    def of(texts: Iterable[str]) -> Texts:
        return texts if isinstance(texts, Texts) else Texts(texts)

    @cached_property
    def joined(self) -> str:
        return "\n".join(self)

    def read(self, one: Callable[[str], float], many: Callable[[Alike], Array | float | None]) -> Array:
        """Return what `one` gives for each text. `many` gives the same for a whole shape, or else None."""
        if len(self) <= _FEW or not self._groups:
            return np.fromiter(map(one, self), float, len(self))
        values, left = np.empty(len(self)), np.ones(len(self), bool)
        for rows, alike in self._groups:
            if (found := many(alike)) is not None:
                values[rows], left[rows] = found, False
        values[left] = [one(self[row]) for row in np.flatnonzero(left).tolist()]
        return values

    def per_shape(self, one: Callable[[str], float]) -> Array:
        """Return what `one` gives for each text. Of the digits it may ask only whether the first is 0."""
        return self.read(one, lambda alike: one(alike.example))

    @cached_property
    def _groups(self) -> list[tuple[Array, Alike]]:
        """Return the positions and digits of the texts of each common shape."""
        sample = self[:: max(len(self) // _SAMPLE, 1)]
        if len({text.encode("utf-8", "replace").translate(_ZEROED) for text in sample}) > 0.9 * len(sample):
            return []
        letters = self.joined.encode("utf-8", "surrogatepass")
        if letters.count(b"\n") >= len(self):
            # UTF-8 has no byte 255, so this keeps shapes apart.
            own = (text.encode("utf-8", "surrogatepass").replace(b"\n", b"\xff") for text in self)
            letters = b"\n".join(own)
        shapes, codes = _distinct_lines(letters.translate(_ZEROED) + b"\n", len(self))
        digits = np.frombuffer(letters.translate(None, _OTHERS) + b"0", np.uint8) - ord("0")
        widths = np.array([shape.count(b"0") for shape in shapes])[codes]
        starts = widths.cumsum() - widths
        codes = 2 * codes + (digits[starts] == 0)
        counts = np.bincount(codes)
        order, ends = codes.astype(np.min_scalar_type(len(counts))).argsort(kind="stable"), counts.cumsum()
        groups = []
        for code in np.flatnonzero(counts > _FEW):
            rows = order[ends[code] - counts[code] : ends[code]]
            taken = np.lib.stride_tricks.sliding_window_view(digits, widths[rows[0]])[starts[rows]]
            groups.append((rows, Alike(self[rows[0]], taken.T)))
        return groups


def _distinct_lines(text: bytes, count: int) -> tuple[list[bytes], Array]:
    """Return the distinct ones among `count` lines, and each line's position among them."""
    first = text[: text.index(b"\n") + 1]
    if len(first) * count == len(text) and first * count == text:
        return [first], np.zeros(count, np.intp)
    lines = text.split(b"\n")
    position = dict(zip(dict.fromkeys(lines), itertools.count()))
    return list(position), np.fromiter(map(position.__getitem__, lines), np.intp, count)
