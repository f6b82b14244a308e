"""The checks that slang's own declarations pass, for anyone to run on theirs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slang.core.declaration import Declaration
from slang.core.registry import registry
from slang.extend import contract, metrics, promises
from slang.extend.subject import Subject, require, run
from slang.session.session import Session


@dataclass(frozen=True)
class Check:
    """A check is one test of one declaration. Calling it raises AssertionError if it fails."""

    subject: Subject
    test: Callable[..., None]
    arguments: tuple[str, ...]

    def __str__(self) -> str:
        name = self.subject.written or self.subject.declaration.name
        return "-".join([name, self.test.__name__, *self.arguments])

    def __call__(self) -> None:
        declared = self.subject.declaration
        home = registry(declared.registry)
        before = home.added
        try:
            if not home.is_own(declared):
                home.add(declared)
            self.test(self.subject, *self.arguments)
        except AssertionError as error:
            raise AssertionError(f"{self}: {self.test.__doc__}\n{error}") from error
        finally:
            home.added = before


def checks(declaration: Declaration, **options: Any) -> list[Check]:
    """Return the checks that apply to a declaration, as for `pytest.mark.parametrize("check", ..., ids=str)`.

    params      values for its parameters: those that have no default, and those that make it quick
    factors     False if it takes only numeric predictors
    multiclass  False if it takes only two classes
    numbers     False if it takes only some numeric targets, such as counts
    terms       what each formula must end with, such as "+ (1 | f)"
    learns      False for a baseline that ignores the predictors
    idle        the parameters that have nothing to decide on a small, complete table
    written     the whole call, for a model that is made of other models
    """
    subject = Subject(declaration, **options)
    groups = (_cases, contract.cases, promises.cases, metrics.cases)
    return [Check(subject, test, tuple(more)) for cases in groups for test, *more in cases(subject)]


def check(declaration: Declaration, **options: Any) -> None:
    """Run all of `checks`, and raise one AssertionError that lists those that fail."""
    failures = []
    for each in checks(declaration, **options):
        try:
            each()
        except AssertionError as error:
            failures.append(str(error))
    require(not failures, "\n\n".join(failures))


def _cases(subject: Subject) -> Iterator[tuple[Any, ...]]:
    yield (is_documented,)
    if subject.declaration.example:
        yield (example_runs,)


def is_documented(subject: Subject) -> None:
    """It has a docstring for help to show, and a model, step or report also has an example."""
    declared = subject.declaration
    require(declared.doc, "It has no docstring.")
    require(declared.example or declared.kind in ("metric", "function", "source"), "It has no `example`.")


def example_runs(subject: Subject) -> None:
    """Its example runs, and shows or writes something."""
    from slang.render.markdown import render_markdown

    with TemporaryDirectory() as name:
        output = run(subject.declaration.example, None, Session(folder := Path(name)))
        require(render_markdown(output).strip() or list(folder.iterdir()), "It shows and writes nothing.")
