import io

import numpy as np
import pytest

from slang.data.table import Table
from slang.render.console import Screen
from slang.render.terminal import render_section
from slang.reports.blocks import Axis, Branch, Chart, Grid, Layer, Shown, Text, Tree
from slang.reports.output import Output, Section

AWKWARD = ("<b>", "[red]", "a:smile:c", "$x$", "_x", "\x1b[31m", "收入", "a|b", "&amp;", "**x**", "</script>")


@pytest.fixture
def typed():
    """The awkward names, as a reader should see them."""
    return [name.replace("\x1b", "\\x1b") for name in AWKWARD]


@pytest.fixture
def awkward():
    """One block of each kind, made of names that some medium would interpret."""
    x = np.arange(len(AWKWARD), dtype=float)
    leaves = [Branch(1, name, name, name, True) for name in AWKWARD]
    lines = tuple(Layer("line", x, x + index, name) for index, name in enumerate(AWKWARD))
    return {
        "text": Text(" ".join(AWKWARD)),
        "cells": Grid(Table.of({"name": AWKWARD, "value": x})),
        "headings": Grid(Table.of({name: [1, 2] for name in AWKWARD})),
        "tree": Tree((Branch(0, "root", "a", "n=2", False), *leaves)),
        "legend": Chart("lines", Axis("x"), Axis("y"), lines),
        "ticks": Chart("bars", Axis(ticks=AWKWARD), Axis("y"), (Layer("bars", x, x + 1),), flipped=True),
    }


@pytest.fixture
def output_of():
    def output_of(*blocks, notes=(), source="y ~ x | lm", **more):
        return Output(source, sections=[Section(1, Shown((), blocks), notes)], **more)

    return output_of


class Terminal(io.TextIOWrapper):
    def isatty(self):
        return True


@pytest.fixture
def printed(monkeypatch):
    """What renderables put on one strict stream."""
    for name in ("NO_COLOR", "FORCE_COLOR", "TTY_COMPATIBLE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLORTERM", "truecolor")

    def printed(*renderables, width=80, encoding="utf-8", colour=False):
        monkeypatch.setenv("COLUMNS", str(width))
        stream = (Terminal if colour else io.TextIOWrapper)(io.BytesIO(), encoding, newline="\n")
        console = Screen(stream)
        for renderable in renderables:
            console.print(renderable, crop=False)
        stream.flush()
        return stream.buffer.getvalue().decode(encoding)

    return printed


@pytest.fixture
def screen(printed):
    def screen(*blocks, notes=(), width=80, **stream):
        return printed(render_section(Section(1, Shown((), blocks), notes), width), width=width, **stream)

    return screen
