import html
import json
import os
import re
import shutil
import subprocess

import pytest

from slang.data.table import Table
from slang.render.html import render_fragment, render_page
from slang.reports.blocks import Grid, Text
from slang.reports.output import Diagnostic

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
)
# The report's policy lets no other script run, so a page around it does the looking, at a phone's width.
FRAME = """<!doctype html><meta charset="utf-8"><iframe src="page.html" width="360" height="700"></iframe>
<output></output><script>
onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  document.querySelector("output").textContent = JSON.stringify((() => { LOOK })());
};
</script>"""


@pytest.fixture
def browse(tmp_path):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not chromium:
        pytest.skip("Chromium is not on PATH.")

    def browse(page, look, *flags):
        (tmp_path / "page.html").write_text(page, encoding="utf-8")
        (tmp_path / "frame.html").write_text(FRAME.replace("LOOK", look), encoding="utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        command = [chromium, *FLAGS.split(), *as_root, *flags, f"--user-data-dir={tmp_path / 'profile'}"]
        command.append((tmp_path / "frame.html").as_uri())
        dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
        return json.loads(html.unescape(re.findall("<output>(.*)</output>", dom)[0]))

    return browse


def test_the_finding_comes_first_and_the_spec_last(output_of):
    blocks = Text("y ~ x", "title"), Text("Scores", "heading"), Text("`rf` is best.", "finding")
    errors = [Diagnostic("It broke.", "Mend it.", 1, 9, 1, 11)]
    page = render_page(
        output_of(*blocks, notes=("A note.",), seed=364, checksums={"a.csv": "f00d"}, errors=errors)
    )
    parts = [
        "<code>rf</code> is best.",
        "<mark>lm</mark>",
        "Contents",
        "<h3",
        "A note.",
        '"k">~<',
        "364<",
        "f00d",
    ]
    positions = [page.index(part) for part in parts]
    assert positions == sorted(positions)
    assert set(re.findall('href="#(.*?)"', page)) == set(re.findall(' id="(.*?)"', page))


def test_the_title_is_the_specs_name_without_its_folder(output_of):
    assert "<title>&lt;b&gt;.sl · slang report<" in render_page(output_of(name="private/<b>.sl"))


def test_a_fragment_styles_only_itself(output_of, awkward):
    fragment = render_fragment(output_of(awkward["cells"], awkward["tree"]))
    (style,) = re.findall("<style.*?>(.*?)</style>", fragment, re.DOTALL)
    rules = re.findall(r"([^{}]+)\{", re.sub(r"/\*.*?\*/|@media print \{", "", style))
    assert len(rules) > 20
    assert all(selector.strip().startswith(".slang") for rule in rules for selector in rule.split(","))


def test_on_a_phone_in_the_dark_names_appear_as_typed(browse, output_of, awkward, typed):
    names = awkward["text"].text
    page = render_page(output_of(*awkward.values(), notes=(names,), source=names))
    assert not re.search(r'(href|src)="(?!#|data:)|url\((?!#)|@import', page)
    look = """return {
      texts: all("p.plain, .note, table, svg, .rules, .spec").map((each) => each.textContent),
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      ink: getComputedStyle(all("svg text").find((each) => each.textContent == "lines")).fill,
      paper: getComputedStyle(page.documentElement).backgroundColor,
    }"""
    seen = browse(page, look, "--blink-settings=preferredColorScheme=0")
    assert len(seen["texts"]) == 9
    assert [name for text in seen["texts"] for name in typed if name not in text] == []
    assert seen["overflow"] == 0
    assert (seen["ink"], seen["paper"]) == ("rgb(228, 232, 238)", "rgb(20, 23, 28)")


def test_tables_sort_and_unfold(browse, output_of):
    grid = Grid(Table.of({"model": ["a", "b", "c", "d"], "value": [10, None, -2, 9]}), bars="value", most=3)
    look = """
      const order = () => all("tbody tr").filter((tr) => tr.offsetHeight).map((tr) => tr.cells[0].innerText);
      const after = (selector) => { all(selector).pop().click(); return order().join(""); };
      return [order().join(""), after("th button"), after("th button"), after("summary")];"""
    assert browse(render_page(output_of(grid)), look) == ["abc", "cda", "adc", "adcb"]
