"""These reports test survival models: whether groups survive alike, and whether hazards are proportional."""

from __future__ import annotations

from slang.core.params import Choice, Number
from slang.engine.results.entry import Entry
from slang.engine.results.result import StudyResult
from slang.models import abilities
from slang.reports._inference import Trained, computed
from slang.reports._views import titled
from slang.reports.blocks import Grid, Shown, Text
from slang.reports.report import Report


@Report(
    ability=abilities.logrank,
    targets=("survival",),
    needs=lambda result, **params: result.each(Entry.fitted),
    params={"rho": Number("Weights each time by survival to this power; 1 is Peto's test.", 0.0, low=0)},
    example='data("lung")\nSurv(time, status) ~ sex | survfit | logrank',
)
def logrank(result: StudyResult, rho: float) -> Shown:
    """The log-rank test that the groups of `survfit` survive alike, within any `strata`."""
    made = computed(result, abilities.logrank, Trained.ask, abilities.logrank, rho)
    tests, groups = ({entry: pair[at] for entry, pair in made.items()} for at in (0, 1))
    shown = titled(result, "logrank", "Log-rank test of {}", tests, lambda e, t: [Grid(groups[e]), Grid(t)])
    return Shown((*shown.tables, result.tidy("events", groups)), shown.blocks)


@Report(
    name="cox.zph",
    ability=abilities.proportionality,
    targets=("survival",),
    needs=lambda result, **params: result.each(Entry.fitted),
    params={"transform": Choice("The scale of time.", "km", words=("km", "rank", "identity", "log"))},
    example='data("lung")\nSurv(time, status) ~ age + sex | coxph | cox.zph',
)
def cox_zph(result: StudyResult, transform: str) -> Shown:
    """Tests whether the hazard ratios of a Cox model stay the same over time, for each term and for all."""
    tables = computed(result, abilities.proportionality, Trained.ask, abilities.proportionality, transform)
    remark = Text("A small p-value says that the effect changes over time.", "aside")
    return titled(result, "cox.zph", "Proportional hazards in {}", tables, lambda _, t: [Grid(t), remark])
