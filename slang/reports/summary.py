from __future__ import annotations

from slang.blocks import Shown
from slang.data.table import Table
from slang.plan.study import Use
from slang.reports import REPORTS, Report, make_all, use
from slang.results.result import Entry, Result


@Report(example='data("iris")\nfit <- Species ~ . | rpart; knn(k=c(1, 5, 15))\nsummary(fit)')
def summary(result: Result) -> Shown:
    """The ranked scores, then a short view of each model. Of several variants, the best is shown."""
    scores = [(use("scores"), result)] if result.study.on else []
    families: dict[str, list[Entry]] = {}
    for entry in result.entries if len(result.study.trials) == 1 or not scores else []:
        families.setdefault(entry.candidate.name, []).append(entry)
    if scores and any(len(family) > 1 for family in families.values()):
        (ranked,) = result.rankings()
        families = {
            name: [each for each in ranked if each in family][:1] for name, family in families.items()
        }
    views = [view for family in families.values() if family for view in _views(result.only(family))]
    parts = make_all(scores + views) if scores or views else []
    tables: dict[str, list[Table]] = {}
    for table in (table for part in parts for table in part.tables):
        tables.setdefault(table.name, []).append(table)
    joined = tuple(Table.concat(same).named(name) for name, same in tables.items())
    return Shown(joined, tuple(block for part in parts for block in part.blocks))


def _views(family: Result) -> list[tuple[Use, Result]]:
    candidate = family.entries[0].candidate
    learners = [candidate.learner, *(core.learner for core in candidate.cores)]
    names = dict.fromkeys([*(name for learner in learners for name in learner.summary), "confusion"])
    return [(use(name), family) for name in names if family.study.kind in REPORTS[name].targets]
