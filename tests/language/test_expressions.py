"""The expected values are R's."""

import pytest
from support import rows_of, run_spec


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("-2^2", [-4]),
        ("2^-1", [0.5]),
        ("2^3^2", [512]),
        ("-1:2", [-1, 0, 1, 2]),
        ("1:3 * 2", [2, 4, 6]),
        ("3:1", [3, 2, 1]),
        ("10 - 2 - 3", [5]),
        ("-7 %% 3 + 7 %/% 2", [5]),
        ("!1 == 2", [True]),
        ("!2 %in% c(1, 2)", [False]),
        ("TRUE | FALSE & FALSE", [True]),
        ("NA & c(TRUE, FALSE)", [None, False]),
        ("NA | c(TRUE, FALSE)", [True, None]),
        ("c(1, NA) > 0", [True, None]),
        ("c(1, NA) %in% c(2, NA)", [False, True]),
        ('c("a", "b", NA) == "b"', [False, True, None]),
        ('c(1, "a")', ["1", "a"]),
        ("seq(0, 0.4, by=0.1)", [0, 0.1, 0.2, 0.3, 0.4]),
        ("seq(1, 2, length.out=3)", [1, 1.5, 2]),
        ('ifelse(c(1, NA, 3) > 2, "big", "small")', ["small", None, "big"]),
        ("mean(c(1, NA))", [None]),
        ("mean(c(1, NA, 4), na.rm=TRUE)", [2.5]),
        ("round(c(0.5, 1.5, 2.345), 0)", [0, 2, 2]),
        ("log(8, 2)", [3]),
        ("c(4, 9) |> sqrt |> sum", [5]),
        ("cut(c(1, 5, 10), c(1, 5, 10))", [None, "(1,5]", "(5,10]"]),
        ("cut(c(1, 5, 10), c(1, 5, 10), include.lowest=TRUE, right=FALSE)", ["[1,5)", "[5,10]", "[5,10]"]),
        ('as.numeric(c("b", "a"))', [2, 1]),
        ('as.numeric(c("10", "2"))', [10, 2]),
        ('ordered(c("lo", "hi"), levels=c("lo", "hi")) > "lo"', [False, True]),
        ('as.Date("2024-02-28") + 2', ["2024-03-01"]),
        ('as.Date("2024-02-28") < "2024-03-01"', [True]),
        ('weekday(as.Date("2024-01-01"))', [1]),
        ("x <- TRUE; x | FALSE", [True]),
        ("max(iris$Sepal.Length)", [7.9]),
    ],
)
def test_values(source, expected):
    assert [row["value"] for row in rows_of(run_spec(source), "table")] == expected


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('"a" + 1', "needs numbers"),
        ("1:2 + 1:3", "different lengths"),
        ("1:1e9", "limit"),
        ("seq(1, 2, by=-1)", "no sequence"),
        ("sqr(4)", "`sqrt`"),
        ("log()", "needs `x`"),
        ("log(1, bas=2)", "`base`"),
        ("poly(1:9, 2)", "several columns"),
        ("irs", "`iris`"),
    ],
)
def test_errors(source, words):
    (error,) = run_spec(source, status=2).errors
    assert words in f"{error.message} {error.hint}"
