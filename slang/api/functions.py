"""These functions run or check one spec in a workspace of its own, and register declarations."""

from __future__ import annotations

from typing import Any, Unpack

from slang.api.errors import diagnosed
from slang.api.result import Result
from slang.api.workspace import Options, Place, Values, Workspace
from slang.core.declaration import Declaration
from slang.core.plugins import EXTENSIBLE
from slang.core.registry import registry
from slang.reports.output import Diagnostic
from slang.syntax import parser, tree


class _Once(Workspace):
    """This workspace runs one spec, so it need not read the columns that the spec leaves alone."""

    def __init__(self, **options: Unpack[Options]) -> None:
        super().__init__(**options)
        self._session.forgets = self._session.lends = True


def run(spec: str, data: Any = None, values: Values = None, **options: Unpack[Options]) -> Result:
    """Run a spec. `Workspace` describes the options, and `Workspace.run` the rest."""
    with _Once(**options) as workspace:
        return workspace.run(spec, data, values)


def run_file(path: Place, data: Any = None, values: Values = None, **options: Unpack[Options]) -> Result:
    """Run the spec in a file, to which its paths are relative."""
    with _Once(**options) as workspace:
        return workspace.run_file(path, data, values)


def check(spec: str, data: Any = None, values: Values = None, **options: Unpack[Options]) -> list[Diagnostic]:
    """Return every error that can be found without fitting. The list is empty if the spec is sound."""
    with _Once(**options) as workspace:
        return workspace.check(spec, data, values)


def parse(spec: str) -> tuple[tree.Node, ...]:
    """Return the syntax tree of each statement. Raise SpecError if the spec does not parse."""
    with diagnosed(spec):
        return parser.parse(spec)


def register(name: str | Declaration, *objects: Any, **options: Any) -> None:
    """Add a declaration from `slang.extend` to the language, for every later spec of this process.

    After a name, it takes what `slang.extend.adapt` does: a scikit-learn classifier, a regressor or one of
    each, a transformer, or a metric function. Registering a name again replaces it.
    """
    if isinstance(name, str):
        from slang.models.foreign import adapt

        declared = adapt(name, *objects, **options)
    elif isinstance(name, Declaration) and not objects and not options:
        declared = name
    else:
        raise TypeError("`register` takes one declaration, or a name and then an estimator or function.")
    if declared.registry not in EXTENSIBLE:
        raise TypeError(f"A {declared.kind} cannot be added to slang.")
    registry(declared.registry).add(declared)
