import json
from pathlib import Path

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec

from slang.data.rows import Rows
from slang.models import fitting
from slang.session.session import Session

HERE = Path(__file__).parent
# From R 4.2's model.matrix on model_matrix.csv: each column's name, and its sum weighted by row number.
FROM_R = json.loads((HERE / "model_matrix.json").read_text())


def problem_of(formula):
    session = Session(HERE)
    assert not session.run(f'data("model_matrix.csv"); fit <- y ~ {formula} | null | resub').errors
    return session.state.bindings["fit"].study.trials[0].task


@pytest.mark.parametrize("formula", FROM_R)
def test_the_model_matrix_is_rs(formula):
    task = problem_of(formula)
    x = fitting.prepare(task, Rows.all(task.table), False, None).data.x
    sums = {"(Intercept)": 820.0} if x.layout.intercept else {}
    sums |= dict(zip(x.layout.design_names, np.arange(1, 41) @ x.design))
    assert list(sums) == list(FROM_R[formula])
    assert sums == pytest.approx(FROM_R[formula], rel=1e-7, abs=1e-7)


@pytest.mark.parametrize(
    "term",
    ["scale(x)", "poly(x, 3)", "bs(x, df=5)", "ns(x, 3)", "I(x - mean(x))", "cut(x, 3)", "as.numeric(a)"],
)
def test_a_row_is_encoded_alike_whatever_rows_come_with_it(term):
    task = problem_of(term)
    prepared = fitting.prepare(task, Rows(task.table, np.arange(30)), False, None)
    for row in (0, 7):
        alone = prepared.preparation.apply(task.table.take(np.array([row])))
        np.testing.assert_allclose(alone.values[0], prepared.data.x.values[row], atol=1e-12)


def test_splines_extrapolate_as_rs_do():
    def predicted(term):
        output = run_spec(
            f"data(mtcars); fit <- mpg ~ {term} | lm\npredict(fit, mtcars |> head(1) |> mutate(hp = 400))"
        )
        return rows_of(output, "predict")[0]["predicted"]

    assert predicted("bs(hp, df=4)") == pytest.approx(17.345990)
    assert predicted("ns(hp, df=3)") == pytest.approx(15.789576)


def terms_of(source, data=None):
    return [row["term"] for row in rows_of(run_spec(source, data), "coef")]


def test_dot_leaves_out_the_target_identifiers_and_named_columns():
    source = "data(mtcars |> select(model:hp, wt, am)); log(mpg) ~ . | lm(weights=wt) | cv(2, group=am); coef"
    assert terms_of(source) == ["(Intercept)", "cyl", "disp", "hp"]
    assert "`model`" in notes_of(run_spec(source))


def test_a_name_is_a_column_first_then_a_binding():
    output = run_spec("data(mtcars); wt <- 0; half <- 0.5; mpg ~ I(wt * half) | lm | coef")
    assert rows_of(output, "coef")[1]["estimate"] == pytest.approx(-5.344472 * 2)


def test_a_bound_formula_can_start_a_study():
    assert terms_of("data(mtcars); f <- mpg ~ wt\nf | lm | coef") == ["(Intercept)", "wt"]


def test_a_date_is_one_number():
    assert terms_of("data(airpassengers); passengers ~ month | lm | coef") == ["(Intercept)", "month"]


def test_five_thousand_terms():
    rng = np.random.default_rng(1)
    data = {f"x{index}": rng.normal(size=12) for index in range(5000)}
    source = f"y ~ {' + '.join(data)} | rpart | resub; scores"
    assert len(rows_of(run_spec(source, data | {"y": rng.normal(size=12)}), "scores")) == 3


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("mpg ~ . - wtt", "`wt`"),
        ("mpg ~ WT", "`wt`"),
        ('mpg ~ I(__import__("os"))', "no function"),
        ("mpg ~ log(mpg)", "leak"),
        ("mpg ~ log(am)", "infinite"),
        ("mpg ~ wt + 2", "I(...)"),
        ("mpg ~ wt^0.5", "I(x^2)"),
        ("mpg ~ mean(wt)", "each row"),
        ("mpg ~ I(wt + 1:32)", "each row"),
        ("mpg ~ s(wt)", "`gam`"),
        ("am ~ wt", "as.numeric(am)"),
        ("model ~ wt", "never repeats"),
        ("c(mpg, am) ~ wt", "mix"),
    ],
)
def test_errors(formula, words):
    (error,) = run_spec(f"data(mtcars); {formula} | lm", status=2).errors
    assert words in f"{error.message} {error.hint}"


def test_a_large_expansion_is_sized_before_it_is_built():
    (error,) = run_spec("data(census); income ~ .^3 | glm", status=2).errors
    assert "GB" in error.message
