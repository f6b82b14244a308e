"""Notes are remarks that come with a result. Any code may make one, and its caller collects them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from slang.core.errors import listing
from slang.core.tags import stored

# What a note is about: the model that it starts with, as in "lm: ...", or else its first quoted name.
_SUBJECT = re.compile(r"^[\w.]+(?=: )|(?<=`)[^`]+(?=`)")
_ROWS = re.compile(r"\b[\d,]+ rows?\b")


@stored("note")
@dataclass(frozen=True)
class Note:
    """A note is one remark. If it `warns`, it casts doubt on a prediction and becomes a Python warning."""

    message: str
    names: tuple[str, ...] = ()
    warns: bool = False

    def __str__(self) -> str:
        return f"{self.message}: {listing(self.names)}." if self.names else self.message


_collected: ContextVar[list[Note] | None] = ContextVar("notes", default=None)
listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)
doubts: ContextVar[list[Note] | None] = ContextVar("doubts", default=None)


def announce(message: str) -> None:
    """Tell a waiting user what is taking the time. Unlike a note, this is no part of the result."""
    if tell := listener.get():
        tell(message)


def note(message: str, names: Iterable[str] = (), *, warns: bool = False) -> None:
    """Make a note. Notes with the same message merge, so what varies between folds belongs in `names`."""
    if (notes := _collected.get()) is not None:
        notes.append(Note(message, tuple(names), warns))


def pass_on(notes: Iterable[Note]) -> None:
    """Repeat, for the current collector, notes that were collected elsewhere or earlier."""
    for each in notes:
        note(each.message, each.names, warns=each.warns)


@contextmanager
def collecting() -> Iterator[list[Note]]:
    notes: list[Note] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


@contextmanager
def predicting() -> Iterator[None]:
    """Wrap a prediction that the user asked for, and copy its notes that warn to `doubts`."""
    with collecting() as notes:
        yield
    pass_on(notes)
    if (found := doubts.get()) is not None:
        found.extend(each for each in notes if each.warns)


def merged(notes: Iterable[Note]) -> tuple[Note, ...]:
    names: dict[Note, dict[str, None]] = {}
    for each in notes:
        names.setdefault(replace(each, names=()), {}).update(dict.fromkeys(each.names))
    return tuple(replace(each, names=tuple(found)) for each, found in names.items())


def worded(notes: Iterable[Note]) -> tuple[str, ...]:
    """Return notes as users read them. Those that differ only in subject and count of rows become one."""
    alike: dict[object, list[Note]] = {}
    for each in merged(notes):
        alike.setdefault((_pattern(each.message), frozenset(each.names)), []).append(each)
    return tuple(
        f"{first} The same holds for {_subjects(others)}." if others else str(first)
        for first, *others in alike.values()
    )


def _pattern(message: str) -> str:
    """Return the message without its subject and its count of rows."""
    if not (subject := _SUBJECT.search(message)):
        return message
    quoted = re.sub(rf"(?<=[`(]){re.escape(subject[0])}(?=[`)])", "", message[subject.end() :])
    return _ROWS.sub("", message[: subject.start()] + quoted, count=1)


def _subjects(notes: list[Note], most: int = 6) -> str:
    named = []
    for each in notes[:most]:
        subject, rows = _SUBJECT.findall(each.message)[0], _ROWS.search(each.message)
        named.append(f"`{subject}` ({rows[0]})" if rows else f"`{subject}`")
    more = f" and {len(notes) - most:,} more" if len(notes) > most else ""
    return ", ".join(named) + more
