import numpy as np
import pytest
from support import notes_of, run_spec, tables_of

from slang.data.table import Table
from slang.models.linear import absorbed
from slang.session.session import Session


def panel(seed, rows=300):
    """Rows in three factors. The first two fall into two islands, so one more effect is lost."""
    rng = np.random.default_rng(seed)
    a = rng.integers(0, 20, rows)
    b, c = rng.integers(0, 4, rows) + 4 * (a >= 10), rng.integers(0, 3, rows)
    x, z = rng.normal(size=(2, rows)) + a / 10
    counts = rng.poisson(np.exp(1 + x / 4 + b / 10))
    return {"y": counts, "x": x, "z": z, "a": a, "b": b, "c": c, "w": rng.uniform(0.5, 2, rows)}


def reports(source, data, *names):
    output = run_spec(source, data)
    return [tables_of(output, name)[0] for name in names]


def assert_alike(one, other):
    for name, column in one.columns.items():
        if column.kind == "number" and name in other:
            assert column.values == pytest.approx(other[name].values, rel=1e-4, abs=1e-7, nan_ok=True), name


@pytest.mark.parametrize("factors", ["a", "ab", "abc"])
@pytest.mark.parametrize("model", ["lm(weights=w)", "glm(family=poisson)", "lm(se=HC1)"])
def test_absorbed_effects_equal_dummies(factors, model):
    data = panel(len(factors))
    found = []
    for term in ("fe", "factor"):
        right = " + ".join(f"{term}({name})" for name in factors)
        source = (
            f"fit <- y ~ x + z + {right} + offset(w / 9) | {model}\ncoef(fit); glance(fit); residuals(fit)"
        )
        found.append(reports(source, data, "coef", "glance", "residuals"))
    (slopes, glance, rows), (everything, plain_glance, plain_rows) = found
    assert_alike(slopes, everything.take(slice(1, 3)))
    assert_alike(glance.without("statistic", "df", "p_value"), plain_glance)
    assert_alike(rows if factors == "a" else rows.select(["fitted", "pearson"]), plain_rows)


@pytest.mark.parametrize("study", ["y ~ x + factor(a) + factor(c) | lm", "y ~ 0 + factor(a) + x | glm.nb"])
def test_a_large_plain_factor_is_reported_as_any_other(study, monkeypatch):
    source = f"fit <- {study}\ncoef(fit); glance(fit); anova(fit); drop1(fit); residuals(fit)"
    data, names = panel(4), ("coef", "glance", "anova", "drop1", "residuals")
    data["y"] = data["y"] * (1 + data["b"] % 3)
    plain = reports(source, data, *names)
    monkeypatch.setattr(absorbed, "MANY_LEVELS", 10)
    monkeypatch.setattr("slang.models.linear.regress.independent_columns", None)
    quick = reports(source, data, *names)
    assert quick[0]["term"].tolist() == plain[0]["term"].tolist()
    for one, other in zip(quick, plain):
        assert_alike(one, other)


def test_a_column_that_the_effects_determine_is_aliased():
    output = run_spec("y ~ x + I(a * 1.1 + b) + fe(a) + fe(b) | lm | coef", panel(5))
    assert tables_of(output, "coef")[0]["estimate"].missing.tolist() == [False, True]
    assert "absorbed factors" in notes_of(output)


def test_levels_with_no_counts_are_left_out():
    data = panel(6)
    data["y"] = np.where(data["a"] == 3, 0, data["y"])
    study = "y ~ x + fe(a) + fe(c) | glm(family=poisson, cluster=a{}) | coef; glance"
    whole, part = (reports(study.format(more), data, "coef", "glance") for more in ("", ", subset=a != 3"))
    for one, other in zip(whole, part):
        assert_alike(one, other)


@pytest.mark.parametrize("errors", ["se=HC3", "cluster=c(a, b)"])
def test_a_large_plain_factor_leaves_the_robust_errors_of_slopes_alone(errors, monkeypatch):
    source = f"y ~ x + factor(a) | lm({errors}) | coef"
    (plain,) = reports(source, panel(7), "coef")
    monkeypatch.setattr(absorbed, "MANY_LEVELS", 10)
    (quick,) = reports(source, panel(7), "coef")
    assert_alike(quick.take(slice(1, 2)), plain.take(slice(1, 2)))
    assert quick["std_error"].missing.sum() == 20


def test_a_saved_model_keeps_its_effects(tmp_path):
    source = """fit <- y ~ x + fe(a) + fe(b) | glm(family=poisson, cluster=a)
    save(fit, "m.slm"); predict(load("m.slm"), d); residuals(fit)"""
    table = Table.of(panel(8))
    output = Session(tmp_path).run(source, data=table, values={"d": table})
    fitted = tables_of(output, "residuals")[0]["fitted"].values
    assert tables_of(output, "predict")[0]["predicted"].values == pytest.approx(fitted)
