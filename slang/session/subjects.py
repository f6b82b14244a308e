"""This module works out which study or table each statement is about."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator, Sequence

from slang.compiler.scope import State
from slang.core.subject import Subject
from slang.engine.results.result import StudyResult
from slang.models.study import CompiledStudy
from slang.render.document import opening
from slang.reports.blocks import Shown
from slang.syntax import tree

# The current table's key in `State.subjects`, which no binding can have.
TABLE = ""
_turns = itertools.count()
_CODE = re.compile(r"<-|\|>|~.*\||^\||^[\w.]+\(.*\)$")


def comment_in(gap: str) -> str:
    """Return the comment lines that end the text before a statement, without rulers or disabled code."""
    above = itertools.takewhile(lambda line: line.lstrip().startswith("#"), gap.split("\n")[-2:0:-1])
    lines = [re.sub(r"^[#\s]+|[-=#*]{3,}", "", line).strip() for line in above]
    return "\n".join(line for line in reversed(lines) if line and not _CODE.search(line))


def opening_comment(source: str, statements: Sequence[tree.Node]) -> str:
    """Return the comment that is about the whole spec: the first one, unless it heads a study or table."""
    start = source.lstrip()
    lines = list(itertools.takewhile(lambda line: line.startswith("#"), start.split("\n")))
    stands_alone = start[len("\n".join(lines)) :].startswith(("\n\n", "\n\r\n"))
    if stands_alone or (statements and _is_setting(statements[0])):
        return comment_in("\n".join(["", *lines, ""]))
    return ""


def _is_setting(node: tree.Node) -> bool:
    return isinstance(node, tree.Call) and node.name in ("data", "seed")


def may_use_seed(node: tree.Node) -> bool:
    acting = tree.Study | tree.Pipe | tree.Call
    return any(isinstance(each, acting) and not _is_setting(each) for each in tree.walk(node))


def subject_of(node: tree.Node, code: str, comment: str, shown: Shown | None, state: State) -> Subject:
    """Return the subject of a statement that has just run, and record it under the names that it set."""
    name = node.name if isinstance(node, tree.Binding) else ""
    value = state.bindings[name] if name else shown
    parts = list(tree.walk(node))
    used = [each.name for each in parts if isinstance(each, tree.Name) and each.name in state.subjects]
    studies = {state.subjects[each] for each in used if state.subjects[each].terms}
    result = state.bindings.get("_") if any(isinstance(each, tree.Study) for each in parts) else None
    is_report = isinstance(value, StudyResult) or (isinstance(value, Shown) and opening(value.blocks))
    if isinstance(node, tree.Name) and used:
        subject = state.subjects[node.name]
    elif isinstance(result, StudyResult):
        statements = _statements([TABLE, *used], code, state)
        subject = Subject(name.strip("_"), comment, statements, state.seed, dict(_terms(result.study)))
        state.subjects["_"] = subject
    elif is_report and len(studies) == 1:
        (subject,) = studies
    else:
        on_table = shown and not studies and any(isinstance(each, tree.Formula) for each in parts)
        subject = Subject(name, comment, _statements([TABLE, *used] if on_table else used, code, state))
    if name:
        state.subjects[name] = subject
    elif isinstance(node, tree.Call) and node.name == "data":
        state.subjects[TABLE] = subject
    return subject


def _statements(names: list[str], code: str, state: State) -> dict[int, str]:
    sources = (state.subjects[name] for name in names if name in state.subjects)
    earlier = sorted(each for source in sources for each in source.statements.items())
    return dict(earlier) | {next(_turns): code}


def _terms(study: CompiledStudy) -> Iterator[tuple[str, str]]:
    for candidate in study.candidates:
        yield candidate.name, _first_paragraph(candidate.learner.doc)
    for metric in study.metrics if study.on else ():
        yield metric.name, f"{_first_paragraph(metric.doc)} {metric.better.capitalize()} is better."


def _first_paragraph(doc: str) -> str:
    return " ".join(doc.split("\n\n")[0].split())
