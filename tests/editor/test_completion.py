import random
from pathlib import Path

import pytest

from slang.editor.completion import complete
from slang.editor.hints import hover_at, signature_at
from slang.editor.surroundings import Surroundings
from slang.engine.threads import Threads
from slang.session.session import Session

ABOVE = 'data("iris")\nfit <- Species ~ . | null; knn(k=1:2)\ncars <- mtcars\n'
FLOWER = ["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width", "Species"]


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spec")
    (folder / "odd.csv").write_text("my col,TRUE,收入,a`b\n1,2,3,4\n", "utf-8")
    (folder / "sub").mkdir()
    (folder / "sub" / 'say "hi".csv').touch()
    (folder / ".hidden").touch()
    return Surroundings(folder)


def offered(known, typed):
    """The cursor is at `‸`, or else at the end."""
    before, _, after = (ABOVE + typed).partition("‸")
    return [each.text for each in complete(before + after, len(before), known)]


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Spe", ["Species"]),
        ("Species ~ Pet", ["Petal.Length", "Petal.Width"]),
        ("Species ~ log(sepal", ["Sepal.Length", "Sepal.Width"]),
        ("Species ~ Width", ["Sepal.Width", "Petal.Width"]),
        ("Species ~ . | rp", ["rpart"]),
        ("Species ~ .\n  | imp", ["impute"]),
        ("Species ~ . | scale | null; # why\n  rp", ["rpart"]),
        ("f <- Species ~ .\nf | rp", ["rpart"]),
        ("Species ~ . | lm |> ", ["calibrate", "clip", "threshold"]),
        ("Species ~ . | rpart | conf", ["confusion"]),
        ("Species ~ . | rpart | rpa", []),
        ("Species ~ . | kmea", []),
        ("~ . | kmea", ["kmeans"]),
        ("Species ~ . | rpart | cv(5); metrics(kap", ["kappa"]),
        ("Species ~ . | rpart | cv(group=", FLOWER),
        ("Species ~ . | rpart(mins", ["minsplit="]),
        ("Species ~ . | rpart(minsplit=2, min", ["minbucket="]),
        ("Species ~ . | rpart(split=", ['"gini"', '"information"']),
        ('Species ~ . | rpart(split="g‸")', ["gini"]),
        ("Species ~ . | knn(scale=", ["TRUE", "FALSE"]),
        ("Species ~ . | mine = rpart; ensemble(mi", ["mine"]),
        ("Species ~ . | tune(knn(k=1:3), ho", ["holdout"]),
        ("fit$", ["null", "knn", "`knn(k=1)`", "`knn(k=2)`", "best"]),
        ('roc(fit[["knn(', ['knn(k=1)"', 'knn(k=2)"']),
        ("_$b", ["best"]),
        ("cars$mp", ["mpg"]),
        ("cars |> filt", ["filter"]),
        ("x <- filter(cars, log(hp) > dis", ["disp"]),
        ("cars |> mutate(power=hp) |> arrange(desc(pow", ["power"]),
        ("plot(data=cars, mpg ~ qs", ["qsec"]),
        ('filter(iris, Species == "v', ['versicolor"', 'virginica"']),
        ('data("odd.csv")\n~ my', ["`my col`"]),
        ('data("odd.csv")\n~ TRUE', ["`TRUE`"]),
        ('data("odd.csv")\n~ 收', ["收入"]),
        ('read("odd.csv") |> select(`m', ["my col`"]),
        ('data("ir', ['iris"']),
        ('write(cars, "', ['odd.csv"', "sub/"]),
        ('read("sub/', ['sub/say \\"hi\\".csv"']),
        ('read(".h', ['.hidden"']),
        ("oops(\n)\nSpe", ["Species"]),
        ("# Spe", []),
        ("Species ~ . | rpart(cp=0.", []),
    ],
)
def test_completion_knows_where_it_is(known, typed, expected):
    assert offered(known, typed) == expected


def test_completing_neither_fits_nor_writes(tmp_path, monkeypatch):
    session = Session(tmp_path)
    session.run(ABOVE)
    monkeypatch.setattr(Threads, "execute", lambda *_: pytest.fail("fitted"))
    known = Surroundings(tmp_path, session.state)
    for text in ['x <- write(cars, "a.csv")\nx$', "scores(fit) |> filter(val", 'write(cars, "b.csv")$']:
        assert complete(text, len(text), known) == []
    assert not list(tmp_path.iterdir())
    assert "x" not in session.state.bindings


def test_a_scored_study_gives_its_reports_columns():
    session = Session()
    session.run('data("iris")\nSpecies ~ . | null | cv(2); scores')
    text = "scores(_) |> filter(met"
    assert [each.text for each in complete(text, len(text), Surroundings(Path(), session.state))] == [
        "metric"
    ]


@pytest.mark.parametrize(
    ("text", "name", "current"),
    [
        ("y ~ . | rpart(", "rpart", "cp=0.01"),
        ("y ~ . | rpart(0.1, ", "rpart", "minsplit"),
        ("y ~ . | rpart(maxdepth=c(1, ", "rpart", "maxdepth=30"),
        ("y ~ . | tune(knn(k=1:3), ", "tune", "scheme"),
        ("head(", "head", "table"),
        ("iris |> head(", "head", "n=6"),
        ("predict(", "predict", "result"),
    ],
)
def test_the_signature_follows_the_cursor(text, name, current):
    found = signature_at(text, len(text))
    assert (found.name, found.params[found.current]) == (name, current)


def test_there_is_no_signature_outside_a_call():
    assert signature_at("head(iris) ", 11) is None


@pytest.mark.parametrize(
    ("word", "start"),
    [
        ("Petal.Width", "Petal.Width: number"),
        ("rpart", "rpart(cp=0.01"),
        ("cp", "cp: "),
        ("nb", "nb(laplace=0)"),
        ("cars", "cars: a table of 32 rows"),
        ("iris", "iris: Flower"),
    ],
)
def test_hover(known, word, start):
    text = ABOVE + "Species ~ Petal.Width | rpart(cp=1); nb\nhead(cars)"
    about, span = hover_at(text, text.rindex(word) + 1, known)
    assert about.startswith(start)
    assert text[span.start : span.end].strip('"') == word


def test_any_text_gets_an_answer(known):
    words = "fit cars Species rpart cv c plot filter 1 . ( ) [[ ]] $ ~ | |> ; , = <- == %in% \" ' ` # \\ é"
    pieces, rng = [*words.split(), " ", "\n"], random.Random(1)
    for _ in range(600):
        text = "".join(rng.choices(pieces, k=rng.randint(0, 9)))
        offset = rng.randint(0, len(text))
        assert all(0 <= each.start <= offset for each in complete(text, offset, known))
        signature_at(text, offset)
        hover_at(text, offset, known)
