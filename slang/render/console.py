"""This module fits lines of text to the console. Errors are shown by it, so it imports nothing heavy."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import IO

from rich.console import Console, ConsoleOptions, RenderResult
from rich.segment import Segment
from rich.text import Text

from slang.render.palette import Palette
from slang.render.text import visible

NARROWEST = 20
_ASCII = str.maketrans(
    {
        "±": "+/-",
        "…": "...",
        "→": "->",
        "★": "*",
        "≤": "<=",
        "≥": ">=",
        "·": "-",
        "×": "x",
        "−": "-",
        "–": "-",
    }
    | dict(zip("─━│├└┌┐┘┤┬┴┼█", "-=|+`+++++++#"))
)


class Screen(Console):
    """A screen is a console that interprets no markup, and on which a series keeps its colour."""

    def __init__(self, file: IO[str] | None) -> None:
        super().__init__(file=file, markup=False, emoji=False, highlight=False, force_jupyter=False)
        self.palette = Palette()


@dataclass(frozen=True)
class Pen:
    """A pen makes text that one console can show, in lines of at most `width` cells."""

    console: Console
    width: int
    palette: Palette

    @property
    def unicode(self) -> bool:
        return self.console.encoding.startswith("utf")

    @property
    def coloured(self) -> bool:
        return self.console.color_system is not None and not self.console.no_color

    def safe(self, text: str) -> str:
        if self.unicode:
            return visible(text)
        encoding = self.console.encoding
        return visible(text).translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)

    def text(self, text: str, style: str = "") -> Text:
        return Text.assemble((self.safe(text), style))

    def wrapped(self, text: Text, width: int) -> list[Text]:
        if text.cell_len <= width:
            return [text]
        lines = list(text.wrap(self.console, max(width, 2), overflow="fold"))
        for line in lines:
            line.rstrip()
        return lines

    def filled(self, parts: Iterable[Text], width: int, gap: int = 1) -> list[Text]:
        """Fill lines with parts, breaking between parts if possible and within one only if needed."""
        lines: list[Text] = []
        for part in parts:
            if lines and lines[-1].cell_len + gap + part.cell_len <= width:
                lines[-1] += Text(" " * gap) + part
            else:
                lines += self.wrapped(part, width)
        return lines

    def prose(self, text: str, style: str = "", label: Text | None = None) -> Iterator[Text]:
        """Yield wrapped text whose later lines are indented by the width of the label."""
        margin = label or Text()
        for paragraph in text.split("\n"):
            for line in self.wrapped(self.text(paragraph, style), self.width - margin.cell_len):
                yield margin + line
                margin = Text(" " * margin.cell_len)


@dataclass(frozen=True)
class Lines:
    """This is a renderable for rich that draws its lines once it knows the console and its encoding."""

    draw: Callable[[Pen], Iterable[Text]]
    width: int | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        width = max(min(self.width or options.max_width, options.max_width), NARROWEST)
        palette = console.palette if isinstance(console, Screen) else Palette()
        pen = Pen(console, width, palette)
        for line in self.draw(pen):
            if not pen.coloured:  # With colour, a last space may be part of a shaded cell.
                line.rstrip()
            yield from line.render(console)
            yield Segment.line()
