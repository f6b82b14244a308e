"""The `plot` report is the picture that best suits a study's result."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from slang.core.declaration import Use
from slang.core.errors import SlangError, listing
from slang.engine.results.result import StudyResult
from slang.engine.results.scheduler import Needs
from slang.models import abilities
from slang.reports.blocks import Block, Grid, Shown, Text, Tree
from slang.reports.fitplot import has_one_line
from slang.reports.headings import charts_alone, headed
from slang.reports.report import REPORTS, Report, draw, plan


def _needs(result: StudyResult) -> Needs:
    if not (reports := _suited(result)):
        raise _no_picture(result)
    return plan([(reports[0], result)])


@Report(needs=_needs, example='data("iris")\nSpecies ~ . | rpart | plot')
def plot(result: StudyResult) -> Shown:
    """The picture that suits the study: what one model learned, or how several models compare."""
    for report in _suited(result):
        (shown,) = draw([(report, result)])
        if found := pictures(shown):
            return Shown(shown.tables, found)
    if result.runner.failures:
        return Shown((), ())
    raise _no_picture(result)


def _no_picture(result: StudyResult) -> SlangError:
    return SlangError(f"There is no picture of {listing(result.labels())}.", "Print it to see its tables.")


def _suited(result: StudyResult) -> list[Use]:
    reports = (REPORTS[name] for name in _natural_reports(result))
    return [report.use() for report in reports if result.study.kind.among(report.targets)]


def _natural_reports(result: StudyResult) -> Iterator[str]:
    """Yield the names of the reports to try, in order. The first that has a picture is used."""
    entries = result.entries
    if not result.study.on:
        yield from (name for entry in entries for name in entry.candidate.learner.summary)
        return
    yield from result.study.kind.plots
    if len(entries) == len(result.by_task()):
        own = (abilities.nodes, abilities.path, abilities.importance)
        yield from (each.name for each in own if any(entry.candidate.has(each) for entry in entries))
    elif len({entry.candidate.name for entry in entries}) == 1:
        yield "curve"
    elif "test" in result.study.on and len(entries[0].resampling("test").splits) > 1:
        yield "folds"
    if len(entries) == 1 and has_one_line(result):
        yield "fitplot"
    if len(entries) == len(result.by_task()) and entries[0].candidate.has(abilities.smooth_curves):
        yield "smooths"
    yield from ("roc", "predictions")


def pictures(shown: Shown) -> tuple[Block, ...]:
    """Return a report's charts or, if it has none, its trees, bars and shaded tables with their headings."""
    if charts := charts_alone(shown.blocks):
        return tuple(replace(chart, page_only=False) for chart in charts)
    found: list[Block] = []
    for above, block in headed(shown.blocks):
        if isinstance(block, Tree) or (isinstance(block, Grid) and (block.bars or block.shaded)):
            found += [Text(above, "heading"), block] if above else [block]
    return tuple(found)
