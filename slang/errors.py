"""What slang tells users when a spec or its input is wrong."""

from __future__ import annotations

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple


class Span(NamedTuple):
    """A stretch of a spec, as character offsets."""

    start: int
    end: int


class SlangError(Exception):
    """A mistake that the user can mend. Code that knows no span leaves it to `located`."""

    def __init__(self, message: str, hint: str | None = None, span: Span | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.hint = hint
        self.span = span

    @property
    def parts(self) -> list[SlangError]:
        return [self]


class SeveralErrors(SlangError):
    def __init__(self, errors: list[SlangError]) -> None:
        super().__init__("\n".join(error.message for error in errors))
        self.errors = errors

    @property
    def parts(self) -> list[SlangError]:
        return self.errors


class BrokeOff(SlangError):
    """The run cannot go on, though the spec may be right."""


class Deferred(SlangError):
    """Not a mistake, and never shown: this cannot be checked until something is fitted or mended."""

    def __init__(self) -> None:
        super().__init__("Not known yet.")


class Mistakes:
    """Gathers the errors of independent checks, so that users see them all at once."""

    def __init__(self) -> None:
        self.found: list[SlangError] = []

    @contextmanager
    def at(self, span: Span | None = None) -> Iterator[None]:
        try:
            with located(span):
                yield
        except SlangError as error:
            self.found += error.parts

    def raise_real(self) -> None:
        """Raises what was found, unless it was all Deferred."""
        self.found = [error for error in self.found if not isinstance(error, Deferred)]
        self.raise_any()

    def raise_any(self) -> None:
        if self.found:
            raise self.found[0] if len(self.found) == 1 else SeveralErrors(self.found)


@contextmanager
def located(span: Span | None) -> Iterator[None]:
    """Points errors that have no place yet at `span`."""
    try:
        yield
    except SlangError as error:
        for part in error.parts:
            part.span = part.span or span
        raise


def nearest(name: str, choices: Iterable[str]) -> str | None:
    folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(name.casefold()[:100], folded, n=1, cutoff=0.6)
    return folded[close[0]] if close else None


def suggest(name: str, choices: Iterable[str]) -> str | None:
    """A hint for an unknown name: the nearest valid one, else what there is to choose from."""
    choices = list(choices)
    if close := nearest(name, choices):
        return f"Did you mean `{close}`?"
    return f"Choose from {listing(choices, 12)}." if choices else None


def listing(names: Iterable[object], most: int = 6) -> str:
    """Names in backticks, cut short when there are many."""
    quoted = [f"`{name}`" for name in names]
    more = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
