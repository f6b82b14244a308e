"""This module suggests what could be typed at the cursor."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from slang.core.declaration import REST
from slang.core.params import spelled
from slang.data.bundled import BUNDLED
from slang.editor.about import about_column, about_value, first_sentence
from slang.editor.cursor import VALUE_ENDS, Cursor, locate
from slang.editor.slots import RESULT_PARAM, OpenCall, Slot, slot_at
from slang.editor.surroundings import Surroundings
from slang.engine.results.result import StudyResult
from slang.session.help import param_text
from slang.syntax.deparse import quoted_name
from slang.syntax.parser import WORDS

MOST = 1000


@dataclass(frozen=True)
class Suggestion:
    """A suggestion is one completion, whose `text` replaces what is between `start` and the cursor.

    `name` is the thing itself, unquoted. `kind` is a declaration's kind, or one of column, binding, label,
    parameter, word, data, file and folder.
    """

    name: str
    kind: str
    detail: str = ""
    text: str = ""
    start: int = 0


def complete(text: str, offset: int, surroundings: Surroundings) -> list[Suggestion]:
    cursor = locate(text, offset)
    closed = bool(cursor.quote) and cursor.quote in text[offset:].partition("\n")[0]
    word = cursor.word.replace("\\\\", "\\") if cursor.quote else cursor.word
    written = (_written(each, cursor, closed) for each in matching(candidates(cursor, surroundings), word))
    return [each for each in written if each.text]


def matching(found: Iterable[Suggestion], word: str) -> list[Suggestion]:
    """Return the suggestions that start with the word in any case, or else those that contain it."""
    distinct = list({(each.name, each.kind): each for each in found}.values())
    folded = word.casefold()
    starting = [each for each in distinct if each.name.casefold().startswith(folded)]
    starting.sort(key=lambda each: not each.name.startswith(word))
    holding = (each for each in distinct if len(word) > 1 and folded in each.name.casefold())
    return (starting or list(holding))[:MOST]


def candidates(cursor: Cursor, surroundings: Surroundings) -> Iterator[Suggestion]:
    """Yield everything that could stand at the cursor, the likeliest first."""
    inner = cursor.brackets[-1]
    if cursor.in_comment or (inner.tokens and inner.tokens[-1].type in VALUE_ENDS):
        return
    slot, call = slot_at(cursor)
    known = surroundings.at(cursor)
    if slot.picked is not None:
        yield from _parts(slot.picked, known)
    elif cursor.quote in ("'", '"'):
        yield from _in_string(cursor, slot, known)
    else:
        starts_argument = call and inner.call in (call.declaration.name, *call.declaration.aliases)
        parameters = list(_parameters(call)) if call and starts_argument and not inner.tokens else []
        yield from _names(replace(slot, calls=()) if cursor.quote else slot, known, parameters)


def _parameters(call: OpenCall) -> Iterator[Suggestion]:
    for name in call.vacant:
        if name != REST and call.params[name] is not RESULT_PARAM:
            yield Suggestion(name, "parameter", param_text(call.params[name]))


def _names(slot: Slot, known: Surroundings, parameters: list[Suggestion]) -> Iterator[Suggestion]:
    if slot.table is None and not slot.calls:
        yield from parameters
    for word in slot.words:
        yield Suggestion(word if isinstance(word, str) else spelled(word), "word")
    yield from (Suggestion(label, "label") for label in slot.labels)
    if slot.table is not None:
        yield from _columns(slot.table, known)
    if slot.bindings:
        for name, value in known.state.bindings.items():
            yield Suggestion(name, "binding", about_value(value))
    if slot.files and slot.calls:
        yield from _bundled()
    yield from parameters
    for each in slot.calls:
        yield from (Suggestion(name, each.kind, first_sentence(each)) for name in (each.name, *each.aliases))


def _in_string(cursor: Cursor, slot: Slot, known: Surroundings) -> Iterator[Suggestion]:
    yield from (Suggestion(word, "word") for word in slot.words if isinstance(word, str))
    if slot.files:
        yield from paths(cursor.word, known.folder)
        if slot.calls or cursor.brackets[-1].call == "read":
            yield from _bundled()
    elif slot.table is not None:
        table = known.table(slot.table)
        for bracket in cursor.brackets[-2:]:
            if bracket.ends_with("NAME", "COMPARE") or bracket.ends_with("NAME", "SPECIAL", "NAME", "OPEN"):
                name = bracket.tokens[-2 if bracket.ends_with("COMPARE") else -4].strip("`")
                yield from (
                    Suggestion(level, "word") for level in (table[name].levels if name in table else ())
                )
                return
        yield from _columns(slot.table, known)


def _parts(source: str, known: Surroundings) -> Iterator[Suggestion]:
    if not source:
        return
    if not isinstance(result := known.value(source), StudyResult):
        yield from _columns(source, known)
        return
    names = [entry.candidate.name for entry in result.possible]
    yield from (Suggestion(label, "label", "model") for label in [*names, *result.labels()])
    if result.study.on:
        yield Suggestion("best", "label", f"the best model by {result.study.metrics[0].name}")


def _columns(source: str, known: Surroundings) -> Iterator[Suggestion]:
    for name, column in known.table(source).columns.items():
        yield Suggestion(name, "column", about_column(column))


def _bundled() -> Iterator[Suggestion]:
    return (Suggestion(name, "data", about) for name, about in BUNDLED.items())


def paths(typed: str, folder: Path) -> list[Suggestion]:
    """Return the files and folders beside a half-typed path. Hidden ones show once a dot is typed."""
    parent, slash, start = typed.rpartition("/")
    found = []
    with suppress(OSError, ValueError), os.scandir(folder / os.path.expanduser(parent + slash)) as entries:
        for entry in entries:
            if start.startswith(".") or not entry.name.startswith("."):
                kind, end = ("folder", "/") if os.path.isdir(entry) else ("file", "")
                found.append(Suggestion(parent + slash + entry.name + end, kind))
    return sorted(found, key=lambda each: each.name.casefold())


def _written(found: Suggestion, cursor: Cursor, closed: bool) -> Suggestion:
    """Return the suggestion with its text as a spec spells it, or with none if it cannot be spelt here."""
    name, quote = found.name, cursor.quote
    if quote in ("'", '"'):
        inside = name.replace("\\", "\\\\").replace(quote, "\\" + quote)
        text = "".join(char if char >= " " else f"\\u{ord(char):04x}" for char in inside)
        text += "" if closed or found.kind == "folder" else quote
    elif set(name) & set("`\n\r"):
        text = ""
    elif quote:
        text = name if closed else name + quote
    elif found.kind == "word":
        text = name if name in WORDS else spelled(name)
    elif found.kind == "parameter":
        text = f"{name}="
    else:
        text = f"`{name}`" if name in WORDS else quoted_name(name)
    return replace(found, text=text, start=cursor.start)
