"""One spec at a time, each in a workspace of its own."""

from __future__ import annotations

import re
from typing import Any, Unpack

from slang.api.errors import diagnosed
from slang.api.result import Result
from slang.api.workspace import Options, Place, Values, Workspace
from slang.reports.output import Diagnostic
from slang.syntax import parser, tree


def run(spec: str, data: Any = None, values: Values = None, **options: Unpack[Options]) -> Result:
    """Runs a spec. `Workspace` describes the options, and `Workspace.run` the rest."""
    with Workspace(**options) as workspace:
        return workspace.run(spec, data, values)


def run_file(path: Place, data: Any = None, values: Values = None, **options: Unpack[Options]) -> Result:
    """Runs the spec in a file, to which its paths are relative."""
    with Workspace(**options) as workspace:
        return workspace.run_file(path, data, values)


def check(spec: str, data: Any = None, values: Values = None, **options: Unpack[Options]) -> list[Diagnostic]:
    """Every error that can be found without fitting; none if the spec is sound."""
    with Workspace(**options) as workspace:
        return workspace.check(spec, data, values)


def parse(spec: str) -> tuple[tree.Node, ...]:
    """The syntax tree of each statement. Raises SpecError if the spec does not parse."""
    with diagnosed(spec):
        return parser.parse(spec)


def register(name: str, *estimators: Any) -> None:
    """Makes a scikit-learn classifier, a regressor, or one of each, a model of every later spec.

    Its parameters keep their names. Registering a name again replaces it.
    """
    from slang.compiler.catalog import named
    from slang.models.foreign import learner_of
    from slang.models.learner import LEARNERS

    if not re.fullmatch(r"[^\W\d][\w.]*", name) or name in (*parser.WORDS, "best"):
        raise ValueError(f"`{name}` cannot name a model. Use letters, digits, `.` and `_`.")
    if taken := [each for each in named(name) if not each.identity]:
        raise ValueError(f"`{name}` is a {taken[0].kind} of slang's own. Choose another name.")
    LEARNERS.added[name] = learner_of(name, estimators)
