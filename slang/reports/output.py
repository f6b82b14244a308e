"""The output is what a run gives back, before any renderer has seen it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from slang.core.errors import SlangError

if TYPE_CHECKING:
    from slang.core.subject import Subject
    from slang.reports.blocks import Shown


@dataclass(frozen=True)
class Diagnostic:
    """A diagnostic is an error with its place in the spec.

    Lines and columns count from 1, and the end is just past the last character.
    """

    message: str
    hint: str | None = None
    line: int | None = None
    column: int | None = None
    end_line: int | None = None
    end_column: int | None = None

    @staticmethod
    def of(error: SlangError, source: str) -> Diagnostic:
        if error.span is None:
            return Diagnostic(error.message, error.hint)
        start, end = (position(source, offset) for offset in error.span)
        return Diagnostic(error.message, error.hint, *start, *end)


def position(source: str, offset: int) -> tuple[int, int]:
    return source.count("\n", 0, offset) + 1, offset - source.rfind("\n", 0, offset)


@dataclass(frozen=True)
class Section:
    """A section is the outcome of one statement. One that binds a name shows nothing, but may have notes.

    `comment` is the comment above the statement.
    """

    line: int
    shown: Shown | None = None
    notes: tuple[str, ...] = ()
    subject: Subject | None = None
    comment: str = ""


@dataclass
class Output:
    """This is everything that one run of a spec showed, read and found wrong.

    `status` is the exit status: 0 done, 1 a model failed or the run broke off, 2 the spec is wrong.

    `finished` says that a run got through every statement, though models may have failed.
    `files` has the files it read, and `checksums` their SHA-256 by the names that the spec gave them.
    `seeds` has each seed that a statement ran with, `given` describes the values that the host bound, and
    `command` is the command line that repeats the run. `comment` is the comment that opens the spec.
    """

    source: str
    name: str = "spec"
    seeds: list[int] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    errors: list[Diagnostic] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    given: dict[str, str] = field(default_factory=dict)
    command: str = ""
    comment: str = ""
    status: int = 0
    finished: bool = False
