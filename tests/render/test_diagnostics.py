import subprocess
import sys

import pytest
from rich.cells import cell_len

from slang.core.errors import SlangError, Span
from slang.render.diagnostics import render_diagnostic
from slang.reports.output import Diagnostic


def pointing_at(word, source):
    start = source.index(word)
    error = SlangError("No such thing.", "Did you mean `rf`?", Span(start, start + len(word)))
    return render_diagnostic(Diagnostic.of(error, source), source, "a.sl")


def test_layout(printed):
    assert printed(pointing_at("rff", "data(iris)\r\ny ~ . | rff\r\n")).splitlines() == [
        "Error: No such thing.",
        "  at a.sl:2:9",
        " 2 │ y ~ . | rff",
        "   │         ^^^",
        "Hint: Did you mean `rf`?",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "ascii"])
@pytest.mark.parametrize("before", ["", "\t\t", "收入 ~ ", "\x1b[2J", "e\u0301 ", "x + " * 50_000, "收" * 99])
@pytest.mark.parametrize("after", ["", " + 入" * 500])
def test_the_underline_is_under_the_span(printed, before, after, encoding):
    lines = printed(pointing_at("WRONG", before + "WRONG" + after), encoding=encoding).splitlines()
    assert cell_len(lines[2].partition("WRONG")[0]) == lines[3].index("^^^^^")
    assert lines[3].count("^") == 5
    assert max(map(cell_len, lines)) <= 80


@pytest.mark.parametrize(
    ("word", "source", "carets"),
    [("收入", "a 收入", 4), ("f(\n)", "a f(\n)", 2), ("", "", 1), ("x" * 500, "x" * 500, 75)],
)
def test_the_length_of_the_underline(printed, word, source, carets):
    assert printed(pointing_at(word, source)).count("^") == carets


def test_an_error_with_no_place(printed):
    assert printed(render_diagnostic(Diagnostic("No [red]file."), "", "a.sl")) == "Error: No [red]file.\n"


def test_showing_an_error_needs_no_numpy():
    code = "import sys, slang.render.diagnostics; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
