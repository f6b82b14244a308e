"""Stacking, sampling, windows, cases and text, against the answers of dplyr and R."""

import numpy as np
import pytest
from support import notes_of, rows_of

from slang.data.table import Table
from slang.session.session import Session

D = Table.of(
    {"g": list("abaab"), "x": [3, 1, None, 3, 5], "t": [5, 4, 3, 2, 1], "s": ["Ab 1", "é.2", None, "c", "ab"]}
)


def run(source, status=0, **values):
    output = Session().run(source, values={"d": D} | values)
    assert output.status == status, output.errors
    return output


def shown(source, **values):
    table = run(source, **values).sections[-1].shown.tables[0]
    return {name: column.tolist() for name, column in table.columns.items()}


@pytest.mark.parametrize(
    ("expression", "wanted"),
    [
        ("lag(x)", [None, 3, 1, None, 3]),
        ("lead(x, 2, default=0)", [None, 3, 5, 0, 0]),
        ("lag(x, 9)", [None] * 5),
        ("lag(t), by=g", [None, None, 5, 3, 4]),
        ("lag(t, order_by=t), by=g", [3, 1, 2, None, None]),
        ('lag(s, default="z")', ["z", "Ab 1", "é.2", None, "c"]),
        ("cumsum(x)", [3, 4, None, None, None]),
        ("cumsum(t), by=g", [5, 4, 8, 10, 5]),
        ("cummean(t)", [5, 4.5, 4, 3.5, 3]),
        ("row_number(), by=g", [1, 1, 2, 3, 2]),
        ("ntile(x, 2)", [1, 1, None, 2, 2]),
        ("ntile(t, 3)", [3, 2, 2, 1, 1]),
        ("ntile(t, 2), by=g", [2, 2, 1, 1, 1]),
        ('case_when(x > 3 ~ "high", x > 1 ~ "mid", TRUE ~ g)', ["mid", "b", "a", "mid", "high"]),
        ("case_when(x > 3 | t == 5 ~ t, .default=0)", [5, 0, 0, 0, 1]),
        ("case_when(x == 1 ~ 7)", [None, 7, None, None, None]),
        ("coalesce(x, NA, t)", [3, 1, 3, 3, 5]),
        ("as.integer(-t / 2)", [-2, -2, -1, -1, 0]),
        ("nchar(s)", [4, 3, None, 1, 2]),
        ("substr(s, 2, 3)", ["b ", ".2", None, "", "b"]),
        ('grepl("^a", s, ignore.case=TRUE)', [True, False, False, False, True]),
        ('grepl(".", s, fixed=TRUE)', [False, True, False, False, False]),
        ('gsub("[^[:alpha:]]", "", s)', ["Ab", "é", None, "c", "ab"]),
        (r'sub("(\\d)", "<\\1>", s)', ["Ab <1>", "é.<2>", None, "c", "ab"]),
        ("t / nrow(d)", [1, 0.8, 0.6, 0.4, 0.2]),
        (
            "cut(t, quantile(t, c(0, 0.5, 1)), include.lowest=TRUE)",
            ["(3,5]", "(3,5]", "[1,3]", "[1,3]", "[1,3]"],
        ),
    ],
)
def test_a_function_gives_dplyr_s_answer(expression, wanted):
    assert shown(f"d |> mutate(z = {expression})")["z"] == wanted


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("d |> rename(when = t) |> names", {"value": ["g", "x", "when", "s"]}),
        ("nrow(filter(d, t > 1)) + ncol(d)", {"value": [8]}),
        (
            "d |> summarise(q = quantile(t, c(0, 1)), n = n(), by=g)",
            {"g": list("aabb"), "q": [2, 5, 1, 4], "n": [3, 3, 2, 2]},
        ),
        (
            'bind_rows(a = select(head(d, 1), t), b = select(tail(d, 1), x, t), .id="from")',
            {"from": ["a", "b"], "t": [5, 1], "x": [None, 5]},
        ),
        (
            'd |> select(t, g) |> inner_join(data.frame(g = "b", k = 9), by=g)',
            {"t": [4, 1], "g": ["b", "b"], "k": [9, 9]},
        ),
        (
            'head(d, 2) |> select(-s) |> pivot_longer(c(x, t), names_to="k")',
            {"g": list("aabb"), "k": list("xtxt"), "value": [3, 5, 1, 4]},
        ),
        ("data(select(d, t))\nhead(n=2)", {"t": [5, 4]}),
    ],
)
def test_a_verb_gives_dplyr_s_answer(source, wanted):
    assert shown(source) == wanted


def test_pivot_wider_undoes_pivot_longer():
    assert shown(
        "mtcars |> pivot_longer(-model) |> pivot_wider(names_from=name, values_from=value)"
    ) == shown("mtcars")


