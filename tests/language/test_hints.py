"""A hint names our equivalent, says that there is none, or mends a near typo. It never guesses."""

import importlib.util
import random
import re
import string

import pytest
from support import run_spec

from slang.compiler.catalog import declarations, named
from slang.core.declaration import REST
from slang.core.errors import SlangError, nearest, require_extra
from slang.core.hints import CALLS, call_hint, equivalents, parameter_hint, word_hint
from slang.core.params import Choice
from slang.syntax import tree
from slang.syntax.parser import parse

# What the table's examples call the user's own tables, columns and results.
PLACEHOLDERS = {"d", "fit", "x", "y", "a", "b", "g", "id", "old", "."}


def hint_for(source):
    (error,) = run_spec(f"data(mtcars)\n{source}", status=2).errors
    return error.hint


@pytest.mark.parametrize(
    ("source", "hint"),
    [
        ("mpg ~ . | ranger", "In slang, write `rf`."),
        ("mpg ~ . | randomforestregressor", "In slang, write `rf`."),
        ("mpg ~ . | StandardScaler | lm", "In slang, write `scale`."),
        ("mpg ~ . | lm | KFold(5)", "In slang, write `cv(10)`."),
        ("mpg ~ . | lm | metrics(mean_squared_error)", "In slang, write `mse`."),
        ("mtcars |> na.omit", "In slang, write `drop_na`."),
        ("mutate(mtcars, a = if_else(am > 0, 1, 2))", "In slang, write `ifelse`."),
        ("mpg ~ . | rf(n_estimators=5)", "In slang, write `ntree`."),
        ("mpg ~ . | gbm(n_estimators=5)", "In slang, write `n.trees`."),
        ("mpg ~ . | lm(data=mtcars)", "Set the table once, before the study, with `data(d)`."),
        ("summarise(mtcars, m = mean(mpg), .by=am)", "In slang, write `by`."),
        ("mpg ~ . | svm(kernel=rbf)", 'In slang, write `"radial"`.'),
        ('mpg ~ . | lasso(lambda="lambda.min")', 'In slang, write `"min"`.'),
        ("mutate(mtcars, a = sinh(wt))", "slang has no equivalent of `sinh`."),
        ("mpg ~ . | lm | metrics(rmsle)", "slang has no equivalent of `rmsle`."),
        ('~ . | hclust(method="ward.D")', "slang has no equivalent of `ward.D` here. Choose from `single`"),
        ("am ~ wt | glm | metrics(roc)", "In slang, write `auc`."),
        ("sample_n(mtcars, 3)", "In slang, write `slice_sample`"),
        ("mpg ~ . | lm | timeslice", "The nearest is `rolling(step=1)`, whose training rows grow"),
        ("mpg ~ . | knnImpute | lm", "The nearest is `y ~ . | impute(method=knn, k=5); scale"),
        ("mpg ~ . | lm | cv(folds=10)", "A column that gives each row's fold. For a number of folds"),
        ("mpg ~ . | lm(cluster=1/wt)", "Make the column first, as in `mutate(new = 1/wt)`"),
        ("summarise(mtcars, n(), by=wt > 3)", "Make the column first, as in `mutate(new = wt > 3)`"),
        ("mpg ~ . | by(wt > 3) | lm", "Make the column first"),
        ("m <- mpg ~ wt | lm\nfitted(m)", "`residuals` has the fitted values"),
        ("m <- mpg ~ wt | lm\nnobs(m)", "In slang, write `glance`."),
        ("t.test(mpg ~ am)", "Models go after the formula and any steps: `y ~ x | t.test`."),
        ("mpg ~ . | knm", "Did you mean `knn`?"),
        ("mpg ~ . | gls", "slang has no equivalent of `gls`."),
        ("mutate(mtcars, a = rev(wt))", "slang has no equivalent of `rev`."),
        ("mpg ~ . | rprat", "Did you mean `rpart`?"),
        ("mpg ~ . | glm(family=poison)", "Did you mean `poisson`?"),
        ("mpg ~ . | lm | metrics(RMSE)", "Did you mean `rmse`?"),
        ("mgp ~ . | lm", "Did you mean `mpg`?"),
        ("mpg ~ . | lm | wibble", "`slang help` lists every"),
        ('read("iris.csv")', "Did you mean `iris`?"),
    ],
)
def test_hints(source, hint):
    assert hint_for(source).startswith(hint)


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("quasipoisson", "poisson"),
        ("gains", "asin"),
        ("lag", "log"),
        ("lead", "head"),
        ("rlm", "lm"),
        ("glmer", "glmnet"),
        ("x1", "x2"),
    ],
)
def test_another_word_is_no_typo(name, other):
    assert nearest(name, [other]) is None


