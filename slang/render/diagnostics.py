"""This module shows an error in the terminal: its message, place, underlined source line and hint."""

from __future__ import annotations

from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import RenderableType
from rich.text import Text

from slang.render.console import Lines, Pen
from slang.render.text import shortened
from slang.reports.output import Diagnostic

TAB = "    "


def render_diagnostic(diagnostic: Diagnostic, source: str, name: str) -> RenderableType:
    return Lines(lambda pen: _lines(pen, diagnostic, source, name))


def place(diagnostic: Diagnostic, name: str) -> str:
    return ":".join(str(part) for part in (name, diagnostic.line, diagnostic.column) if part is not None)


def excerpt(diagnostic: Diagnostic, source: str) -> tuple[str, str, str] | None:
    """Return the error's first line in three parts: before the span, the span, and after it."""
    lines = source.split("\n")
    if diagnostic.line is None or diagnostic.line > len(lines):
        return None
    line = lines[diagnostic.line - 1].removesuffix("\r")
    start = (diagnostic.column or 1) - 1
    ends_here = diagnostic.end_line == diagnostic.line and diagnostic.end_column
    end = max(ends_here - 1, start) if ends_here else len(line)
    before, span, after = (part.replace("\t", TAB) for part in (line[:start], line[start:end], line[end:]))
    return before, span, after


def _lines(pen: Pen, diagnostic: Diagnostic, source: str, name: str) -> Iterator[Text]:
    yield from pen.prose(diagnostic.message, "bold", pen.text("Error: ", "bold red"))
    if parts := excerpt(diagnostic, source):
        number = f" {diagnostic.line} "
        blank = " " * len(number)
        yield from pen.prose(place(diagnostic, name), "dim", pen.text("at ".rjust(len(number) + 2), "dim"))
        before, span, after = _window(pen, *parts, room=pen.width - len(number) - 2)
        yield pen.text(number + "│ ", "dim") + Text.assemble(before, (span, "bold red"), after)
        underline = Text.assemble(" " * cell_len(before), ("^" * max(cell_len(span), 1), "bold red"))
        yield pen.text(blank + "│ ", "dim") + underline
    if diagnostic.hint:
        yield from pen.prose(diagnostic.hint, label=pen.text("Hint: ", "bold cyan"))


def _window(pen: Pen, before: str, span: str, after: str, room: int) -> tuple[str, str, str]:
    """Return as much of a line as fits, with the start of the span always in view."""
    dots = pen.safe("…")
    room -= not span
    before, span, after = (
        pen.safe(before[-room - 1 :]),
        pen.safe(span[: room + 1]),
        pen.safe(after[: room + 1]),
    )
    room_before = max(room // 3, room - cell_len(span) - min(cell_len(after), room // 4))
    before = shortened(before[::-1], room_before, dots)[::-1]
    room -= cell_len(before)
    if cell_len(span) + min(cell_len(after), len(dots)) > room:
        return before, shortened(span + dots, room, dots), ""
    return before, span, shortened(after, room - cell_len(span), dots)
