"""This module defines the errors that users see when a spec or its input is wrong, and words hints."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

INTERNAL = "slang itself failed here"


class Span(NamedTuple):
    """A span is a stretch of a spec's text, given as character offsets."""

    start: int
    end: int


class SlangError(Exception):
    """This is an error that the user can mend. Code that knows no span lets `located` fill it in."""

    def __init__(self, message: str, hint: str | None = None, span: Span | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.span = span

    @property
    def parts(self) -> list[SlangError]:
        return [self]


class SeveralErrors(SlangError):
    """This error holds several independent errors, which are shown together."""

    def __init__(self, errors: list[SlangError]) -> None:
        super().__init__("\n".join(error.message for error in errors))
        self.errors = errors

    @property
    def parts(self) -> list[SlangError]:
        return self.errors


class RunAborted(SlangError):
    """This error says that the run cannot go on, though the spec may be right."""


class ErrorCollector:
    """An error collector gathers the errors of independent checks, so that users see them together."""

    def __init__(self) -> None:
        self.found: list[SlangError] = []

    def at(self, span: Span | None = None) -> located:
        """Return a context that keeps the errors raised in it."""
        return located(span, self.found)

    def raise_any(self) -> None:
        if self.found:
            raise self.found[0] if len(self.found) == 1 else SeveralErrors(self.found)


class located:
    """This context gives `span` to each error that has none yet. With `kept`, errors go there and no further.

    It is a class because a wide table enters it for each column, and a generator costs several times as much.
    """

    def __init__(self, span: Span | None, kept: list[SlangError] | None = None) -> None:
        self.span, self.kept = span, kept

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool | None:
        if not isinstance(error, SlangError):
            return None
        for part in error.parts:
            part.span = part.span or self.span
        if self.kept is not None:
            self.kept += error.parts
        return self.kept is not None


def unexpected(error: BaseException) -> RunAborted:
    """Return the error to show for an unforeseen exception. With SLANG_DEBUG set, raise it instead."""
    if isinstance(error, MemoryError):
        return RunAborted("This ran out of memory.", "Use fewer rows or columns.")
    if os.environ.get("SLANG_DEBUG"):
        raise error
    hint = "Please report it. SLANG_DEBUG=1 shows where."
    return RunAborted(f"{INTERNAL}: {type(error).__name__}: {error}", hint)


def require_extra(user: str, extra: str, package: str) -> None:
    """Raise an error if the package that one of slang's optional extras brings is not installed."""
    from importlib.util import find_spec

    if find_spec(package) is None:
        hint = f'In a clone of slang, run `pip install ".[{extra}]"`.'
        raise SlangError(f"{user} needs the `{extra}` extra, which is not installed.", hint)


def nearest(name: str, choices: Iterable[str], shortest: int = 5) -> str | None:
    """Return the choice that `name` is a near typo of, if any. Case and separators are ignored.

    In a name of fewer than `shortest` letters, another letter makes another word: `lag` is no slip for `log`.
    """
    typed = _letters(name)
    if not 0 < len(typed) <= 100:
        return None
    spellings = [(_letters(choice), choice) for choice in choices]
    for edits in range(3 if len(typed) >= 8 else 2):
        for letters, choice in spellings:
            short = max(len(typed), len(letters)) + (len(typed) != len(letters)) < shortest
            if _within(typed, letters, edits) and (not short or set(typed) == set(letters)):
                return choice
    return None


def _letters(name: str) -> str:
    return re.sub(r"[._\s]", "", name.casefold())


def _within(a: str, b: str, edits: int) -> bool:
    """Return whether `edits` letters added, dropped, changed or swapped can turn `a` into `b`."""
    if a == b or not edits or abs(len(a) - len(b)) > edits:
        return a == b
    same = next((at for at, (x, y) in enumerate(zip(a, b)) if x != y), min(len(a), len(b)))
    a, b = a[same:], b[same:]
    tries = (a[1:], b), (a, b[1:]), (a[1:], b[1:]), (a[1:2] + a[:1] + a[2:], b)
    return any(_within(first, second, edits - 1) for first, second in tries)


def did_you_mean(name: str, choices: Iterable[str], shortest: int = 5) -> str | None:
    close = nearest(name, choices, shortest)
    return close and f"Did you mean `{close}`?"


def suggest(name: str, choices: Iterable[str]) -> str | None:
    """Return a hint for an unknown name: the valid name that it misspells, or else the choices."""
    choices = list(choices)
    return did_you_mean(name, choices) or (f"Choose from {listing(choices, 12)}." if choices else None)


def listing(names: Iterable[object], most: int = 6) -> str:
    """Return the names in backticks, with a count in place of those after the first `most`."""
    quoted = [f"`{name}`" for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