def test_one_slip_in_a_longer_name_is_found():
    rng = random.Random(1)
    for name in sorted({each.name for each in declarations() if len(each.name) > 4 and each.name.isalpha()}):
        at, letter = rng.randrange(len(name) - 1), rng.choice(string.ascii_lowercase)
        start, first, second, rest = name[:at], name[at], name[at + 1], name[at + 2 :]
        for middle in (second, second + first, letter + second, letter + first + second):
            assert nearest(start + middle + rest, ["unrelated", name]) == name


def test_a_name_that_slang_gains_is_no_longer_hinted():
    assert call_hint("ranger", ["rf"]) == "In slang, write `rf`."
    assert call_hint("Ranger", ["rf", "ranger"]) == "Did you mean `ranger`?"
    assert parameter_hint("rf", "trees", ["trees"]) is None
    assert word_hint("Quasipoisson", ["quasipoisson"]) == "Did you mean `quasipoisson`?"


def missing_from(ours, own_params=()):
    """The names, parameters and words in a value of the table that slang does not have."""
    missing = []
    for code in re.findall("`(.*?)`", ours) if ours.endswith(".") else [ours]:
        if code in own_params or not code:
            continue
        words = set()
        for node in (node for statement in parse(code) for node in tree.walk(statement)):
            if isinstance(node, tree.Call | tree.Name) and not named(node.name):
                missing += {node.name} - PLACEHOLDERS - words
            elif isinstance(node, tree.Call):
                params = {key: param for each in named(node.name) for key, param in each.params.items()}
                for argument in (each for each in node.arguments if each.name and REST not in params):
                    param = params.get(argument.name)
                    word = getattr(argument.value, "name", None) or getattr(argument.value, "value", None)
                    if param is None or (isinstance(param, Choice) and word not in param.words):
                        missing.append(argument.name)
                    elif isinstance(param, Choice):
                        words.add(word)
    return missing


def test_every_equivalent_exists():
    assert missing_from("y ~ . | forest; rf(size=1); svm(kernel=rbf)")[:3] == ["forest", "size", "kernel"]
    table = equivalents()
    assert set(table) == {*CALLS, "word", "parameter"}
    assert not [name for kind in CALLS for ours in table[kind].values() for name in missing_from(ours)]
    for call, section in table["parameter"].items():
        assert call == "*" or named(call)
        params = {key for each in named(call) for key in each.params}
        for ours in filter(None, section.values()):
            assert not missing_from(ours, params) if ours.endswith(".") else ours in params, (call, ours)
    params = [param for each in declarations() for param in each.params.values()]
    assert set(table["word"].values()) <= {"", *(w for each in params for w in getattr(each, "words", ()))}


def test_no_name_is_listed_twice():
    names = [name.casefold() for kind in CALLS for key in equivalents()[kind] for name in key.split()]
    assert not {name for name in names if names.count(name) > 1}


def test_a_missing_extra_is_named(monkeypatch):
    require_extra("A cluster", "cluster", "numpy")
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(SlangError, match="A cluster needs the `cluster` extra") as raised:
        require_extra("A cluster", "cluster", "distributed")
    assert 'pip install ".[cluster]"' in raised.value.hint
