import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rich.cells import cell_len

from slang.render.figure import chart_picture
from slang.render.html import render_fragment
from slang.render.palette import Palette
from slang.render.scale import Scale
from slang.render.scene import Box, scene_of
from slang.render.terminal import render_section
from slang.reports.blocks import Axis, Chart, Layer, Shown
from slang.reports.output import Section

MARKS = ("line", "points", "bars", "box", "band", "segments", "regions", "guide")


def lines(*names, **more):
    x = np.arange(3.0)
    layers = tuple(Layer("line", x, x + index, name) for index, name in enumerate(names))
    return Chart("Lines", Axis("x"), Axis("y"), layers, **more)


@pytest.mark.parametrize(
    ("scale", "values", "labels"),
    [
        ("linear", [0, 0.3, 1], ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]),
        ("linear", [1, 2, 3], ["1", "2", "3"]),
        ("linear", [0, 100_000], ["0", "20,000", "40,000", "60,000", "80,000", "100,000"]),
        ("log", [-3, 1], ["0.001", "0.01", "0.1", "1", "10"]),
        ("date", [-7670, -3318], ["1950", "1955", "1960"]),
        ("date", [0, 100], ["1970-01", "1970-02", "1970-03", "1970-04"]),
    ],
)
def test_ticks_are_round(scale, values, labels):
    assert [label for _, label in Scale.over(Axis("", scale), np.array(values, float)).ticks(6)] == labels


def test_a_box_has_tukeys_whiskers():
    box = Box.of(np.array([1.0, 2, 3, 4, 5, 6, 7, 8, 50]))
    assert (*box[:5], *box.outliers) == (1, 3, 5, 7, 8, 50)


def test_a_million_points_are_sampled_and_the_plot_says_so(screen, output_of):
    x, y = np.random.default_rng(1).normal(size=(2, 1_000_000))
    labels = ("",) * 999_999 + ("last",)
    chart = Chart("Many", Axis(), Axis(), (Layer("points", x, y, labels=labels),))
    text, page = screen(chart), render_fragment(output_of(chart))
    assert "A random sample of 3,000 of 1,000,000 points" in text
    assert "A random sample of 10,000 of 1,000,000 points" in page
    assert "last" in text
    assert ">last<" in page
    assert len(page) < 300_000


def test_a_thinned_line_keeps_its_spikes():
    y = np.zeros(100_000)
    y[[777, 55_555]] = 9, -4
    scene = scene_of(Chart("", Axis(), Axis(), (Layer("line", np.arange(1e5), y),)), Palette(), 500)
    assert len(scene.layers[0].y) <= 502
    assert {777, 55_555} < set(scene.layers[0].x)


def test_a_series_keeps_its_colour_in_the_terminal_and_on_the_page(printed, output_of):
    charts = [lines("hidden", page_only=True), lines("rf"), lines("glm"), lines("knn", "glm", "rf")]
    text = printed(*(render_section(Section(1, Shown((), (chart,))), 80) for chart in charts), colour=True)
    keys = re.findall(r"38;2;(\d+);(\d+);(\d+)m━━\x1b\[0m (\w+)", text)
    terminal = [(name, "#" + bytes(map(int, rgb)).hex()) for *rgb, name in keys]
    page = render_fragment(output_of(*charts))
    legends = re.findall(r"stroke: (#\w+); stroke-width: 1.8[^>]*/></g><g><text[^>]*> (\w+)<", page)
    assert [(name, hue) for hue, name in legends[1:]] == terminal
    assert len(set(terminal)) == len({hue for _, hue in terminal}) == 3


def test_points_stand_at_their_ticks(screen):
    values = np.array([0.0, 4, 10])
    text = screen(Chart("", Axis(), Axis(), (Layer("points", values, values),))).splitlines()
    rule = next(line for line in text if "└" in line)
    dotted = [line for line in text if "•" in line]
    assert [line.split()[0] for line in dotted] == ["10", "4", "0"]
    assert [rule[line.index("•")] for line in dotted] == ["┬"] * 3


def test_without_colour_series_differ_by_symbol(screen):
    text = screen(lines("rf", "glm"))
    assert "* rf   o glm" in text
    assert min(text.count("*"), text.count("o")) > 30


def test_threads_do_not_mix_their_plots(printed):
    from rich.console import Console

    def draw(index):
        section = Section(1, Shown((), (lines(*"abcd"[: index % 4 + 1]),)))
        return list(Console(width=60).render(render_section(section, 60)))

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(draw, range(8))) == [draw(index) for index in range(8)]


def odd_chart(seed):
    random = np.random.default_rng(seed)

    def values(count):
        pool = [[0.0], [1, 2], [-1e-9, 1e-9], [1e18, 3], [np.nan, np.inf, 2], random.normal(size=9)]
        return random.choice(pool[random.integers(len(pool))], count).astype(float)

    def axis():
        kind = random.choice(["linear", "log", "date", "names"])
        return Axis("名", ticks=("a", "b" * 90, "c")) if kind == "names" else Axis("x" * 99, kind)

    layers = []
    for mark in random.choice(MARKS, random.integers(4)):
        count = random.choice([0, 1, 2, 30])
        x2, y2 = values(count) if mark == "segments" else None, values(count)
        y2 = y2 if mark in ("segments", "band") else None
        layers.append(Layer(mark, values(count), values(count), random.choice(["", "a", "b"]), x2, y2))
    return Chart("Odd", axis(), axis(), tuple(layers), flipped=random.random() < 0.3)


@pytest.mark.filterwarnings("error")
def test_odd_charts_fit_the_screen(screen):
    for seed in range(60):
        width = (24, 80)[seed % 2]
        assert max(map(cell_len, screen(odd_chart(seed), width=width).splitlines())) <= width, seed


@pytest.mark.filterwarnings("error")
def test_odd_charts_make_pictures():
    assert chart_picture([odd_chart(seed) for seed in range(9)], Palette(), "svg").count(b"<!-- Odd -->") == 9
