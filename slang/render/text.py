"""Users' text, made safe to show."""

from __future__ import annotations

import re

# Control characters, line separators, the marks that reorder a line, and what no encoding or XML can hold.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """The text as typed, with characters that would act on a terminal spelled out, as in `\\x1b`."""
    return _UNSEEN.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
