"""Checking fits nothing and passes unknown values on; running does a statement's work in few batches."""

import pytest

from slang.engine.threads import Threads
from slang.session.session import Session

START = 'data("mtcars")\nfit <- mpg ~ wt + hp | lm; knn(k=1:3) | cv(3)\nu <- max(scores(fit)$value)\n'


@pytest.fixture
def batches(monkeypatch):
    seen, execute = [], Threads.execute

    def counting(self, jobs, *others):
        seen.append(len(jobs))
        execute(self, jobs, *others)

    monkeypatch.setattr(Threads, "execute", counting)
    return seen


@pytest.mark.parametrize(
    ("source", "wrong"),
    [
        ("filter(iris, bad > u)", ["`bad`"]),
        ("mutate(iris, a = Sepal.Length, b = a + u, c = b)", []),
        ("summarise(iris, m = mean(Sepal.Length), k = m + bad + u)", ["`bad`"]),
        ("arrange(iris, desc(Sepal.Length * u)) |> head(size=1)", ["`size`"]),
        ("u + foo(1) + bad", ["`foo`", "`bad`"]),
        ('mpg ~ poly(wt, u) + bad | knn(k=u); rpart(cp="a") | cv(u)', ["`bad`", "`cp`"]),
        ("mpg ~ . | pca(u) | tune(knn(k=c(1, u))); lm(weights=u)", []),
        ("data(scores(fit))\ny ~ x | lm(weights=w); foo\nplot(y ~ x)", ["`foo`"]),
        ('write(iris, "a.csv")\nread("a.csv") |> select(z)\nread("b.csv")', ["`b.csv`"]),
        ('write(iris, "a.csv")\npredict(fit$knn, "a.csv", interval="confidence")', ["`interval`"]),
        ("mpg ~ wt | lm | roc; plot; compare; partial(bad)", ["`roc`", "`compare`", "`bad`"]),
        ('plot(fit$best)\nsummary(fit)\nsave(fit$best, "m.slm")\npredict(load("m.slm"), mtcars)', []),
    ],
)
def test_checking_finds_the_errors_around_unknown_values_and_does_no_work(tmp_path, batches, source, wrong):
    errors = Session(tmp_path).run(START + source, mode="check").errors
    assert len(errors) == len(wrong)
    assert all(name in error.message for name, error in zip(wrong, errors))
    assert not batches
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("study", "count"),
    [
        ("rpart; nb | cv(3)", 1),
        ("rpart(cp=c(0.01, 0.1)); nb | cv(3)", 2),
        ('rpart; nb | cv(3); confusion; roc; nodes; learning; importance(method="permutation")', 1),
    ],
)
def test_the_reports_of_a_statement_share_a_batch(batches, study, count):
    assert not Session().run(f'data("iris")\nSpecies ~ . | {study}').errors
    assert 1 <= len(batches) <= count
