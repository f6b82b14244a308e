import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import pytest
from matplotlib import font_manager

from slang.core.errors import SlangError
from slang.data.table import Table
from slang.render.image import write_image
from slang.reports.blocks import Branch, Grid, Shown, Text, Tree


def written(path, *blocks):
    write_image(Shown((), blocks), path)
    return path.read_bytes()


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")])
def test_kinds(tmp_path, awkward, name, start):
    assert written(tmp_path / name, awkward["tree"]).startswith(start)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_charts_come_before_a_tree_and_become_panels(tmp_path, awkward):
    svg = written(tmp_path / "a.svg", awkward["tree"], awkward["legend"], awkward["ticks"])
    assert svg.count(b'id="axes_') == 2


def test_like_charts_are_told_apart_by_their_headings(tmp_path, awkward):
    blocks = Text("rf", "heading"), awkward["ticks"], Text("nb", "heading"), awkward["ticks"]
    assert b"<!-- nb: bars -->" in written(tmp_path / "a.svg", *blocks)


def test_a_shaded_grid_is_a_matrix(tmp_path):
    grid = Grid(Table.of({"actual": ["a", "b"], "a": [917, 3], "b": [0, 7]}), shaded=True)
    assert b"<!-- 917 -->" in written(tmp_path / "a.svg", grid)
    with pytest.raises(SlangError, match="2 tables"):
        written(tmp_path / "a.svg", grid, grid)


def test_a_grid_with_bars_is_a_bar_chart(tmp_path, awkward):
    assert b"<!-- $x$ -->" in written(tmp_path / "a.svg", Grid(awkward["cells"].table, bars="value"))


def test_nothing_to_draw(tmp_path, awkward):
    with pytest.raises(SlangError, match="no picture"):
        written(tmp_path / "a.png", awkward["cells"])
    assert not list(tmp_path.iterdir())


def test_chinese_uses_an_installed_font(tmp_path, awkward):
    if not any("CJK" in font.name for font in font_manager.fontManager.ttflist):
        pytest.skip("No CJK font is installed.")
    assert b"CJK" in written(tmp_path / "a.pdf", awkward["ticks"])


@pytest.mark.filterwarnings("ignore:Glyph")
def test_looking_for_a_font_logs_nothing(tmp_path, caplog):
    written(tmp_path / "a.png", Tree((Branch(0, "สวัสดี", "\U00013000", "", True),)))
    assert caplog.messages == []


def test_threads_and_the_hosts_settings_change_nothing(tmp_path, awkward):
    alone = written(tmp_path / "alone.svg", awkward["ticks"])
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30}), ThreadPoolExecutor(3) as pool:
        before = dict(dict.items(matplotlib.rcParams))
        assert set(pool.map(lambda n: written(tmp_path / f"{n}.svg", awkward["ticks"]), range(3))) == {alone}
        assert dict(dict.items(matplotlib.rcParams)) == before


def test_drawing_libraries_load_only_to_draw():
    code = (
        "import sys; from slang.render import html, image, markdown, terminal;"
        "sys.exit(bool({'matplotlib', 'plotext', 'pandas'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
