import pytest

from slang.core import limits
from slang.core.errors import SlangError
from slang.syntax import tree
from slang.syntax.deparse import deparse
from slang.syntax.parser import Unfinished, parse


def spelt(source):
    return [deparse(statement) for statement in parse(source)]


@pytest.mark.parametrize(
    ("source", "statements"),
    [
        ("a; b\nc # note; d", ["a", "b", "c"]),
        ("a +\n b\n-c", ["a + b", "-c"]),
        ("f(a,\n b\n)", ["f(a, b)"]),
        ("x\n\n  # why\n  |> f", ["x |> f"]),
        ("y ~ .\n | lm;\n rf\n | cv\nz", ["y ~ . | lm; rf | cv", "z"]),
        ("y ~ . | lm;\nz ~ x | lm", ["y ~ . | lm", "z ~ x | lm"]),
        ("a <- y ~ x | lm; rf; b <- f | lm", ["a <- y ~ x | lm; rf", "b <- f | lm"]),
        ("x %>%\n f\n %>% g", ["x |> f |> g"]),
        ("y ~ x; z", ["y ~ x", "z"]),
        ("y ~ x | lm;", ["y ~ x | lm"]),
        ("f(y ~ x | lm; rf, a | b); z", ["f(y ~ x | lm; rf, a | b)", "z"]),
        ("fit = f | tree = rpart; lm", ["fit <- f | tree = rpart; lm"]),
        ("收入 ~ `a b` + मूल्य + .x", ["收入 ~ `a b` + मूल्य + .x"]),
        ("\ufeffa\r\nb\r\n", ["a", "b"]),
        ("c(1e5, 100, .5, 2L, 'a\\'b', TRUE, NA)", ['c(1e+05, 100, 0.5, 2, "a\'b", TRUE, NA)']),
    ],
)
def test_statements(source, statements):
    assert spelt(source) == statements


def test_a_bar_after_a_formula_separates_stages_only_outside_brackets():
    (study,) = parse("y ~ I(a | b) | scale | lm; rf")
    assert [len(stage) for stage in study.stages] == [1, 2]
    assert study.formula.right.arguments[0].value.operators == ("|",)


def test_no_word_is_reserved():
    (formula,) = parse("class ~ lambda + if + data + `TRUE`")
    assert formula.right.operands == tuple(map(tree.Name, ["lambda", "if", "data", "TRUE"]))


@pytest.mark.parametrize(
    ("marked", "words"),
    [
        ("y ~ . | rf«(»ntree=10\ncoef(fit)", "missing `)`"),
        ('data(«"»iris)', "never closed"),
        ("y ~ . | lm«,» rf", "`;`"),
        ("y ~ my «name»", "backticks"),
        ("f«（»x)", "Type it as `(`"),
        ("a «+»", "must follow"),
        ("a«)»", "Unexpected"),
    ],
)
def test_errors_point_at_the_mistake(marked, words):
    with pytest.raises(SlangError) as raised:
        parse(marked.replace("«", "").replace("»", ""))
    assert raised.value.span == (marked.index("«"), marked.index("»") - 1)
    assert words in f"{raised.value.message} {raised.value.hint}"


def test_every_broken_statement_is_reported():
    with pytest.raises(SlangError) as raised:
        parse("a b\nfine\nc d")
    assert len(raised.value.parts) == 2


@pytest.mark.parametrize("source", ["f(", "a +", "y ~", "y ~ x |", "x <-"])
def test_text_that_could_go_on_is_unfinished(source):
    with pytest.raises(Unfinished):
        parse(source)


@pytest.mark.parametrize("source", ["(" * 5000 + "1" + ")" * 5000, "-" * 5000 + "1", "2^" * 5000 + "1"])
def test_deep_nesting_is_refused(source):
    with pytest.raises(SlangError, match="nested"):
        parse(source)


def test_a_huge_spec_is_refused():
    with pytest.raises(SlangError, match="longer"):
        parse(" " * (limits.SPEC_CHARACTERS + 1))
