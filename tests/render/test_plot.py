import numpy as np
import pytest

from slang.data.table import Table
from slang.reports.blocks import Chart, Grid, Tree
from slang.session.session import Session


def shown(spec, **columns):
    output = Session().run(spec, data=Table.of(columns) if columns else None)
    assert output.errors == []
    return output.sections[-1]


def chart(spec, **columns):
    (only,) = shown(spec, **columns).shown.blocks
    return only


@pytest.mark.parametrize(
    ("spec", "title", "marks"),
    [
        ("plot(mpg ~ log(wt), color=am)", "mpg by log(wt), coloured by am", ["points"] * 2),
        ("plot(mpg ~ factor(cyl))", "mpg by factor(cyl)", ["box"] * 3),
        ("plot(am == 1 ~ wt)", "am == 1 by wt", ["box"] * 2),
        ("plot(factor(am) ~ factor(cyl))", "factor(am) by factor(cyl)", ["bars"] * 2),
        ("plot(mpg ~ wt, color=hp)", "mpg by wt, coloured by hp", ["points"] * 4),
        ("plot(mtcars$wt)", "Distribution of value", ["bars"]),
        ("plot(airpassengers)", "passengers by month", ["line"]),
        ("iris |> plot(~ Species)", "Distribution of Species", ["bars"]),
        ("plot(~ Species, data=iris)", "Distribution of Species", ["bars"]),
        ("plot(count(iris, Species))", "n by Species", ["bars"]),
    ],
)
def test_the_picture_suits_the_columns(spec, title, marks):
    drawn = chart(f"data(mtcars)\n{spec}")
    assert (drawn.title, [layer.mark for layer in drawn.layers]) == (title, marks)


def test_dot_leaves_out_identifiers_and_the_columns_in_use():
    blocks = shown("data(usarrests)\nplot(Murder ~ . - Rape)").shown.blocks
    assert [block.x.label for block in blocks] == ["Assault", "UrbanPop"]


def test_a_histogram_counts_each_row_in_its_bin():
    random = np.random.default_rng(1)
    for values in (random.normal(size=500), random.integers(17, 90, 500), np.array([0.3]), np.zeros(2)):
        (bars,) = chart("plot(~ x)", x=values).layers
        edges = np.append(bars.x - bars.width / 2, bars.x[-1] + bars.width / 2) - 1e-12
        assert bars.y.sum() == len(values)
        assert bars.y.tolist() == np.histogram(values, edges)[0].tolist()


def test_missing_rows_and_rare_levels_are_noted():
    section = shown("plot(~ x)", x=[None, "common", "common", *(f"rare{index}" for index in range(99))])
    (drawn,) = section.shown.blocks
    assert (drawn.x.ticks[0], drawn.x.ticks[-1], drawn.layers[0].y.sum()) == ("common", "(other)", 101)
    assert "leaves out 1 row" in section.notes[0]
    assert "29 commonest" in section.notes[1]


@pytest.mark.parametrize(
    ("spec", "kind"),
    [
        ("plot(Species ~ . | rpart)", Tree),
        ("plot(Species ~ . | rpart; nb | cv(3))", Chart),
        ("plot(Species ~ . | nb)", Chart),
        ("plot(Sepal.Width ~ . | lm)", Chart),
        ("plot(Species ~ . | rpart(maxdepth=1:3) | cv(3))", Chart),
        ("plot(confusion(Species ~ . | nb))", Grid),
        ("plot(~ . - Species | pca)", Chart),
    ],
)
def test_results_and_reports(spec, kind):
    block = shown(f"data(iris)\n{spec}").shown.blocks[-1]
    assert isinstance(block, kind)
    assert not getattr(block, "page_only", False)


@pytest.mark.parametrize(
    ("spec", "message", "culprit"),
    [
        ("plot(mpg ~ wtt)", "no column `wtt`", "wtt"),
        ("plot(mpg ~ wt, color=cyll)", "no column `cyll`", "cyll"),
        ("plot(mpg ~ wt * hp)", "no interactions", "wt * hp"),
        ("plot(mpg ~ 1)", "no column to plot", "plot(mpg ~ 1)"),
        ("plot(glance(mpg ~ wt | lm))", "no picture", "plot(glance(mpg ~ wt | lm))"),
    ],
)
def test_mistakes(spec, message, culprit):
    (error,) = Session().run(f"data(mtcars)\n{spec}").errors
    assert message in error.message
    assert spec[error.column - 1 : error.end_column - 1] == culprit
