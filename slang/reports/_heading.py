"""What every report opens with: the task, the positive class, the rows used, the scheme and the weights."""

from __future__ import annotations

from collections.abc import Sequence

from slang.blocks import Block, Text
from slang.errors import counted
from slang.plan.study import Study, Use
from slang.results.result import Result

_TASKS = {"classes": "Classification", "numbers": "Regression", "series": "Forecast", "none": "Unsupervised"}


def heading(result: Result, reports: Sequence[Use] = ()) -> tuple[Block, ...]:
    """Over `reports` that are all about the fitted model, it names that model's rows and no scheme."""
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
    facts.append(rows + " each" * (len(problems) > 1))
    if reports and all(each.declaration.method or each.declaration.fitted for each in reports):
        facts.append(_fitted_on(study))
    else:
        facts += [study.scheme, _weighting(study)]
    return Text(study.formula, "title"), Text(" · ".join(filter(None, facts)), "aside")


def _fitted_on(study: Study) -> str:
    if all(len(trial.final) == len(trial.problem.table) for trial in study.trials):
        return ""
    return f"fitted on {counted(sum(len(trial.final) for trial in study.trials), 'training row')}"


def _weighting(study: Study) -> str:
    trial = study.trials[0]
    if not (name := trial.problem.weights):
        named = any(leaf.params.get("weights") for each in study.candidates for leaf in each.leaves())
        return "scores unweighted, as the models differ in weights" if named else ""
    if trial.resampling and name not in trial.resampling.splits[0].test.table:
        return f"test scores unweighted, as the test rows have no {name}"
    return f"scores weighted by {name}"
