import numpy as np
import pytest

from slang.data.table import Table
from slang.render.formatting import format_grid
from slang.render.palette import Palette
from slang.render.scene import scene_of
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


def test_a_matrix_is_a_heat_map_shaded_by_size_and_sign():
    grid = chart("plot(cor(select(mtcars, mpg, wt)))")
    assert format_grid(grid, 9).fields[1].shades == pytest.approx([1, -0.8676594])
    grid = chart("heatmap(data.frame(a=c(2, -8), b=c(NA, 4)))")
    assert [list(each.shades) for each in format_grid(grid, 9).fields[1:]] == [[0.25, -1], [0, 0.5]]


def test_a_density_is_that_of_r():
    (line,) = chart("plot(mtcars$mpg, density=TRUE)").layers
    assert (line.x[0], line.x[-1]) == pytest.approx((2.969963, 41.33004))
    assert line.y.max() == pytest.approx(0.06795, rel=2e-3)


def test_a_density_with_an_outlier_keeps_its_area():
    values = np.append(np.random.default_rng(1).normal(size=4000), 1e6)
    (line,) = chart("plot(~ x, density=TRUE)", x=values).layers
    assert (np.diff(line.x) * (line.y[1:] + line.y[:-1]) / 2).sum() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("formula", ["mpg ~ wt", "~ mpg", "mpg ~ factor(gear)"])
def test_panels_split_the_rows_and_share_their_scales(formula):
    panels = shown(f"plot({formula}, data=mtcars, by=cyl, color=am)").shown.blocks
    assert [each.title.split(": ")[1] for each in panels] == ["cyl = 4", "cyl = 6", "cyl = 8"]
    size = np.sum if formula == "~ mpg" else len
    assert [sum(size(layer.y) for layer in each.layers) for each in panels] == [11, 7, 14]
    scenes = [scene_of(each, Palette(), 100) for each in panels]
    assert len({(each.x.low, each.x.high, each.y.low, each.y.high) for each in scenes}) == 1


def test_a_boundary_runs_over_the_levels_of_a_factor():
    x, kind = np.tile(np.arange(20.0), 2), np.repeat(["a", "b"], 20)
    y = np.where(x > np.where(kind == "a", 4, 14), "yes", "no")
    found = shown(
        "y ~ x + kind | rpart(minsplit=2) | boundary(x, kind)", x=x, kind=list(kind), y=list(y)
    ).shown
    (drawn,) = (block for block in found.blocks if isinstance(block, Chart))
    (yes,) = (layer for layer in drawn.layers if (layer.mark, layer.series) == ("regions", "yes"))
    assert drawn.y.ticks == ("a", "b")
    assert [yes.x[yes.y == level].min() for level in (0, 1)] == pytest.approx([4.5, 14.5], abs=0.3)


def test_a_small_cluster_plot_names_its_rows():
    found = shown("data(usarrests); ~ . - Rape - UrbanPop | kmeans(k=2) | clusters").shown.blocks[-1]
    places = {name: (x, y) for layer in found.layers for name, x, y in zip(layer.labels, layer.x, layer.y)}
    assert len(places) == 50 and places["Alabama"] == (13.2, 236)
