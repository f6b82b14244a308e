"""This module reads numbers as people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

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
    if dec == "." and PLAIN.fullmatch(text):
        return float(text)
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("’", "'")
    if text.lower() in ("inf", "+inf", "-inf", "infinity", "-infinity"):
        return float(text)
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    parts = _DRESSED.fullmatch(text) if len(text) < _LONGEST else None
    if not parts or not _BODY[dec].fullmatch(parts[3]):
        return np.nan
    bare = parts[1] + parts[2] + parts[4] + parts[3].translate(_BARE[dec])
    return float(bare) if PLAIN.fullmatch(bare) else np.nan


def is_number(text: str) -> bool:
    return not (np.isnan(number(text, ".")) and np.isnan(number(text, ",")))


def number_within(text: str) -> float:
    """Return the one number in a text such as `<1` or `12,5 kg`, or NaN if there is not exactly one."""
    found = _WITHIN.fullmatch(text) if len(text) < _LONGEST else None
    if not found:
        return np.nan
    value = number(found[1], ".")
    return number(found[1], ",") if np.isnan(value) else value


def decimal_mark(texts: Iterable[str]) -> str | None:
    """Return the decimal mark shown by most of the texts that can be read in only one way."""
    votes = sum(
        int(np.isnan(number(text, ","))) - int(np.isnan(number(text, ".")))
        for text in texts
        if "," in text or "." in text
    )
    return "." if votes > 0 else "," if votes else None
