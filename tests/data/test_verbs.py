import pytest
from support import rows_of, run_spec

SMALL = 't <- airquality |> head |> select(o = Ozone, d = Day) |> mutate(g = ifelse(d > 3, "b", "a"))\n'


def cells(source):
    table = run_spec(SMALL + source).sections[-1].shown.tables[0]
    return {name: column.tolist() for name, column in table.columns.items()}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("t |> filter(o > 20) |> select(d)", {"d": [1, 2, 6]}),
        ("t |> arrange(desc(o)) |> select(2)", {"d": [1, 2, 6, 4, 3, 5]}),
        ("t |> arrange(desc(g), o) |> select(-o, -g)", {"d": [4, 6, 5, 3, 2, 1]}),
        ("t |> head(-4) |> select(-c(d:g))", {"o": [41, 36]}),
        ("t |> drop_na |> select(d)", {"d": [1, 2, 3, 4, 6]}),
        ("t |> drop_na(max=0.4) |> count", {"n": [6], "share": [1]}),
        ("t |> distinct(g)", {"g": ["a", "b"]}),
        ("t |> mutate(m = d - mean(d), by=g) |> select(m)", {"m": [-1, 0, 1, -1, 0, 1]}),
        ("t |> count(big = o > 20) |> select(-share)", {"big": [False, True, None], "n": [2, 3, 1]}),
        ("t |> count(g, wt=o)", {"g": ["a", "b"], "n": [89, 46], "share": [89 / 135, 46 / 135]}),
        ("t |> count(g, wt=d > 2, sort=TRUE) |> select(-share)", {"g": ["b", "a"], "n": [3, 1]}),
        ("t |> summarise(s = sum(o), k = n(), by=g)", {"g": ["a", "b"], "s": [89, None], "k": [3, 3]}),
        ("t |> summarise(m = median(o, na.rm=TRUE))", {"m": [28]}),
        ("t |> filter(d > 9) |> summarise(k = n())", {"k": [0]}),
        ("t |> head(4) |> left_join(head(t, 2), by=g) |> select(d.y)", {"d.y": [1, 2, 1, 2, 1, 2, None]}),
        (
            "t |> filter(d %in% c(1, 5)) |> pivot_wider(names=g, values=o, fill=0)",
            {"d": [1, 5], "a": [41, 0], "b": [0, None]},
        ),
    ],
)
def test_verbs_treat_missing_values_as_r_does(source, expected):
    assert cells(source) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ('use="complete.obs"', 0.6985414),
        ('use="pairwise.complete.obs"', 0.6983603),
        ('"spearman", "pairwise.complete.obs"', 0.774043),
    ],
)
def test_cor_agrees_with_r(options, expected):
    assert cells(f"cor(airquality, {options})")["Temp"][0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("iris |> select(species)", "Did you mean `Species`?"),
        ('iris |> filter(Species = "setosa")', "write `==`"),
        ("iris |> summarise(x = Sepal.Width)", "several values"),
        ("iris |> pivot_wider(Species, Sepal.Width)", "both give a value"),
        ('write(iris, "iris.doc")', "names no format"),
    ],
)
def test_mistakes(source, said):
    (error,) = run_spec(source, status=2).errors
    assert said in f"{error.message} {error.hint}"


def test_describe():
    (ozone,) = rows_of(run_spec("describe(airquality, by=Month)"), "describe", column="Ozone", Month="5")
    assert (ozone["missing"], ozone["median"], round(ozone["sd"], 4)) == (5, 18, 22.2244)
    split = run_spec('data("iris")\nfit <- Species ~ . | null | holdout(0.2)\ndescribe(fit)')
    assert len(rows_of(split, "describe", column="Sepal.Width")) == 2
