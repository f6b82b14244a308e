"""A result is what a run gives back to Python."""

from __future__ import annotations

from collections.abc import Callable
from threading import RLock
from typing import TYPE_CHECKING, Any

from slang.api.errors import RunError
from slang.api.guest import as_guest
from slang.api.text import WIDTH, as_text
from slang.api.trained import TrainedModel
from slang.core.errors import SlangError, listing, suggest
from slang.core.notes import collecting, worded
from slang.data.table import Column, Table
from slang.reports.output import Diagnostic, Output

if TYPE_CHECKING:
    import pandas as pd

    from slang.engine.results.fitted import FittedModels
    from slang.session.session import Session


class Result:
    """A result holds what a spec showed and the names that it bound. Later runs do not change it."""

    def __init__(self, output: Output, session: Session, turn: RLock, run: Callable[[str], Result]) -> None:
        """`session` has the names as the spec left them, and `run` runs another spec on a copy of those."""
        self._output = output
        self._session = session
        self._turn = turn
        self._run = run

    @property
    def ok(self) -> bool:
        """Whether every model worked."""
        return not self._output.errors

    @property
    def errors(self) -> list[Diagnostic]:
        """The models that failed, each with its cause."""
        return list(self._output.errors)

    @property
    def notes(self) -> list[str]:
        return [text for section in self._output.sections for text in section.notes]

    @property
    def names(self) -> list[str]:
        """The names of the tables that the spec showed."""
        return list(dict.fromkeys(table.name for _, table in self._shown()))

    def table(self, name: str | None = None, *, line: int | None = None) -> pd.DataFrame:
        """Return the table of that name which the spec showed last, or at `line`.

        With no name, return the first table of that statement. If no table of the name was shown, return
        the one bound to the name, or else that report of the last study, which
        may take arguments: `table("worst(5)")`.
        """
        from slang.data.frames import to_pandas

        found = [(at, each) for at, each in self._shown() if name in (None, each.name) and line in (None, at)]
        last = [each for at, each in found if at == found[-1][0]]
        with as_guest():
            if last:
                return to_pandas(Table.concat(last if name else last[:1]))
            if name is None or line is not None:
                where = "" if line is None else f" at line {line}"
                raise SlangError(f"The spec showed no {f'`{name}`' if name else 'table'}{where}.")
            return to_pandas(self._unshown(name))

    def model(self, label: str = "best", *, study: str = "_") -> TrainedModel:
        """Return a fitted model of the last study, or of the one that the spec bound to the name `study`."""
        from slang.engine.results.result import StudyResult
        from slang.session.large import LargeStudy

        session = self._session
        with self._turn, as_guest(), collecting() as notes:
            found = session.state.bindings.get(study)
            if isinstance(found, LargeStudy):
                found = found.result("This model", fits=True)
            if not isinstance(found, StudyResult):
                raise SlangError("The spec has no study." if study == "_" else f"`{study}` is not a study.")
            picked = found if label == "best" and found.picks_one else found.pick(label)
            if not picked.picks_one:
                raise SlangError(f"`{label}` stands for several models: {listing(picked.labels())}.")
            session.start_clock()
            session.runner.failures.clear()
            models = picked.fitted()
            if len(models.models) < len(found.study.trials):
                causes = [Diagnostic(each.message, each.hint) for each in session.runner.failures]
                raise RunError(
                    list(dict.fromkeys(causes)) or [Diagnostic("No model has a score to rank by.")]
                )

        def completed() -> FittedModels:
            with self._turn, collecting():
                session.start_clock()
                return picked.fitted(intervals=True, contributions=True, target=True)

        return TrainedModel(models, worded(notes), completed=completed)

    def to_text(self, width: int = WIDTH) -> str:
        with as_guest():
            return as_text(self._output, width)

    def to_html(self) -> str:
        """Return a whole page that needs no network."""
        from slang.render.html import render_page

        with as_guest():
            return render_page(self._output)

    def to_markdown(self) -> str:
        from slang.render.markdown import render_markdown

        with as_guest():
            return render_markdown(self._output)

    def to_json(self) -> str:
        """Return the document that `slang run --format json` prints."""
        from slang.render.json import render_json

        return render_json(self._output)

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        from slang.render.html import render_fragment

        with as_guest():
            return render_fragment(self._output)

    def _shown(self) -> list[tuple[int, Table]]:
        sections = self._output.sections
        return [(each.line, table) for each in sections if each.shown for table in each.shown.tables]

    def _unshown(self, name: str) -> Table:
        from slang.data.large.table import held
        from slang.reports.blocks import Shown
        from slang.reports.report import REPORTS

        bindings = self._session.state.bindings
        made: Any = held(bindings.get(name), f"`{name}`")
        if not isinstance(made, Table | Shown | Column) and REPORTS.find(name.partition("(")[0]):
            if bindings.get("_") is None:
                raise SlangError(f"`{name}` is a report, and the spec has no study.")
            made = self._run(f"_ |> {name}")._output.sections[-1].shown
        if isinstance(made, Column):
            return Table({"value": made})
        if isinstance(made, Table) or (isinstance(made, Shown) and made.tables):
            return made if isinstance(made, Table) else made.tables[0]
        bound = [each for each, value in bindings.items() if isinstance(value, Table | Shown | Column)]
        choices = dict.fromkeys([*self.names, *bound, *REPORTS.names()])
        raise SlangError(f"There is no table `{name}`.", suggest(name, [c for c in choices if c != name]))
