"""This module sorts text as R does in an English locale: spaces and symbols, digits, then letters."""

from __future__ import annotations

import functools
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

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
# Python sorts this many texts sooner than numpy does, and also those that agree in this many bytes.
_FEW, _LONG = 200, 100
_CHARACTERS_AT_ONCE = 200_000


def sorted_levels(texts: Iterable[str]) -> tuple[str, ...]:
    """Return the distinct texts, sorted by their letters. Ties go to no accent, and then to lower case."""
    texts = list(texts)
    return _sorted(texts) if len(texts) <= _FEW else levels_and_codes(texts)[0]


def levels_and_codes(texts: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray[Any, Any]]:
    """Return the sorted levels, and each text's position among them."""
    if len(texts) <= _FEW:
        return _sorted_with_codes(texts)
    keys = _key_starts(texts)
    order = _rough_order(keys)
    keys = keys.take(order)
    mended = keys.argsort(kind="stable")
    order, keys, is_new = order[mended], keys.take(mended), np.ones(len(texts), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    tied = np.flatnonzero(~is_new | ~np.append(is_new[1:], True))
    finer = _sorted_with_codes([texts[at] for at in order[tied].tolist()])[1]
    order[tied], is_new[tied] = order[tied][finer.argsort()], np.diff(np.sort(finer), prepend=-1) > 0
    codes = np.empty(len(texts), np.intp)
    codes[order] = is_new.cumsum() - 1
    return tuple(np.fromiter(texts, object, len(texts))[order[is_new]].tolist()), codes


def _rough_order(keys: np.ndarray[Any, Any]) -> np.ndarray[Any, Any]:
    """Sort by the first eight bytes that vary, as one number. A merge sort then has little left to do."""
    letters = keys.view(np.uint8).reshape(len(keys), -1)
    varying = np.flatnonzero((letters[:: len(keys) // _FEW] != letters[0]).any(axis=0))[:8]
    starts = np.zeros((len(keys), 8), np.uint8)
    starts[:, : len(varying)] = letters[:, varying]
    return starts.view(">u8").ravel().astype(np.uint64).argsort()


def _sorted(texts: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(sorted(set(texts), reverse=True), key=_key))


def _sorted_with_codes(texts: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray[Any, Any]]:
    position = {level: at for at, level in enumerate(_sorted(texts))}
    return tuple(position), np.fromiter(map(position.__getitem__, texts), np.intp, len(texts))


def _key_starts(texts: Sequence[str]) -> np.ndarray[Any, Any]:
    """Return the first bytes of each text's key, without accents. UTF-8 keeps the order of characters."""
    if not all(map(str.isascii, texts)):
        step = 1 + _CHARACTERS_AT_ONCE * len(texts) // sum(map(len, texts))
        pieces = (texts[start : start + step] for start in range(0, len(texts), step))
        return np.concatenate(list(map(_accented_key_starts, pieces)))
    starts = np.array(texts, f"S{min(max(map(len, texts)), _LONG) or 1}")
    return np.frombuffer(starts.tobytes().translate(_ASCII), starts.dtype)


def _accented_key_starts(texts: Sequence[str]) -> np.ndarray[Any, Any]:
    # UTF-8 has neither of the bytes 254 and 255, which here pad a weight and end a text.
    points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    present = np.flatnonzero(np.bincount(points))
    weights = [b"\xff", *map(_weight, present.tolist())]
    places = np.zeros(present.max(initial=0) + 1, np.intp)
    places[present] = np.arange(1, len(weights))
    width = max(map(len, weights))
    table = np.array([weight.ljust(width, b"\xfe") for weight in weights], f"S{width}")
    ends = np.cumsum(np.fromiter(map(len, texts), np.intp, len(texts)))
    letters = table.take(np.insert(places.take(points), ends, 0)).tobytes().translate(None, b"\xfe")
    keys = letters.split(b"\xff")[:-1]
    if b"\0" in letters:
        # A tab weighs what the start of the accents does, so only whole keys can tell the order.
        keys = [key.partition(b"\0")[0] for key in keys]
    return np.array(keys, f"S{min(max(map(len, keys)), _LONG) or 1}")


@functools.cache
def _weight(point: int) -> bytes:
    return _folded(chr(point)).translate(_WEIGHTS).encode("utf-8", "surrogatepass")


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKD", text).casefold()


def _key(text: str) -> str:
    if text.isascii():
        return text.encode().translate(_ASCII).decode()
    folded = _folded(text)
    accents = "".join(each if unicodedata.combining(each) or each in _PLAIN else "\1" for each in folded)
    return folded.translate(_WEIGHTS) + "\0" + accents.translate(_ACCENTS)
