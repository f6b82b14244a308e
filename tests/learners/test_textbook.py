import itertools

import numpy as np
import pytest
from support import fit, make_data, notes_of, rows_of, run_spec, tables_of

from slang.data.table import Table


def column(output, table, name, **keys):
    return [row[name] for row in rows_of(output, table, **keys)]


@pytest.mark.parametrize("seed", range(5))
def test_subsets_agrees_with_trying_them_all(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(20, 8)) @ rng.normal(size=(8, 8))
    y = x @ rng.normal(size=8) + 4 * rng.normal(size=20)
    data = make_data(dict(zip("abcdefgh", x.T)) | {"y": y}, "y")
    least = [
        min(
            np.linalg.lstsq(np.column_stack([np.ones(20), x[:, list(each)]]), y)[1][0]
            for each in itertools.combinations(range(8), size)
        )
        for size in range(9)
    ]
    model = fit("subsets", data)
    assert model.path(data)["rss"].values == pytest.approx(least)
    assert model.size == np.argmin(20 * np.log(least) + np.log(20) * np.arange(9))
    for size in range(9):
        errors = fit("subsets", data, size=size).predict(data.x).values - y
        assert errors @ errors == pytest.approx(least[size])


def test_subsets_notes_an_aliased_column(mtcars):
    output = run_spec("mpg ~ wt + hp + I(wt + hp) | subsets(3) | coef", mtcars)
    assert column(output, "coef", "term") == ["(Intercept)", "wt", "hp"] and "I(wt + hp)" in notes_of(output)


def test_pls_agrees_with_r_and_ends_at_least_squares(mtcars):
    output = run_spec(
        "mpg ~ wt + hp + disp + drat | two = pls(2, scale=TRUE); all = pls(4); lm | coef", mtcars
    )
    two, full, least = (column(output, "coef", "estimate", model=name) for name in ("two", "all", "lm"))
    assert two[1:] == pytest.approx([-2.2415655513, -0.03002637794, -0.01002548589, 1.16076919379])
    assert full == pytest.approx(least)


def test_mda_separates_what_lda_cannot_and_is_lda_with_one_subclass(iris):
    assert fit("mda", iris, subclasses=1).predict(iris.x).values == pytest.approx(
        fit("lda", iris).predict(iris.x).values, abs=1e-4
    )
    rng = np.random.default_rng(0)
    a, b = rng.integers(2, size=(2, 200))
    data = make_data(
        {"a": rng.normal(a, 0.15), "b": rng.normal(b, 0.15), "y": np.where(a == b, "p", "q")}, "y"
    )
    assert np.mean(fit("mda", data, subclasses=2).predict(data.x).predicted == data.y) > 0.98


def test_granger_agrees_with_lmtest_in_any_order_of_rows():
    source = "data(airquality |> mutate(day = 1:153) |> arrange(Wind))\nTemp ~ day + Wind | granger(2)"
    (row,) = rows_of(run_spec(source), "test")
    assert [row["statistic"], row["p_value"], row["df_residual"]] == pytest.approx(
        [0.29349, 0.74609, 146], 1e-4
    )


def test_granger_takes_no_lag_across_a_gap_and_refuses_a_repeated_time():
    x, y = np.random.default_rng(0).normal(size=(2, 24))
    months = [
        f"{name} {year}"
        for year in (2020, 2021)
        for name in ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
    ]
    table = Table.of({"month": months, "x": x, "y": y})
    output = run_spec("y ~ month + x | granger", table.take(np.arange(24) != 9))
    assert column(output, "test", "df_residual") == [21 - 3]
    output = run_spec("y ~ month + x | granger", table.take(np.arange(30) % 24), status=1)
    assert "a time of its own" in output.errors[0].message


def test_mf_recovers_a_low_rank_table_and_recommends_only_what_is_unrated():
    rng = np.random.default_rng(0)
    truth = 3 + rng.normal(size=(60, 2)) @ rng.normal(size=(2, 40))
    user, item = np.nonzero(rated := rng.random(truth.shape) < 0.6)
    table = {"user": user + 100, "item": item, "y": rng.normal(truth[rated], 0.1)}
    output = run_spec("y ~ user + item | mf(4) | holdout(0.1); metrics(rmse); scores; recommend(1)", table)
    assert column(output, "scores", "value")[0] < 0.16
    items = tables_of(output, "recommend")[0]["item"].values.astype(int)
    assert not rated[np.arange(60), items].any()
    assert np.mean(np.where(rated, -np.inf, truth).max(axis=1) - truth[np.arange(60), items]) < 0.05


