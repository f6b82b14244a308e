"""What every report opens with: the task, the positive class, the rows used and the scheme."""

from __future__ import annotations

from slang.blocks import Block, Text
from slang.errors import counted
from slang.results.result import Result

_TASKS = {"classes": "Classification", "numbers": "Regression", "series": "Forecast", "none": "Unsupervised"}


def heading(result: Result) -> tuple[Block, ...]:
    study, problems = result.study, [trial.problem for trial in result.study.trials]
    first, facts = problems[0], [_TASKS[study.kind]]
    if len(problems) > 1:
        facts.append(counted(len(problems), "task") + f" by {', '.join(study.by)}" * bool(study.by))
    if len(first.classes) == 2 and len({each.classes[each.positive] for each in problems}) == 1:
        facts.append(f"positive class {first.classes[first.positive]}")
    elif len({problem.classes for problem in problems}) == 1 and first.classes:
        facts.append(f"{len(first.classes):,} classes")
    fewest, most = (choose(len(problem.table) for problem in problems) for choose in (min, max))
    rows = counted(most, "row") if fewest == most else f"{fewest:,} to {most:,} rows"
    facts += [rows + " each" * (len(problems) > 1), study.scheme]
    return Text(study.formula, "title"), Text(" · ".join(filter(None, facts)), "aside")
