"""The page as its reader uses it: in Chromium on a desktop and a phone, and on paper."""

import csv
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from browser import DESKTOP, PHONE, Browser
from support import run_spec

from slang.data.table import Column, Table
from slang.render.html import render_page
from slang.reports.blocks import Axis, Branch, Chart, Grid, Layer, Tree

WIDE = Table.of({f"column{at}": np.arange(90) + 1000 * at + 0.5 for at in range(1, 21)})


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program or os.name != "posix":
        pytest.skip("Chromium is not on PATH.")
    browser = Browser(program, tmp_path_factory.mktemp("browser"))
    yield browser
    browser.close()


def test_on_a_phone_in_the_dark_names_appear_as_typed(browser, output_of, awkward, typed):
    names = awkward["text"].text
    page = render_page(output_of(*awkward.values(), notes=(names,), source=names))
    assert not re.search(r'(href|src)="(?!#|data:)|url\((?!#)|@import', page)
    seen = browser.open(page, PHONE, dark=True).look("""return {
      texts: all("p.plain, .note, table, svg, .rules, .spec").map((each) => each.textContent),
      overflow: document.documentElement.scrollWidth - innerWidth,
      ink: getComputedStyle(all("svg text").find((each) => each.textContent == "lines")).fill,
      paper: getComputedStyle(document.documentElement).backgroundColor,
    }""")
    assert len(seen["texts"]) == 9
    assert [name for text in seen["texts"] for name in typed if name not in text] == []
    assert seen["overflow"] == 0
    assert (seen["ink"], seen["paper"]) == ("rgb(228, 232, 238)", "rgb(20, 23, 28)")


def test_a_table_sorts_only_if_the_page_has_all_of_its_rows(browser, output_of):
    grid = Grid(Table.of({"model": ["a", "b", "c", "d"], "value": [10, None, -2, 9]}), bars="value", most=3)
    browser.open(render_page(output_of(Grid(Table.of({"long": np.arange(201.0)})), grid)))
    assert browser.look("""return all("th button").map((each) => each.innerText)""") == ["model", "value"]
    assert browser.look("""
      const rows = () => all("tbody tr", all("table")[1]).filter((row) => row.offsetHeight);
      const order = () => rows().map((row) => row.cells[0].innerText).join("");
      const after = (selector) => { all(selector).pop().click(); return order(); };
      return [order(), after("th button"), after("th button"), after(".grid summary")];
    """) == ["abc", "cda", "adc", "adcb"]


def test_a_table_is_copied_and_downloaded_whole_with_no_formula(browser, output_of):
    texts = ["=1+1", "@A1", 'a,"b"', "x\t=2+2", "收入</script>"] * 100
    browser.open(render_page(output_of(Grid(Table.of({"=name": texts, "value": -np.arange(1, 501) / 7})))))
    with browser.download(".save").open(encoding="utf-8-sig", newline="") as file:
        head, *rows = saved = list(csv.reader(file))
    assert head == ["'=name", "value"]
    assert [text for text, _ in rows] == ["'=1+1", "'@A1", *texts[2:5]] * 100
    assert [float(value) for _, value in rows] == list(-np.arange(1, 501) / 7)
    copied = browser.look("""
      all(".copy")[0].click();
      while (!all("[role=status]")[0].textContent) await frames();
      return navigator.clipboard.readText();""")
    assert list(csv.reader(copied.splitlines(), delimiter="\t")) == saved


