"""This module makes users' text safe to show."""

from __future__ import annotations

import re

from rich.cells import cell_len

# Control characters, line separators, the marks that reorder a line, and what no encoding or XML can hold.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """Spell out the characters that would act on a terminal, as in `\\x1b`."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, room: int, dots: str = "…") -> str:
    """Return as much of the text's start as fits in `room` cells. A Chinese character takes two."""
    if len(text) <= room // 2 or cell_len(text) <= room:
        return text
    kept = text[:room]
    while kept and (excess := cell_len(kept) + len(dots) - room) > 0:
        kept = kept[: -max(excess // 2, 1)]
    return kept + dots


def quoted_parts(text: str) -> list[tuple[str, bool]]:
    """Return the parts of a sentence, each with whether it is a name in backticks."""
    parts = re.split(r"(?<![\w`])`([^`]+)`(?![\w`])", text)
    return [(part, index % 2 == 1) for index, part in enumerate(parts) if part]