def test_recommendations_are_on_the_scale_of_predictions():
    source = """data(airquality); fit <- Ozone ~ Month + Day | target(log) | mf(1) |> clip(0, 50) | resub
    recommend(fit, 1); predict(fit, recommend(fit, 1) |> mutate(Month = user, Day = item))"""
    output = run_spec(source)
    assert column(output, "recommend", "predicted") == pytest.approx(column(output, "predict", "predicted"))


def test_selftrain_agrees_with_scikit_learn(iris_table):
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    from sklearn.semi_supervised import SelfTrainingClassifier

    x = np.column_stack([iris_table[name].values for name in ("Sepal.Length", "Petal.Length")])
    y, known = iris_table["Species"].values.astype(int), np.arange(150) % 8 == 0
    table = {"a": x[:, 0], "b": x[:, 1], "y": ["pqr"[at] if seen else None for at, seen in zip(y, known)]}
    source = "fit <- y ~ a + b | selftrain(qda) | resub\npredict(fit, data.frame(a=6, b=4.8))"
    peer = SelfTrainingClassifier(QuadraticDiscriminantAnalysis()).fit(x, np.where(known, y, -1))
    found = column(run_spec(source, table), "predict", "prob_q")
    assert found == pytest.approx([peer.predict_proba([[6, 4.8]])[0, 1]], abs=0.01)


def test_rpart_with_priors_and_losses_agrees_with_r(iris_table):
    prior = "c(setosa=0.2, versicolor=0.3, virginica=0.5)"
    loss = 'c("versicolor as virginica"=4, "virginica as versicolor"=2)'
    study = f"Species ~ Sepal.Length + Sepal.Width | rpart(prior={prior}, loss={loss}) | nodes; cptable"
    output = run_spec(study, iris_table)
    errors = [1, 0.8725, 0.81, 0.77, 0.7025, 0.68, 0.6625]
    assert column(output, "cptable", "rel_error") == pytest.approx(errors)
    (node,) = rows_of(output, "nodes", node=23)
    assert node["predicted"] == "setosa"
    assert [node["n"], node["loss"], node["prob_virginica"]] == pytest.approx([19, 21.9, 0.54794521])


@pytest.mark.parametrize(
    ("given", "said"),
    [("prior=c(setosa=1)", "no share"), ("loss=c(rose=2)", "no class"), ("loss=c(setosa=0)", "above 0")],
)
def test_rpart_refuses_bad_priors_and_losses(iris_table, given, said):
    assert said in run_spec(f"Species ~ . | rpart({given})", iris_table, status=2).errors[0].message


def test_the_weights_of_nn_give_its_predictions(mtcars):
    source = (
        "fit <- mpg ~ wt | nn(2, maxit=20) | resub\nnetwork(fit); glance(fit); predict(fit, data.frame(wt=3))"
    )
    output = run_spec(source, mtcars)
    weights = np.array(column(output, "network", "weight"))
    units = 1 / (1 + np.exp(-weights[:4].reshape(2, 2) @ [1, 3]))
    assert column(output, "predict", "predicted") == pytest.approx([weights[4:] @ [1, *units]])
    losses = column(output, "iterations", "loss")
    assert losses == sorted(losses, reverse=True) and losses[-1:] == column(output, "glance", "loss")


def test_nb_shows_its_priors_and_tables():
    output = run_spec("y ~ . | nb | conditionals", {"f": [*"ppqqq"], "x": [1, 3, 5, 4, 8], "y": [*"aaabb"]})
    assert column(output, "conditionals", "value", given="a") == pytest.approx([0.6, 2 / 3, 1 / 3, 3, 2])


def test_kendall_correlations_agree_with_r(mtcars):
    output = run_spec('mtcars |> select(mpg, cyl, disp) |> cor(method="kendall")', mtcars)
    assert column(output, "cor", "mpg") == pytest.approx([1, -0.7953134086, -0.7681311464])
