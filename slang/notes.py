"""Remarks that come with a result. Any code may make one; whoever runs that code collects them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from slang.errors import listing


@dataclass(frozen=True)
class Note:
    message: str
    names: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.message}: {listing(self.names)}." if self.names else self.message


_collected: ContextVar[list[Note] | None] = ContextVar("notes", default=None)
listener: ContextVar[Callable[[str], None] | None] = ContextVar("listener", default=None)


def announce(message: str) -> None:
    """Tells someone who is waiting what takes the time. Unlike a note, it is no part of the result."""
    if tell := listener.get():
        tell(message)


def note(message: str, names: Iterable[str] = ()) -> None:
    """Makes a remark. Notes with one message merge, so what varies between folds belongs in `names`."""
    if (notes := _collected.get()) is not None:
        notes.append(Note(message, tuple(names)))


def pass_on(notes: Iterable[Note]) -> None:
    """Makes again the notes that were collected elsewhere, or earlier."""
    for each in notes:
        note(each.message, each.names)


@contextmanager
def collecting() -> Iterator[list[Note]]:
    notes: list[Note] = []
    token = _collected.set(notes)
    try:
        yield notes
    finally:
        _collected.reset(token)


def merged(notes: Iterable[Note]) -> tuple[Note, ...]:
    names: dict[str, dict[str, None]] = {}
    for each in notes:
        names.setdefault(each.message, {}).update(dict.fromkeys(each.names))
    return tuple(Note(message, tuple(found)) for message, found in names.items())
