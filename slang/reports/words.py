"""The `words` report shows which words of free text go with the target."""

from __future__ import annotations

import numpy as np

from slang.core.errors import SlangError, listing
from slang.core.notes import note
from slang.core.params import Whole
from slang.data.table import Table
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models.pipeline import Predictor
from slang.models.steps.tfidf import Vocabulary, Words
from slang.reports._views import titled
from slang.reports.blocks import Block, Grid, Shown, Text
from slang.reports.report import Report
from slang.tasks.kind import SUPERVISED


def _reads_text(entry: Entry) -> bool:
    steps = (step for core in entry.candidate.cores for step in core.steps_before(entry.task))
    return any(step.declaration.name == "tfidf" for step in steps)


def _check(result: StudyResult, n: int) -> None:
    if not any(map(_reads_text, result.possible)):
        message = f"`words` does not apply to {listing(result.labels())}."
        raise SlangError(message, "It applies to a model after a step such as `tfidf(comment)`.")


def _needs(result: StudyResult, n: int) -> Needs:
    return [(entry, [entry.fitted()]) for entry in result.entries if _reads_text(entry)]


def _rows(text: Vocabulary, n: int) -> list[dict[str, object]]:
    # A lone score has words at both of its ends.
    weights = text.slopes.T if text.slopes.shape[1] > 1 else [-text.slopes[:, 0], text.slopes[:, 0]]
    return [
        {"variable": text.name, "towards": towards, "word": text.words[at], "weight": own[at]}
        for towards, own in zip(text.towards, weights)
        for at in np.argsort(-own, kind="stable")[: min(n, np.count_nonzero(own > 0))]
    ]


def _table(predictor: Predictor, n: int) -> Table | None:
    transforms = predictor.core.preparation.transforms if predictor.core else ()
    texts = (text for each in transforms if isinstance(each, Words) for text in each.texts)
    rows = [row for text in texts for row in _rows(text, n)]
    return Table.from_rows(rows) if rows else None


def _view(entry: Entry, table: Table) -> list[Block]:
    lists: dict[tuple[str, str], list[str]] = {}
    for row in table.rows():
        lists.setdefault((row["variable"], row["towards"]), []).append(row["word"])
    rows = [{"variable": name, "towards": to, "words": " · ".join(own)} for (name, to), own in lists.items()]
    return [
        Grid(Table.from_rows(rows)),
        Text("The words that move the text's score most come first.", "aside"),
    ]


@Report(
    targets=SUPERVISED,
    fitted=True,
    check=_check,
    needs=_needs,
    params={"n": Whole("How many words to give for each class, or for high and low numbers.", 10, low=1)},
    example='data("mtcars")\nmpg ~ wt + model | tfidf(model) | lm | words(3)',
)
def words(result: StudyResult, n: int) -> Shown:
    """The words that `tfidf` finds most telling of each class, or of high and low numbers."""
    tables = {entry: _table(each, n) for entry, each in result.values(_needs(result, n)).items()}
    found = {entry: table for entry, table in tables.items() if table is not None}
    if lacking := [entry.name for entry in tables if entry not in found]:
        note("No word that several rows have goes with the target, for", lacking)
    return titled(result, "words", "Words in {}", found, _view)
