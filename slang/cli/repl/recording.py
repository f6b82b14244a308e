"""This module records the statements that worked in the REPL, and scores a bound study at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slang.cli.repl.transcript import RecordedStatement
from slang.editor.about import about_value
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.reports.blocks import Shown
from slang.session.interpreter import Interpreter
from slang.session.session import Session
from slang.syntax import tree


@dataclass
class RecordingSession(Session):
    """This is the REPL's session, which keeps the statements that worked.

    `say` is told what each silent statement did. `inputs` are the files that no statement may replace.
    """

    say: Callable[[str], None] = lambda message: None
    worked: list[RecordedStatement] = field(default_factory=list)
    inputs: set[Path] = field(default_factory=set)
    written: set[Path] = field(default_factory=set)

    def _interpreter(self, *arguments: Any) -> Interpreter:
        made = super()._interpreter(*arguments)
        made.files.earlier, made.files.inputs = self.written, self.inputs
        return _Recorder(**vars(made), session=self, text=arguments[-1].source)


@dataclass(kw_only=True)
class _Recorder(Interpreter):
    """This interpreter records each statement that works, and undoes one that fails."""

    session: RecordingSession
    text: str

    def statement(self, node: tree.Node) -> Shown | None:
        before = self.state.copy()
        try:
            shown = super().statement(node)
            told = self._announcement(node, before.table)
        except BaseException:
            # A statement that fails or is stopped changes nothing, so the record reproduces the state.
            vars(self.state).update(vars(before))
            raise
        self.session.worked.append(RecordedStatement(self.text, node, self.files.folder, self.files.named))
        self.session.inputs.update(self.files.read.values())
        self.session.written.update(self.files.written)
        if told:
            self.session.say(told)
        return shown

    def _announcement(self, node: tree.Node, table_before: object) -> str | None:
        if isinstance(node, tree.Binding):
            value = self.state.bindings[node.name]
            best = _scored(value) if isinstance(value, StudyResult) else ""
            return f"{node.name} is {about_value(value)}{best}."
        if self.state.table is not table_before:
            return f"The data is {about_value(self.state.table)}."
        return None


def _scored(result: StudyResult) -> str:
    """Do a study's work now, so that its reports answer at once, and return words on the best model."""
    if not result.study.on:
        result.values(result.each(Entry.fitted))
        return ""
    result.scored(*result.study.on)
    rankings = result.rankings()
    if len(rankings) != 1 or not rankings[0]:
        return ""
    best, metric = rankings[0][0], result.study.metrics[0]
    score = f"{metric.name} {best.score(result.study.on[0], metric).value:.4g}"
    return f"; {best.label} is best, {score}" if len(result.entries) > 1 else f"; {score}"
