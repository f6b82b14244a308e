"""This module gives the signature of the call being written, and help on the word under the pointer."""

from __future__ import annotations

from dataclasses import dataclass

from slang.compiler.catalog import named
from slang.core.declaration import REST
from slang.core.errors import Span
from slang.core.params import REQUIRED, spelled
from slang.editor.about import first_sentence
from slang.editor.completion import candidates
from slang.editor.cursor import locate
from slang.editor.slots import slot_at
from slang.editor.surroundings import Surroundings
from slang.session.help import help_text, param_text
from slang.syntax.parser import tokens
from slang.syntax.statements import span_of


@dataclass(frozen=True)
class Signature:
    """A signature lists a call's `params`. The one at `current` is being written; `doc` explains it."""

    name: str
    params: tuple[str, ...]
    current: int | None
    doc: str


def signature_at(text: str, offset: int) -> Signature | None:
    _, call = slot_at(locate(text, offset))
    if call is None:
        return None
    params = tuple(
        name if name == REST or param.default in (REQUIRED, None) else f"{name}={spelled(param.default)}"
        for name, param in call.params.items()
    )
    if call.current is None:
        return Signature(call.declaration.name, params, None, first_sentence(call.declaration))
    doc = param_text(call.params[call.current])
    return Signature(call.declaration.name, params, list(call.params).index(call.current), doc)


def hover_at(text: str, offset: int, surroundings: Surroundings) -> tuple[str, Span] | None:
    """Return help in plain text on the name or string at `offset`, and that word's span."""
    line_start = text.rfind("\n", 0, offset) + 1
    line = list(tokens(text[line_start:].partition("\n")[0]))
    for token, following in zip(line, [*line[1:], ""]):
        span = Span(*(line_start + end for end in span_of(token)))
        if token.type in ("NAME", "STRING") and span.start <= offset <= span.end:
            quoted = token[0] in "`'\""
            name = token[1:-1] if quoted else str(token)
            about = _about(name, following, text, span.end - quoted, surroundings)
            return (about, span) if about else None
    return None


def _about(name: str, following: str, text: str, end: int, surroundings: Surroundings) -> str | None:
    if following == "(":
        return help_text(name) if named(name) else None
    for each in candidates(locate(text, end), surroundings):
        if each.name == name and (each.kind == "parameter") == (following == "="):
            if any(declaration.kind == each.kind for declaration in named(name)):
                return help_text(name)
            return each.detail and f"{name}: {each.detail}"
    return None
