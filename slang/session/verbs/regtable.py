"""The `regtable` verb puts the models of several studies side by side."""

from __future__ import annotations

from typing import Any

from slang.compiler.values import kind_of
from slang.core.errors import SlangError, located
from slang.core.params import Quoted
from slang.core.unknown import UNKNOWN
from slang.data.verbs import Verb
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Shown
from slang.reports.regtable import LAYOUT, estimated, side_by_side, sources
from slang.session.interpreter import Interpreter
from slang.syntax import tree


@Verb(
    params={"...": Quoted("The results of studies. `Name = result` names a column."), **LAYOUT},
    example='data("mtcars")\nsmall <- mpg ~ wt | lm\nlarge <- mpg ~ wt + hp | lm\nregtable(small, large)',
)
def regtable(scope: Interpreter, rest: list[tuple[str | None, tree.Node]], **layout: Any) -> Shown:
    """Puts the coefficients of models side by side. `write` saves it for LaTeX, Word, Markdown or HTML."""
    if not rest:
        raise SlangError("`regtable` needs a study's result.", "Write `regtable(small, large)`.")
    columns, waiting = [], False
    for given, node in rest:
        with located(node.span):
            if not isinstance(result := scope.value(node), StudyResult):
                raise SlangError(f"`regtable` needs the results of studies, not {kind_of(result)}.")
            shown = scope.show(result, sources(result))
        if waiting := waiting or shown is UNKNOWN:
            continue
        found = estimated(result, list(shown.tables))
        name = given or (node.name if isinstance(node, tree.Name) else None)
        for each in found:
            columns.append(
                each._replace(label=name if len(found) == 1 else f"{name}: {each.label}") if name else each
            )
    return UNKNOWN if waiting else side_by_side(columns, **layout)
