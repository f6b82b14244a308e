"""A study of a large table fits `lm` or `glm` by passes over batches. Any other reads all of its rows."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from slang.compiler.scope import Scope
from slang.compiler.stages import separate
from slang.compiler.study import compile_study
from slang.core.declaration import Use
from slang.core.errors import counted
from slang.core.jobs import Ref
from slang.core.notes import Note, announce, collecting, note, pass_on
from slang.core.unknown import UNKNOWN, is_unknown
from slang.data.large import memory
from slang.data.large.rowwise import is_rowwise
from slang.data.large.table import Large, Lazy
from slang.data.rows import Rows
from slang.data.table import Column, Table
from slang.data.unused import unused
from slang.engine.results.result import StudyResult
from slang.engine.runner import Runner
from slang.formula.frame import Data
from slang.formula.terms import expand
from slang.models import fitting
from slang.models.candidate import Candidate
from slang.models.linear.families import family_for
from slang.models.linear.passes import regress_in_passes
from slang.models.pipeline import Fit, Pipeline
from slang.models.planner import Planner
from slang.reports.blocks import Shown, Text
from slang.reports.report import REPORTS
from slang.session.frozen import Frozen
from slang.session.parts import encoded, on_data, sample_rows
from slang.syntax import tree
from slang.syntax.deparse import deparse

SAMPLE_ROWS = 50_000
_COUNTS_ROWS = re.compile(r"\d (\w+ )?rows?\b")


def large_study(formula: tree.Formula, node: tree.Study, scope: Scope, runner: Runner) -> Any:
    """Return the result of a study of the large table of `scope`, which must not change later."""
    study = LargeStudy(formula, node, scope, runner, scope.state.table)  # type: ignore[arg-type]
    if not (study.parts and memory.is_large(study.table.rows, len(study.table.columns))):
        return study.whole("This study")
    return UNKNOWN if study.sampled is UNKNOWN else study


@dataclass(frozen=True, eq=False)
class LargeStudy(Lazy):
    """This is a study of one model that passes can fit. It is compiled on a sample of the rows."""

    formula: tree.Formula
    node: tree.Study
    scope: Scope
    runner: Runner
    table: Large
    about = "a study's result"

    @cached_property
    def names(self) -> list[str]:
        """The columns that the study may use."""
        parts = [*tree.walk(self.formula), *tree.walk(self.node)]
        names = {each.name for each in parts if isinstance(each, tree.Name)}
        bound = [self.scope.state.bindings.get(name) for name in names]
        names |= {str(each.value) for each in parts if isinstance(each, tree.Literal)}
        names |= {text for each in bound if isinstance(each, Column) for text in each.levels}
        return [name for name in self.table.columns if name in names or "." in names]

    @cached_property
    def parts(self) -> list[tree.Node]:
        """The expressions that the model takes from each row, or none if passes cannot fit it."""
        stages, first = separate(self.node), self.table.first
        (item, *others), left = stages.models, self.formula.left
        if stages.steps or others or not left or not isinstance(item.value, tree.Name | tree.Call):
            return []
        model = tree.as_call(item.value)
        reports = {getattr(each.value, "name", "") for each in stages.evaluation}
        options = {each.name: each.value for each in model.arguments}
        if model.name not in ("lm", "glm") or options.keys() - {"family", "weights"}:
            return []
        terms = expand(self.formula.right, self.names)
        inner = [
            each.arguments[0].value if isinstance(each, tree.Call) and each.arguments else each
            for each in terms.apart
        ]
        if reports - {"coef", "glance", "predict", "positive"} or any(
            getattr(each, "name", "") != "offset" for each in terms.apart
        ):
            return []
        parts = [left, *terms.mentioned, *inner, *filter(None, [options.get("weights")])]
        return parts if all(is_rowwise(each, self.table, first, self.scope.resolve) for each in parts) else []

    def _compiled(self, table: Table) -> StudyResult:
        scope = replace(self.scope, state=replace(self.scope.state, table=table))
        study = compile_study(self.formula, self.node, scope)
        return UNKNOWN if is_unknown(study) else StudyResult(study, self.runner)

    def whole(self, what: str) -> StudyResult:
        def compiled() -> StudyResult:
            uses = self.scope.uses
            spare = unused(self.table.columns, uses.names | set(self.names), True) if uses else set()
            names = [name for name in self.table.columns if name not in spare]
            return self._compiled(
                self.table.whole(what, names if self.table.fits(len(names)) else self.names)
            )

        return self.scope.remembered((self, "whole"), compiled)

    def pick(self, name: str) -> LargeStudy:
        self.sampled.pick(name)
        return self

    @cached_property
    def sampled(self) -> StudyResult:
        """The study of the sample. Its scores and fits mean nothing."""
        choose = functools.partial(
            sample_rows, self._frozen, self.parts, self.names, SAMPLE_ROWS / self.table.rows
        )
        sample = self.table.gathered(choose, self.names)
        with collecting() as notes:
            result = self._compiled(sample)
        pass_on(each for each in notes if not _COUNTS_ROWS.search(each.message))
        return result

    @cached_property
    def _frozen(self) -> Frozen:
        frozen = Frozen.of(self.scope)
        with collecting():
            for each in self.parts:
                frozen.evaluate(each, self.table.first)
        return frozen

    @cached_property
    def _prepared(self) -> fitting.Prepared:
        entry = self.sampled.possible[0]
        with collecting():
            prepared = fitting.prepare(entry.task, entry.trial.final, False, entry.weights)
            return fitting.treat_missing(prepared, "complete")

    @property
    def _by_passes(self) -> bool:
        family = self.sampled.possible[0].candidate.params.get("family")
        return len(self._prepared.data.classes) in (0, 2) and family != "multinomial"

    def result(self, what: str, fits: bool) -> StudyResult:
        """Return a result that has the fitted model and no more. Unless it `fits`, it is only for checks."""
        if not self._by_passes:
            return self.whole(what)
        if not fits:
            return self.sampled
        pass_on(self._fitted[2])
        return self._fitted[0]

    def reported(self, reports: Sequence[Use] | None, fits: bool) -> tuple[StudyResult, Sequence[Use]]:
        """Return a result that can give these reports, or the study's own, and how to ask it for them."""
        reports = reports or self.sampled.study.reports
        if not reports and self._by_passes and not self.table.fits(len(self.names)):
            reports = [REPORTS["coef"].use(), REPORTS["glance"].use()]
        reports = reports or [REPORTS["summary"].use()]
        if other := next((each for each in reports if not _needs_only_model(each)), None):
            return self.whole(f"`{other.declaration.name}`"), reports
        if not self._by_passes:
            return self.whole("A multinomial model"), reports
        # Profile bounds take the rows, and with this many they are Wald's.
        return self.result("", fits), [
            replace(each, params=each.params | {"bounds": "wald"})
            if each.declaration.name == "coef" and (each.params["level"] or each.params["exponentiate"])
            else each
            for each in reports
        ]

    def explained(self) -> Shown:
        """Return what `slang explain` shows. It has the sample's terms and model, and no splits or jobs."""
        from slang.reports.explain import explain

        if not self._by_passes:
            return explain(self.whole("A multinomial model"))
        rows, parts = counted(self.table.rows, "row"), counted(len(self.table.sizes), "part")
        return explain(self.sampled, f"It is fitted by passes over {rows}, in {parts}.")

    def headed(self, shown: Shown, result: StudyResult) -> Shown:
        """Put the number of all rows in the heading of a report, in place of the sample's."""
        if not isinstance(result.possible[0].planner, _Fitted):
            return shown
        old, new = counted(len(result.possible[0].task.table), "row"), counted(self._fitted[1], "row")
        at, facts = next(
            (at, b) for at, b in enumerate(shown.blocks) if isinstance(b, Text) and old in b.text
        )
        said = replace(facts, text=facts.text.replace(old, new))
        return replace(shown, blocks=(*shown.blocks[:at], said, *shown.blocks[at + 1 :]))

    @cached_property
    def _fitted(self) -> tuple[StudyResult, int, list[Note]]:
        """The result with the fit to all rows, the number of rows that have a target, and the fit's notes."""
        entry, sample, labelled = self.sampled.possible[0], self._prepared.data, [0]
        assert entry.task.response
        weights = functools.partial(self._frozen.evaluate, self.parts[-1]) if entry.weights else None
        encoder, none = self._prepared.preparation.encoder, sample.take(np.arange(0))
        as_data = functools.partial(encoded, entry.task.response, encoder, weights, none)

        def over_batches(work: Callable[[Iterator[Data]], Any]) -> Iterator[Any]:
            labelled[0] = 0
            for made, rows in self.table.each(functools.partial(on_data, work, names, as_data)):
                labelled[0] += rows
                yield made

        names = {name for each in self.parts for name in tree.names_in(each)} & self.table.columns.keys()
        announce(f"Fitting {entry.label} by passes over {counted(self.table.rows, 'row')}.")
        with collecting() as notes:
            model = regress_in_passes(
                over_batches, sample, family_for(sample, entry.candidate.params.get("family"))
            )
            if unlabelled := self.table.rows - labelled[0]:
                target = deparse(self.parts[0])
                note(f"Left out {counted(unlabelled, 'row')} where the target `{target}` is missing.")
            if incomplete := labelled[0] - model.rows:
                note(f"Left out {counted(incomplete, 'row')} with a missing predictor or no weight.")
        seen = tuple(map(entry.task.classes.index, sample.classes))
        fit = Fit(model, len(sample.x.variables), seen, len(entry.task.classes))
        planner = _Fitted(entry.task, [entry.candidate], entry.trial.final)
        planner.pipeline = Pipeline(self._prepared.preparation, fit)
        return self.sampled.only([replace(entry, planner=planner)]), labelled[0], notes


class _Fitted(Planner):
    """This planner has the fit to all rows, in place of that to the sample."""

    pipeline: Pipeline

    def fitted(self, candidate: Candidate, train: Rows) -> Ref:
        if train is self.final:
            return self.job(_given, self.pipeline, keep=True)
        return super().fitted(candidate, train)


def _given(pipeline: Pipeline) -> Pipeline:
    return pipeline


def _needs_only_model(report: Use) -> bool:
    name = report.declaration.name
    return name in ("glance", "predict") or (name == "coef" and report.params["bounds"] != "profile")
