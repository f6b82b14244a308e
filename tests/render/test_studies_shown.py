"""Whole studies on the page and in the terminal."""

import io
import re

from support import run_spec

from slang.render.console import Screen
from slang.render.html import render_page
from slang.render.terminal import render_section


def test_the_page_leads_with_a_finding_once():
    page = render_page(
        run_spec("data(mtcars); fit <- mpg ~ wt | lm; null | cv(4)\nscores(fit); compare(fit)")
    )
    (lead,) = re.findall(r'<div class="lead">.*?</div>', page)
    assert lead.count("predicted best") == 1


def test_regions_differ_by_more_than_colour(monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    (section,) = run_spec("data(iris); Species ~ . | lda | boundary(Petal.Length, Petal.Width)").sections
    screen = io.StringIO()
    Screen(screen).print(render_section(section, 80))
    assert "\x1b[" in screen.getvalue()
    assert all(fill * 3 in screen.getvalue() for fill in ".:'")


def test_fractional_times_are_told_apart():
    (section,) = run_spec("seq(1998, 1998.25, length.out=4)").sections
    screen = io.StringIO()
    Screen(screen).print(render_section(section, 80))
    assert screen.getvalue().split()[-4:] == ["1998.000", "1998.083", "1998.167", "1998.250"]