def tip_at(browser, marks, index, tap=False):
    x, y = browser.look(f"""
      const mark = all('{marks}')[{index}];
      mark.scrollIntoView({{block: "center"}});
      const box = mark.getBoundingClientRect();
      return [box.x + box.width / 2, box.y + box.height / 2];""")
    if tap:
        browser.call("Input.dispatchTouchEvent", type="touchStart", touchPoints=[{"x": x, "y": y}])
        browser.call("Input.dispatchTouchEvent", type="touchEnd", touchPoints=[])
    else:
        browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
    text, *spot = browser.look("""
      await frames(); await all("figure")[0].tips; await frames();
      const box = all(".spot")[0].getBoundingClientRect();
      return [all(".tip")[0].textContent, box.x + box.width / 2, box.y + box.height / 2];""")
    assert spot == pytest.approx([x, y], abs=1.5)
    return text


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_a_mark_gives_its_values_on_hover_and_at_a_tap(browser, output_of, width):
    layer = Layer("points", np.arange(3), np.array([1.5, 123.4567, 20]), "<b>")
    chart = Chart("", Axis("kind", ticks=("a", "b", "c")), Axis("size", "log"), (layer,), flipped=True)
    browser.open(render_page(output_of(chart)), width)
    assert tip_at(browser, "g[clip-path] > use", 1, tap=width == PHONE) == "<b>\nkind: b\nsize: 123.4567"


def test_a_roc_curve_gives_its_threshold(browser):
    output = run_spec("data(mtcars); am ~ cyl | glm | resub; roc")
    row = output.sections[0].shown.tables[0].rows()[1]
    assert tip_at(browser.open(render_page(output)), "g[clip-path] > use", 1).splitlines()[1:] == [
        f"false positive rate: {row['fp_rate']:.7g}",
        f"true positive rate: {row['tp_rate']:.7g}",
        f"threshold: {row['threshold']:.7g}",
    ]


def test_on_a_phone_text_can_be_read_and_what_is_wide_says_so(browser, output_of, awkward):
    leaves = [Branch(1, f"variable >= {at}", "answer", "n=1,000, 20 wrong", True) for at in range(9)]
    tree, dates = Tree((Branch(0, "root", "a", "n=2", False), *leaves)), Column(np.arange(90.0), "date")
    grid = Grid(WIDE.with_columns({"day": dates}), most=3)
    seen = browser.open(render_page(output_of(tree, grid, awkward["legend"])), PHONE).look("""
      await frames();
      const scale = ({a, b} = {a: 1, b: 0}) => Math.hypot(a, b);
      const size = (each) => parseFloat(getComputedStyle(each).fontSize) * scale(each.getScreenCTM?.());
      const day = document.createRange();
      day.selectNodeContents(all("td.date")[0]);
      return {
        smallest: Math.min(...all("body *:not(g, path, use, defs, clipPath, rect, svg)").map(size)),
        cues: all(".pan").map((each) => getComputedStyle(each, "::before").content.includes("sideways")),
        root: all(".tree text")[0].getBoundingClientRect().x,
        lines: day.getClientRects().length,
        overflow: document.documentElement.scrollWidth - innerWidth,
      };""")
    assert seen.pop("smallest") >= 10
    assert seen.pop("root") == pytest.approx(PHONE / 2, abs=20)
    assert seen == {"cues": [True, True, False], "lines": 1, "overflow": 0}


def test_on_a_phone_the_current_section_and_the_contents_stay_in_view(browser):
    browser.open(render_page(run_spec("# Cars\nmtcars\n# Flowers\niris")), PHONE)
    assert browser.look("""
      const bar = all("nav summary")[0], link = all("nav a")[1];
      const seen = [link.checkVisibility()];
      bar.click();
      seen.push(link.checkVisibility());
      link.click();
      scrollBy(0, 500);
      await frames();
      return [...seen, link.checkVisibility(), bar.getBoundingClientRect().top, bar.innerText];
    """) == [False, True, False, 0, "Contents Flowers"]


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="poppler is not on PATH.")
def test_print_keeps_every_column_and_repeats_the_header(browser, output_of):
    pdf = browser.open(render_page(output_of(Grid(WIDE, best=(0,))))).pdf()
    text = subprocess.run(
        ["pdftotext", "-layout", pdf, "-"], capture_output=True, text=True, check=True
    ).stdout
    cells = {f"{value:.1f}" for column in WIDE.columns.values() for value in column.values}
    assert cells | set(WIDE.columns) <= set(text.split())
    sheets = [sheet.split() for sheet in text.split("\f") if cells & set(sheet.split())]
    assert len(sheets) > 3
    assert [sheet[0] for sheet in sheets[1:]] == ["column1"] * (len(sheets) - 1)
    assert browser.look("""return all("table").length""") == 1
