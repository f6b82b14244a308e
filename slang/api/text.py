"""This module renders an output as the plain text that a terminal would show."""

from __future__ import annotations

import io

from slang.reports.output import Output

WIDTH = 100


def as_text(output: Output, width: int = WIDTH) -> str:
    from slang.render.console import Screen
    from slang.render.diagnostics import render_diagnostic

    console = Screen(io.StringIO())
    console.width, console.no_color = width, True
    parts = [render_diagnostic(error, output.source, output.name) for error in output.errors]
    if output.sections:
        from slang.render.terminal import render_section

        parts[:0] = [render_section(section, width) for section in output.sections]
    # Printing would add styles wherever the environment forces them, as a notebook's does.
    return "".join(segment.text for part in parts for segment in console.render(part)).rstrip("\n")