def test_a_sample_depends_on_the_seed_alone():
    first, again, other = (
        shown(f"seed({seed}); mtcars |> slice_sample(prop=0.5, by=am)") for seed in (1, 1, 2)
    )
    assert first == again != other
    assert first["am"] == [0] * 9 + [1] * 6 and len(set(first["model"])) == 15
    assert len(shown("d |> slice_sample(n=99)")["g"]) == 5
    assert len(shown("d |> slice_sample(n=99, replace=TRUE)")["g"]) == 99


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("bind_rows(d, mutate(d, x = s))", "`x` would be a number in table 1 and a factor in table 2"),
        ("pivot_longer(d, x, s)", "would be a number in `x` and a factor in `s`"),
        ('mutate(d, z = case_when(t > 1 ~ 1, TRUE ~ "a"))', "mixes"),
        ("mutate(d, z = case_when(t > 1))", "condition ~ value"),
        ('mutate(d, z = grepl("(", s))', "cannot be used"),
        ("rename(d, x = t)", "same name"),
        ("slice_sample(d, n=2e9, replace=TRUE)", "limit"),
        ("data(d)\nt ~ lag(x) | lm", "order of the rows"),
    ],
)
def test_a_mistake_is_named(source, words):
    assert words in run(source, status=2).errors[0].message


def walk(rows=120):
    rng = np.random.default_rng(1)
    return Table.of({"t": np.arange(rows), "g": np.arange(rows) % 3, "y": rng.normal(size=rows).cumsum()})


@pytest.mark.parametrize(
    ("verbs", "formula"),
    [
        ("mutate(p = lag(y))", "y ~ p"),
        ("mutate(p = lag(cummean(y)), q = lag(y, 2))", "y ~ ."),
        ("arrange(-t) |> mutate(p = lag(y, order_by=t))", "y ~ p"),
        ("mutate(after = lead(y))", "after ~ y"),
    ],
)
def test_the_target_s_past_may_predict_it(verbs, formula):
    output = run(f"data(w |> {verbs})\n{formula} | lm | rolling(time=t); scores", w=walk())
    assert rows_of(output, "scores", metric="r2")[0]["value"] > 0.1
    assert "made from" not in notes_of(output) and "leak" not in notes_of(output)


@pytest.mark.parametrize(
    ("verbs", "formula"),
    [
        ("mutate(p = lead(y))", "y ~ p"),
        ("mutate(p = cumsum(y))", "y ~ p"),
        ("mutate(p = y - lag(y))", "y ~ p"),
        ("mutate(p = lag(y)) |> mutate(p = lead(p))", "y ~ p"),
        ("mutate(p = lag(y)) |> mutate(p = mean(p, na.rm=TRUE), by=g)", "y ~ p"),
        ("arrange(y) |> mutate(p = lag(y))", "y ~ p"),
        ("arrange(y) |> mutate(p = row_number())", "y ~ p"),
        ("arrange(-t) |> mutate(p = lag(y))", "y ~ p"),
        ("mutate(after = lead(y), p = mean(y), by=g)", "after ~ p"),
    ],
)
def test_what_holds_the_target_s_present_or_future_is_refused(verbs, formula):
    output = run(f"data(w |> {verbs})\n{formula} | lm | rolling(time=t)", status=2, w=walk())
    assert "leak" in output.errors[0].message


def test_a_lag_of_the_target_is_no_regressor_of_a_forecast():
    output = run("data(w |> mutate(p = lag(y)))\ny ~ t + p | arima", status=2, w=walk())
    assert "show a forecast its future" in output.errors[0].message


@pytest.mark.parametrize(
    ("made", "formula"),
    [
        ("years = time / 365", "Surv(time, status) ~ years"),
        ("years = time / 365", "Surv(years, status) ~ time"),
        ("died = status == 2", "Surv(time, status) ~ age + died"),
    ],
)
def test_a_column_made_from_a_survival_time_or_event_is_refused(made, formula):
    output = run(f"data(lung |> mutate({made}))\n{formula} | rf", status=2)
    assert "leak" in output.errors[0].message


def test_a_model_makes_cases_bins_and_text_again_after_saving(tmp_path):
    made = 'mutate(a = case_when(wt > 6 ~ "x", TRUE ~ "y"), b = ntile(qsec, 2), c = grepl("^M", model))'
    first, rest = (f"{part} |> mutate(wt = wt * 2)" for part in ("head(mtcars, 9)", "tail(mtcars, 23)"))
    source = f"""data(bind_rows({first}, {rest}) |> {made})
    fit <- mpg ~ a + b + c + hp | lm
    save(fit, "m.slm")
    predict(load("m.slm"), head(mtcars, 3))
    residuals(fit)"""
    output = Session(tmp_path).run(source)
    assert not output.errors
    fitted = [row["fitted"] for row in rows_of(output, "residuals")[:3]]
    assert [row["predicted"] for row in rows_of(output, "predict")] == pytest.approx(fitted)
