"""Whole specs against R 4.2, glmnet 4.1 and mgcv 1.8; answers.R wrote what R says."""

import json
from pathlib import Path

import numpy as np
import pytest

from slang.data.bundled import bundled_path
from slang.data.read import read_table
from slang.reports.blocks import Chart, Grid
from slang.session.session import Session

CASES = json.loads(Path(__file__).with_name("answers.json").read_text())
ROWS = np.array([1, 7, 15, 20, 31]) - 1


def complete(name):
    table = read_table(bundled_path(name))
    return table.take(np.flatnonzero(~np.any([column.missing for column in table.columns.values()], axis=0)))


def shown(spec, data=None):
    output = Session().run(spec, data=data)
    assert not output.errors
    return [section.shown for section in output.sections if section.shown]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["study"])
def test_answers_are_those_of_r(case):
    reports = "\n".join(f"{name}(fit)" for name in case["tables"])
    found = shown(f"fit <- {case['study']}\n{reports}", complete(case["data"]))
    for (name, columns), each in zip(case["tables"].items(), found, strict=True):
        table = each.tables[0].take(ROWS if name == "residuals" else slice(None))
        for column, expected in columns.items():
            if column == "term":
                assert table[column].tolist() == expected
            else:
                close = pytest.approx(
                    np.array(expected, float), rel=case["tolerance"], abs=1e-12, nan_ok=True
                )
                assert table[column].values == close, (name, column)


def test_residuals_name_the_rows_of_the_table():
    (residuals,) = shown('data("airquality")\nOzone ~ Solar.R | lm | residuals')
    assert len(residuals.tables[0]) == 111
    assert residuals.tables[0]["row"].tolist()[:8] == [1, 2, 3, 4, 7, 8, 9, 12]


def test_a_path_shows_the_order_of_entry_and_marks_the_choice():
    (path,) = shown('data("mtcars")\nmpg ~ . | lar(steps=2) | path')
    (grid,) = (block for block in path.blocks if isinstance(block, Grid))
    (chart,) = (block for block in path.blocks if isinstance(block, Chart))
    assert grid.table["enters"].tolist()[1:4] == ["wt", "cyl", "hp"]
    assert grid.best == (2,)
    assert [layer.series for layer in chart.layers if layer.mark == "line"][:2] == ["wt", "cyl"]
