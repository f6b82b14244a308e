"""What an R user types first has R's meaning."""

import pytest
from support import rows_of, run_spec, tables_of


def shown(source):
    output = run_spec(f"data(mtcars)\n{source}")
    return [
        table.without("model").rows() for each in output.sections if each.shown for table in each.shown.tables
    ]


@pytest.mark.parametrize(
    ("habit", "plain"),
    [
        ("fit <- mpg ~ wt | lm; coef(fit); glance(fit)", "mpg ~ wt | lm | coef; glance"),
        ("fit <- mpg ~ wt | lm | cv(4); scores(fit$lm)", "mpg ~ wt | lm | cv(4); scores"),
        ("f <- mpg ~ hp; a <- f | lm; a |> coef; f | lm | glance", "mpg ~ hp | lm | coef; glance"),
        ("a <- mpg ~ hp | lm; b <- mpg ~ wt | lm; coef(a)", "mpg ~ hp | lm | coef"),
        ("k <- 3; k <- mpg ~ wt | null; knn(k)\nk", "mpg ~ wt | null; knn(3)"),
        ("wt <- mpg ~ wt | lm | coef; partial(wt)\nwt", "mpg ~ wt | lm | coef; partial(wt)"),
        (
            "mtcars %>% head(2) %>% left_join(count(mtcars, am), .)",
            "left_join(count(mtcars, am), head(mtcars, 2))",
        ),
        ("summary(iris)", "describe(iris)"),
        ("~ mpg + wt | prcomp(scale.=TRUE)", "~ mpg + wt | pca(scale=TRUE)"),
        ("~ mpg + wt | kmeans(centers=2, 5)", "~ mpg + wt | kmeans(2, 5)"),
        ("mpg ~ wt + hp | cv.glmnet | coef", "mpg ~ wt + hp | lasso | coef"),
        ("gear ~ wt | multinom | coef", "factor(gear) ~ wt | glm | coef"),
        ('cyl ~ wt | rpart(method="class") | nodes', "factor(cyl) ~ wt | rpart | nodes"),
        ('am ~ wt | rpart(method="anova") | nodes', "as.numeric(am) ~ wt | rpart | nodes"),
    ],
)
def test_a_habit_means_what_the_plain_form_does(habit, plain):
    assert shown(habit) == shown(plain) != []


def test_aov_shows_the_analysis_of_variance():
    row, _ = rows_of(run_spec("data(iris)\nSepal.Length ~ Species | aov"), "anova")
    assert row["statistic"] == pytest.approx(119.2645)


def test_typed_rows_are_predicted():
    output = run_spec("data(mtcars)\nm <- mpg ~ wt + hp | lm; predict(m, newdata=data.frame(wt=2:3, hp=100))")
    assert tables_of(output, "predict")[0]["predicted"].values == pytest.approx([26.29431, 22.41648])


def test_a_grid_varies_its_first_column_fastest():
    (grid,) = tables_of(run_spec('expand.grid(x=1:2, g=c("b", "a"))'), "expand.grid")
    assert [tuple(row.values()) for row in grid.rows()] == [(1, "b"), (2, "b"), (1, "a"), (2, "a")]
    assert grid["g"].levels == ("b", "a")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("data.frame(a=1:3, b=1:2)", "`b` has 2 values"),
        ("expand.grid(a=1:1e5, b=1:1e5)", "The grid"),
        ("~ wt | kmeans(k=2, centers=3)", "given twice"),
        ('cyl ~ wt | rpart(method=c("class", "anova"))', "ask for classes"),
    ],
)
def test_mistakes_are_named(source, words):
    assert words in run_spec(f"data(mtcars)\n{source}", status=2).errors[0].message


def test_residuals_are_studentised_as_by_rstudent():
    (table,) = tables_of(run_spec("data(mtcars)\nmpg ~ wt | lm(weights=carb) | residuals"), "residuals")
    assert table["studentised"].values[:2] == pytest.approx([-0.4664021, 0.0449988], rel=1e-5)
