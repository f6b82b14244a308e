"""A model includes how its columns were made."""

import numpy as np
import pytest
from support import notes_of, rows_of, run_spec, tables_of

import slang
from slang.data.table import Table
from slang.session.session import Session

MAKE = "mutate(hp = log(hp), dense = wt / disp)"


def predictions(output):
    return [table["predicted"].values for table in tables_of(output, "predict")]


def noise(rows=300, seed=1):
    rng = np.random.default_rng(seed)
    groups = [f"g{each}" for each in rng.integers(rows // 3, size=rows)]
    return Table.of(
        {"g": groups, "t": np.arange(rows) // 3, "x": rng.normal(size=rows), "y": rng.normal(size=rows)}
    )


def run(source, status=0, **values):
    output = Session().run(source, values=values)
    assert output.status == status, output.errors
    return output


def r2(output):
    return rows_of(output, "scores", metric="r2")[0]["value"]


@pytest.mark.parametrize(
    "rows",
    [
        "mtcars",
        '"mtcars"',
        f"mtcars |> {MAKE}",
        f"mtcars |> {MAKE} |> select(hp, dense)",
        "mtcars |> mutate(hp = log(hp))",
        "mtcars |> mutate(hp = log(hp, exp(1)))",
        f"mtcars |> mutate(k = 1:32) |> {MAKE} |> summarise(hp = mean(hp), dense = max(dense), by=k)",
        f"mtcars |> select(model) |> left_join(mtcars |> {MAKE}, by=model)",
        '"half.csv"',
        "mtcars |> mutate(dense = wt / disp) |> select(hp, dense)",
        "mtcars |> mutate(hp = hp * 1) |> mutate(hp = log(hp))",
        '"made.csv"',
        '"few.csv"',
    ],
)
def test_each_column_is_made_exactly_once(rows, tmp_path):
    run_spec('mtcars |> mutate(dense = wt / disp) |> write("half.csv")', folder=tmp_path)
    run_spec(
        f'm <- mtcars |> {MAKE}\nwrite(m, "made.csv")\nwrite(select(m, hp, dense), "few.csv")',
        folder=tmp_path,
    )
    source = f"""data(mtcars |> {MAKE})
    fit <- mpg ~ hp + dense | lm
    save(fit, "m.slm")
    predict(fit, {rows})
    predict(load("m.slm"), {rows})
    data("mtcars")
    predict(mpg ~ log(hp) + I(wt / disp) | lm, mtcars)"""
    source = source.replace(
        "predict(mpg ~ log(hp) + I(wt / disp) | lm,", "r <- mpg ~ log(hp) + I(wt / disp) | lm\npredict(r,"
    )
    found, saved, wanted = predictions(run_spec(source, folder=tmp_path))
    np.testing.assert_allclose(found, wanted)
    np.testing.assert_allclose(saved, wanted)


def test_a_changed_row_is_on_the_scale_that_its_table_had():
    source = """made <- mtcars |> mutate(hp = log(hp))
    data(made)
    fit <- mpg ~ hp | lm
    predict(fit, mtcars |> mutate(hp = 100))
    predict(fit, made |> mutate(hp = log(100)))"""
    np.testing.assert_allclose(*predictions(run_spec(source)))


def test_a_renamed_column_is_found_under_either_name():
    source = """data(mtcars |> select(mpg, power = hp) |> mutate(root = sqrt(power)))
    fit <- mpg ~ root | lm
    predict(fit, mtcars)
    predict(fit, select(mtcars, power = hp))"""
    np.testing.assert_allclose(*predictions(run_spec(source)))


def test_the_error_names_the_file_s_column():
    source = f"data(mtcars |> {MAKE})\nfit <- mpg ~ dense | lm\npredict(fit, select(mtcars, wt))"
    assert "lack `disp`" in run_spec(source, status=2).errors[0].message


def test_a_test_table_is_made_as_the_training_table_was():
    ends = "| lm | holdout(test=head(mtcars, 9)); scores"
    made = run_spec(f"data(mtcars |> mutate(mpg = log(mpg), hp = hp / max(hp)))\nmpg ~ hp {ends}")
    written = run_spec(f'data("mtcars")\nlog(mpg) ~ hp {ends}')
    assert r2(made) == pytest.approx(r2(written))
    assert "9 of the 9 test rows are also in the training table" in notes_of(made)


def test_python_takes_raw_rows_and_warns_of_made_ones():
    model = slang.run("data(mtcars |> mutate(hp = log(hp)))\nmpg ~ hp | lm").model()
    assert model.columns == {"hp": "number"}
    assert model.predict({"hp": 110})[0] == pytest.approx(22.04, abs=0.01)
    with pytest.warns(UserWarning, match="look as if"):
        model.predict({"hp": 4.7})


@pytest.mark.parametrize(
    "expression", ["pmax(x - mean(x), 0)", "cut(x, 3)", "abs(scale(x))", "x > median(x)"]
)
@pytest.mark.parametrize("model", ["lm", "tune(knn(k=c(3, 30)), cv(2))"])
def test_mutate_learns_from_the_rows_that_a_formula_does(expression, model):
    ends = f"| {model} | cv(3); predictions"
    made = run(f"data(d |> mutate(z = {expression}))\ny ~ z {ends}", d=noise(90))
    written = run(f"data(d)\ny ~ I({expression}) {ends}", d=noise(90))
    found, wanted = (tables_of(each, "predictions")[0]["predicted"].values for each in (made, written))
    np.testing.assert_allclose(found, wanted)


def test_held_out_rows_do_not_reach_a_group_s_mean():
    source = "data(d |> mutate(m = mean(x), by=g))\ny ~ m | lm | cv(folds=part); predictions"
    table = noise().with_columns({"part": np.arange(300) % 2})
    changed = table.with_columns({"x": np.where(np.arange(300) % 2, table["x"].values, 50)})
    first, second = (rows_of(run(source, d=each), "predictions", fold=1) for each in (table, changed))
    assert first == second


def test_one_new_row_gets_its_group_s_training_mean():
    source = """made <- d |> mutate(z = x - mean(x), by=g)
    data(made)
    fit <- y ~ z | lm
    predict(fit, head(made, 1)); predict(fit, head(d, 1))
    predict(fit, head(d, 1) |> mutate(z = x - mean(x), by=g))
    predict(fit, head(d, 1) |> mutate(g = "other"))"""
    output = run(source, d=noise())
    made, raw, alone, unseen = predictions(output)
    np.testing.assert_allclose([raw, alone], [made, made])
    assert np.isfinite(unseen)
    assert "Groups unseen in training" in notes_of(output)


def test_a_filter_after_mutate_keeps_what_mutate_saw():
    source = "t <- d |> mutate(z = x - mean(x)) |> filter(x > 0)\ndata(t)\ny ~ z | lm | coef\nt"
    output = run(source, d=noise())
    table = tables_of(output, "table")[0]
    slope, intercept = np.polyfit(table["z"].values, table["y"].values, 1)
    assert [row["estimate"] for row in rows_of(output, "coef")] == pytest.approx([intercept, slope])


def test_labels_need_no_levels_though_a_fold_lacks_one():
    source = (
        'data(mtcars |> mutate(carb = factor(carb, labels=c("a", "b", "c", "d", "e", "f"))))\nmpg ~ carb | lm'
    )
    assert np.isfinite(r2(run_spec(source)))


def test_scale_works_within_groups():
    table = tables_of(run_spec("iris |> mutate(z = scale(Petal.Length), by=Species)"), "mutate")[0]
    parts = table["z"].values.reshape(3, 50)
    np.testing.assert_allclose([parts.mean(axis=1), parts.std(axis=1, ddof=1) - 1], 0, atol=1e-12)


def test_a_vector_from_outside_must_come_with_the_rows():
    source = "data(mtcars |> mutate(k = 1:32))\nfit <- mpg ~ k | lm\npredict(fit, mtcars)"
    assert "lack `k`" in run_spec(source, status=2).errors[0].message


CHAINS = [
    ("mutate(ly = log(y + 10))", "ly"),
    ("mutate(ly = log(y + 10))", "y"),
    ("mutate(a = y * 2, b = a + 1, c = exp(y)) |> select(x, b, c)", "b"),
    ("mutate(m = mean(y), by=g)", "y"),
    ("mutate(m = mean(y), by=g) |> mutate(y = y + 1) |> filter(t > 3) |> arrange(x)", "y"),
    ("mutate(high = y > 0) |> mutate(m = mean(x) + n(), by=high) |> select(m, y)", "y"),
    ("mutate(s = y + x, u = exp(y), v = exp(x)) |> mutate(w = t %% 2)", "s"),
    ("mutate(z = exp(d$y))", "y"),
    ("mutate(ly = log(y + 10)) |> mutate(y = ifelse(x > 99, NA, y))", "y"),
    ("mutate(ly = log(y + 10)) |> summarise(ly = mean(ly), my = mean(y), by=x)", "ly"),
    ("left_join(count(filter(d, y > 0), g), by=g)", "y"),
    ("mutate(ly = log(y + 10)) |> distinct(x, y, ly)", "y"),
    ("left_join(summarise(d, m = mean(y), by=g), by=g)", "y"),
    (
        "left_join(d |> summarise(s = sum(y), by=g) |> mutate(m = s / 3), by=g) |> select(out = y, m, x)",
        "out",
    ),
    ("left_join(d |> summarise(a = mean(y), by=c(g, t)) |> summarise(m = mean(a), by=g), by=g)", "y"),
    ("left_join(d |> mutate(e = exp(y)) |> select(x, e), by=x)", "y"),
]


@pytest.mark.parametrize("scheme", ["cv(3)", "holdout(0.5)", "bootstrap(3)"])
@pytest.mark.parametrize(("chain", "target"), CHAINS)
def test_noise_scores_as_noise_after_any_verbs(chain, target, scheme):
    output = run(
        f"data(d |> {chain} |> mutate(one = sin(1:n())))\n"
        f"{target} ~ . | rpart(minsplit=60) | {scheme}; scores",
        d=noise(),
    )
    assert r2(output) < 0.1
    assert "`.` leaves out what the target was made from" in notes_of(output)


@pytest.mark.parametrize(
    ("chain", "formula"),
    [
        ("mutate(m = mean(y), by=g)", "y ~ m + x"),
        ("mutate(m = mean(y), by=g) |> mutate(ly = log(y + 10))", "ly ~ log(m + 10)"),
        ("mutate(z = y * 2)", "y ~ x + offset(z)"),
        ("left_join(summarise(d, m = mean(y), by=g), by=g)", "y ~ m"),
        ("head(100)", "I(y - x) ~ I(2 * (y - x))"),
        ("mutate(ly = log(y + 10)) |> mutate(y = y + x / 100)", "y ~ ly"),
    ],
)
def test_a_named_predictor_made_from_the_target_is_refused(chain, formula):
    (error,) = run(f"data(d |> {chain})\n{formula} | lm", status=2, d=noise()).errors
    assert "made from the target" in error.message
    assert "`encode`" in error.hint


@pytest.mark.parametrize(
    ("table", "formula"),
    [
        ("d |> mutate(gain = y - x)", "gain ~ x"),
        ("d |> mutate(y = ifelse(x > 2, NA, y)) |> select(x, y)", "y ~ ."),
        ("d |> summarise(low = min(y), high = max(y), by=g)", "low ~ high"),
        ("d |> left_join(count(filter(d, !is.na(y)), g), by=g)", "y ~ n"),
        ("d |> mutate(y = 2 * x + 1)", "y ~ x"),
        ("d |> mutate(y = y - mean(y), by=g)", "y ~ g"),
        (
            "d |> filter(t > 50) |> left_join(d |> filter(t <= 50) |> summarise(m = mean(y), by=g), by=g)",
            "y ~ m",
        ),
        ("d |> left_join(d |> summarise(m = mean(y), by=t) |> mutate(t = t + 1), by=t)", "y ~ m"),
    ],
)
def test_what_does_not_hold_a_row_s_own_target_is_allowed(table, formula):
    assert np.isfinite(r2(run(f"data({table})\n{formula} | rpart | cv(3); scores", d=noise())))


@pytest.mark.parametrize(
    "table",
    [
        "mutate(mtcars, hp = log(mtcars$hp))",
        "select(mtcars, model, mpg) |> left_join(mutate(other, hp = log(hp)), by=model)",
    ],
)
def test_a_column_is_made_again_however_it_came_into_the_table(table):
    other = slang.run("mtcars |> arrange(hp) |> select(model, hp)").table()
    fitted = slang.run(f"data({table})\nmpg ~ hp | lm", values={"other": other}).model()
    assert fitted.predict({"hp": 110})[0] == pytest.approx(22.04, abs=0.01)


def test_a_data_frame_from_slang_is_not_changed_twice():
    result = slang.run("d <- mtcars |> mutate(hp = hp / 2)\ndata(d)\nmpg ~ hp | lm")
    raw, model = slang.run("mtcars").table(), result.model()
    np.testing.assert_allclose(model.predict(result.table("d")), model.predict(raw))
