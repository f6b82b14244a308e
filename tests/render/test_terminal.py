import tracemalloc

import numpy as np
import pytest
from rich.cells import cell_len

from slang.data.table import Column, Table
from slang.render.formatting import format_grid
from slang.reports.blocks import Branch, Grid, Text, Tree

SCORES = Grid(
    Table.of(
        {"model": ["rf", "收入"], "accuracy": [0.865123, 0.84], "sd": [0.00412, 0.01], "auc": [0.9, None]}
    ),
    best=(0,),
    spread={"accuracy": "sd"},
)


def full_tree(depth, level=0):
    below = [] if level == depth else full_tree(depth, level + 1) * 2
    return [Branch(level, f"x{level} < 1", "no", "n=5", level == depth), *below]


def test_ranked_table(screen):
    assert screen(Text("Scores", "heading"), SCORES, notes=("One `row` went.",)).splitlines() == [
        "Scores",
        "  model         accuracy  auc",
        "  ───────────────────────────",
        "★ rf     0.8651 ± 0.0041  0.9",
        "  收入   0.8400 ± 0.0100   NA",
        "",
        "Note: One `row` went.",
        "",
    ]


def test_a_section_with_nothing_prints_nothing(screen):
    assert screen() == ""


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([5.1, 4.9, 3], ["5.1", "4.9", "3.0"]),
        ([1949, 0, -12], ["1949", "0", "-12"]),
        ([12345.67, 9.5], ["12345.67", "9.50"]),
        ([37.22727, -3.87783, -0.031773], ["37.2273", "-3.8778", "-0.0318"]),
        ([0.31234, 2.5e-20], ["0.3123", "2.50e-20"]),
        ([2, 1e-9], ["2", "1.00e-09"]),
        ([np.inf, -np.inf, np.nan, -0.0, 1e300], ["Inf", "-Inf", "NA", "0", "1.00e+300"]),
        ([True, None, False], ["TRUE", "NA", "FALSE"]),
        (["", None, "a"], ["", "NA", "a"]),
    ],
)
def test_digits_suit_the_column(values, cells):
    assert format_grid(Grid(Table.of({"x": values})), 10).fields[0].cells == cells


def test_every_number_keeps_two_digits():
    random = np.random.default_rng(1)
    for _ in range(200):
        values = random.normal(size=6) * 10.0 ** random.integers(-8, 18, size=6)
        cells = format_grid(Grid(Table.of({"x": values})), 10).fields[0].cells
        np.testing.assert_allclose([float(cell) for cell in cells], values, rtol=0.06)


@pytest.mark.parametrize("width", [30, 80])
def test_a_wide_table_continues_below_with_every_digit(screen, width):
    columns = {f"column{index}": [123456789 + index] for index in range(20)}
    text = screen(Grid(Table.of({"name": ["first"]} | columns)), width=width)
    assert all(f"{values[0]}" in text and name in text for name, values in columns.items())
    assert text.count("first") == text.count("name") > 1
    assert max(map(cell_len, text.splitlines())) <= width


def test_long_text_wraps_in_its_column(screen):
    text = screen(Grid(Table.of({"rule": ["word " * 40], "lift": [1.5]})))
    assert text.count("word") == 40
    assert text.count("lift") == 1


def test_a_long_table_costs_only_the_rows_shown(screen):
    grid = Grid(Table({"x": Column(np.arange(1e6) / 7)}), bars="x", most=3)
    tracemalloc.start()
    text = screen(grid)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "… 999,997 more rows" in text
    assert peak < 900_000


def test_confusion_is_shaded_by_row(screen):
    grid = Grid(Table.of({"actual": ["a", "b"], "a": [900, 3], "b": [100, 7]}), shaded=True)
    assert screen(grid).splitlines()[2:4] == ["a       900 █  100 ░", "b         3 ▒    7 █"]
    assert screen(grid, colour=True).count("48;2;0;95;215") == 2


def test_bars_run_both_ways_from_zero(screen):
    lines = screen(Grid(Table.of({"v": ["a", "b"], "x": [2, -1]}), bars="x")).splitlines()
    assert lines[2:4] == ["a   2  " + " " * 10 + "█" * 20, "b  -1  " + "█" * 10]


def test_tree(screen):
    assert screen(Tree(tuple(full_tree(2)), most=5)).splitlines()[:-1] == [
        "x0 < 1 → no (n=5)",
        "├─ x1 < 1 → no (n=5)",
        "│  ├─ x2 < 1 → no (n=5)",
        "│  └─ x2 < 1 → no (n=5)",
        "└─ x1 < 1 → no (n=5) … 2 more nodes",
    ]


def test_a_very_deep_tree_fits(screen):
    text = screen(Tree(tuple(Branch(depth, "x < 1", "no", "n=5", False) for depth in range(3000))))
    assert max(map(cell_len, text.splitlines())) <= 80
    assert "2,983 more nodes" in text


@pytest.mark.parametrize("colour", [False, True])
def test_names_appear_as_typed(screen, awkward, typed, colour):
    for block in awkward.values():
        text = screen(block, colour=colour)
        assert [name for name in typed if name not in text] == []
        assert ("\x1b[31m" if colour else "\x1b") not in text


@pytest.mark.parametrize("encoding", ["utf-8", "ascii", "cp1252", "gbk"])
@pytest.mark.parametrize("width", [40, 80])
def test_everything_fits_any_stream(screen, awkward, encoding, width):
    text = screen(SCORES, *awkward.values(), encoding=encoding, width=width)
    assert max(map(cell_len, text.splitlines())) <= width
    assert ("收入" if encoding in ("utf-8", "gbk") else "\\u6536\\u5165") in text
    assert "\\u25" not in text
