"""This module sorts text as R does in an English locale: spaces and symbols, digits, then letters."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterable

# The order of the Unicode collation algorithm. A symbol that is not here follows `~`.
_BEFORE_LETTERS = "\t\n\r _-‐–—,;:!¡?¿.·'‘’\"“”«»()[]{}§¶@*/\\&#%‰`^°©®←→↑↓+±÷×<=>¬|~−≤≥¤¢$£¥€₹0123456789"
# Letters that Unicode does not take apart into a plain letter and an accent.
_PLAIN = {"æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i"}


class _Weights(dict[int, str]):
    """This table for `str.translate` maps each character to text that sorts where it should."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character in _BEFORE_LETTERS:
            weight = chr(_BEFORE_LETTERS.index(character))
        elif unicodedata.combining(character):
            weight = ""
        elif unicodedata.category(character)[0] in "PS":
            weight = self[ord("~")] + character
        else:
            weight = _PLAIN.get(character, character)
        self[code] = weight
        return weight


_WEIGHTS = _Weights()
_ASCII = bytes(range(128)).decode().lower().translate(_WEIGHTS).encode().ljust(256)
# The common accents in their order: acute, grave, breve, circumflex, caron, ring, diaeresis and tilde.
_MARKS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u0303"
_ACCENTS = str.maketrans(_MARKS, "".join(sorted(_MARKS)))


def sorted_levels(levels: Iterable[str]) -> tuple[str, ...]:
    """Sort texts by their letters. Ties go to the one with no accent, and then to lower case."""
    texts = list(levels)
    joined = "\x7f".join(texts)
    if joined.isascii():
        # One translation for all texts is far quicker than one for each.
        keys = joined.encode().translate(_ASCII[:127] + b"\x80" * 129).split(b"\x80")
        if len(keys) == len(texts) == len(by_key := dict(zip(keys, texts))):
            return tuple(map(by_key.__getitem__, sorted(keys)))
    return tuple(sorted(sorted(texts, reverse=True), key=_key))


def _key(text: str) -> str:
    if text.isascii():
        return text.encode().translate(_ASCII).decode()
    folded = unicodedata.normalize("NFKD", text).casefold()
    accents = "".join(each if unicodedata.combining(each) or each in _PLAIN else "\1" for each in folded)
    return folded.translate(_WEIGHTS) + "\0" + accents.translate(_ACCENTS)
