"""This module puts text and data into HTML, so that none of it is read as markup."""

from __future__ import annotations

import base64
import gzip
import html
from collections.abc import Mapping

from slang.render.text import quoted_parts, visible


def escaped(text: str) -> str:
    return html.escape(visible(text))


def explained(name: str, terms: Mapping[str, str]) -> str:
    """Return a name with its meaning on hover, if it has one. A variant has the meaning of its model."""
    meaning = terms.get(name) or terms.get(name.partition("(")[0])
    return f'<abbr title="{escaped(meaning)}">{escaped(name)}</abbr>' if meaning else escaped(name)


def prose(text: str, terms: Mapping[str, str] | None = None) -> str:
    """Return a sentence as HTML, with its names in backticks set as code."""

    def line(words: str) -> str:
        return "".join(
            f"<code>{explained(part, terms or {})}</code>" if quoted else escaped(part)
            for part, quoted in quoted_parts(words)
        )

    return "<br>".join(map(line, text.split("\n")))


def packed(text: str) -> str:
    """Return text in the compact form that the page's script unpacks when it is wanted."""
    return base64.b64encode(gzip.compress(text.encode(errors="replace"), 6, mtime=0)).decode()


def panned(inner: str) -> str:
    """Return HTML in a box that scrolls sideways if it is too wide."""
    return f'<div class="pan"><div class="scroll" tabindex="0">{inner}</div></div>'
