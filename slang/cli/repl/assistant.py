"""This module adapts completion and signatures to prompt_toolkit. Users' text is given as plain text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from prompt_toolkit.completion import Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import StyleAndTextTuples

from slang.cli.repl.commands import COMMANDS
from slang.compiler.catalog import declarations
from slang.data.bundled import BUNDLED
from slang.editor.about import first_sentence
from slang.editor.completion import Suggestion, complete, matching, paths
from slang.editor.hints import Signature
from slang.editor.surroundings import Surroundings
from slang.render.text import shortened, visible
from slang.session.help import KINDS

WIDEST = 60
_COMMAND = re.compile(r"\s*(?:(?P<topic>\?\s*|:help\s+)|(?P<file>:(?:run|save|report)!?\s+)|:)")


def completions(document: Document, known: Surroundings) -> Iterator[Completion]:
    typed = document.text_before_cursor
    if command := _COMMAND.match(typed):
        word = typed[command.end() :]
        offered = [(each, each.name, -len(word)) for each in matching(_for_command(command, word), word)]
    else:
        found = complete(document.text, len(typed), known)
        offered = [(each, each.text, each.start - len(typed)) for each in found]
    for each, text, start in offered:
        name = f"{each.name}=" if each.kind == "parameter" else each.name
        if each.kind in ("file", "folder"):
            name = name[name.rfind("/", 0, -1) + 1 :]
        detail = f"{each.kind}: {each.detail}" if each.kind in KINDS else each.detail
        display, meta = (shortened(visible(part), WIDEST) for part in (name, detail))
        yield Completion(text, start, display, meta)


def _for_command(command: re.Match[str], word: str) -> list[Suggestion]:
    if command["file"]:
        return paths(word, Path())
    if command["topic"]:
        declared = [Suggestion(each.name, each.kind, first_sentence(each)) for each in declarations()]
        return declared + [Suggestion(name, "data", about) for name, about in BUNDLED.items()]
    return [Suggestion(name, "command", each.about) for name, each in COMMANDS.items()]


def signature_lines(signature: Signature, width: int) -> StyleAndTextTuples:
    """Return two lines: the call with the current parameter in view, and what that parameter means."""
    params, current, first = signature.params, signature.current or 0, 0
    while first < current and len(signature.name + ", ".join(params[first : current + 1])) + 9 > width:
        first += 1
    last = len(params)
    while last > current + 1 and len(signature.name + ", ".join(params[first:last])) + 9 > width:
        last -= 1
    line: StyleAndTextTuples = [("class:call", f" {signature.name}"), ("", "(…, " if first else "(")]
    for index in range(first, last):
        style = "class:current" if index == signature.current else ""
        line += [("", ", " if index > first else ""), (style, params[index])]
    more = ", …" if last < len(params) else ""
    return [*line, ("", f"{more})\n {shortened(signature.doc, width - 2)}")]
