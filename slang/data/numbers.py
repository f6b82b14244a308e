"""This module reads numbers as people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from slang.data.shapes import Alike, Texts, digit_count
from slang.data.table import Array

_MARKS = frozenset(("na", "n/a", "n.a.", "n.a", "nan", "-nan", "null", "none", "<na>", "\\n"))
_MARKS |= {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_MARK_SYMBOLS = "?-–—.…:*"
PLAIN = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)
DECIMAL_COMMAS = 'decimal commas (`dec=","`)'

_CODE = re.compile(r"^(?:0\d++|[+-]?\d{16,}+)$", re.ASCII | re.MULTILINE)
_DRESSED = re.compile(r"([+-]?)(?:[$€£¥₹] ?)?([+-]?)([\d.,][\d.,' ]*?(?:[eE][+-]?\d+)?) ?[$€£¥₹%]?(-?)", re.A)
_BODY = {
    dec: re.compile(rf"(?:[1-9]\d{{0,2}}(?:[{group}' ]\d{{3}})+|\d*)(?:[{dec}]\d*)?(?:[eE][+-]?\d+)?")
    for dec, group in ((".", ","), (",", "."))
}
_BARE = {".": str.maketrans("", "", ",' "), ",": str.maketrans(",", ".", ".' ")}
_WITHIN = re.compile(r"\D*?([+−-]?[$€£¥₹]?(?:(?<!\w)\.)?\d(?:[\d.,' ]*\d)?(?:[eE][+-]?\d+)?)\D*")
_LONGEST = 400


def is_mark(text: str) -> bool:
    """Return whether a text stands for a missing value when it is among numbers or dates."""
    return text.lower() in _MARKS or (bool(text) and not text.strip(_MARK_SYMBOLS))


def are_codes(texts: Sequence[str]) -> bool:
    """Return whether reading these as numbers would lose a leading zero, or digits beyond a double's."""
    codes = (match[0] for match in _CODE.finditer("\n".join(texts)))
    return any(code[0] == "0" or abs(float(code)) >= 2**53 for code in codes)


def are_exact(values: Array) -> bool:
    """Return whether all are below the size at which doubles begin to skip whole numbers."""
    return not (np.abs(values) >= 2**53).any()


def plain_numbers(texts: Sequence[str]) -> Array | None:
    """Return the values if all are written as a program would write them, and else None."""
    if "".join(texts).encode("ascii", "replace").translate(None, b"0123456789eE.+-"):
        return None
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return None


def number(text: str, dec: str) -> float:
    """Return the value of `1,234.5`, `$3`, `12%`, `(7)` and the like, or NaN."""
    return float(_plain(text, dec) or "nan")


def values(texts: Iterable[str], dec: str) -> Array:
    """Return the `number` of each text."""
    return _values(texts, lambda text: _plain(text, dec))


def numbers_within(texts: Iterable[str]) -> Array:
    """Return the one number in each text such as `<1` or `12,5 kg`, or NaN if there is not exactly one."""

    def plain_within(text: str) -> str | None:
        found = _WITHIN.fullmatch(text) if len(text) < _LONGEST else None
        return (_plain(found[1], ".") or _plain(found[1], ",")) if found else None

    return _values(texts, plain_within)


def _values(texts: Iterable[str], as_plain: Callable[[str], str | None]) -> Array:
    def of_shape(alike: Alike) -> Array | float | None:
        if not (plain := as_plain(alike.example)):
            return np.nan
        if plain.strip("+-.0123456789") or digit_count(plain) != digit_count(alike.example):
            return None
        sizes = alike.decimal(0, len(alike.example), len(plain.partition(".")[2]))
        return -sizes if plain.startswith("-") else sizes

    return Texts.of(texts).read(lambda text: float(as_plain(text) or "nan"), of_shape)


def _plain(text: str, dec: str) -> str | None:
    """Return a number as `float` takes it, or None if the text is no number."""
    if dec == "." and PLAIN.fullmatch(text):
        return text
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    if text.lower() in ("inf", "+inf", "-inf", "infinity", "-infinity"):
        return text
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    parts = _DRESSED.fullmatch(text) if len(text) < _LONGEST else None
    if not parts or not _BODY[dec].fullmatch(parts[3]):
        return None
    bare = parts[1] + parts[2] + parts[4] + parts[3].translate(_BARE[dec])
    return bare if PLAIN.fullmatch(bare) else None


def is_number(text: str) -> bool:
    return bool(_plain(text, ".") or _plain(text, ","))


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark shown by most of the texts that can be read in only one way."""
    texts = Texts.of(texts)
    if "," not in texts.joined and "." not in texts.joined:
        return None
    votes = texts.per_shape(_vote).sum()
    return "." if votes > 0 else "," if votes else None


def _vote(text: str) -> int:
    return bool(_plain(text, ".")) - bool(_plain(text, ",")) if "," in text or "." in text else 0
