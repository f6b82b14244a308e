"""This module defines survival analysis, the kind of task whose target is the time until an event."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from slang.core.errors import SlangError, counted, listing, located
from slang.core.notes import collecting, note
from slang.data.expressions.arguments import bind
from slang.data.expressions.functions import FUNCTIONS
from slang.data.expressions.traced import Traced
from slang.data.rows import Rows
from slang.data.table import Array, Column, Table, number_label
from slang.formula.encoder import Encoder, Predictors, Response
from slang.formula.special.strata import Groups, strata_of, variables_of
from slang.syntax import tree
from slang.syntax.deparse import deparse, title
from slang.tasks.kind import Target, TaskKind
from slang.tasks.metrics import Scored
from slang.tasks.risk_sets import EVENT, ROUNDING, START, STOP, has_starts
from slang.tasks.task import Task, Truth, scheme_by_size

# Beyond this quantile of the training times, too few rows are followed to score a curve.
HORIZON = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class SurvivalResponse(Response):
    """This is a `Surv` target. `censored` is the value of `event` that means no event; one more means one."""

    start: Response | None
    stop: Response
    event: Response | None
    censored: int

    def column(self, table: Table) -> Column:
        return self.stop.column(table)

    def known(self, table: Table) -> Array:
        """Return whether each row has a target, and refuse those that are impossible."""
        y = self.values(table)
        for part in filter(None, (self.start, self.stop)):
            times = y[:, STOP if part is self.stop else START]
            hint = "A time counts from the start of follow-up. Correct these rows, or `filter` them out."
            _refuse(times < 0, f"The time `{title(part.expression)}` is negative", hint)
        hint = "Write `Surv(start, stop, event)` in that order."
        lengths = y[:, STOP] - y[:, START]
        is_empty = np.abs(lengths) <= ROUNDING * y[:, STOP]
        _refuse((lengths < 0) & ~is_empty, "An interval stops before it starts", hint)
        if is_empty.any():
            note(f"The target counts as missing in {counted(int(is_empty.sum()), 'row')} of length 0.")
        coding = f"The event is neither {self.censored} nor {self.censored + 1}, which training rows have,"
        _refuse(np.abs(y[:, EVENT] - 0.5) > 0.5, coding, "Code it alike in both tables.")
        return np.isfinite(y[:, STOP] + y[:, EVENT]) & ~np.isnan(y[:, START]) & ~is_empty

    def values(self, table: Table) -> Array:
        stops = self.stop.values(table)
        starts = self.start.values(table) if self.start else np.full(len(stops), -np.inf)
        events = self.event.values(table) - self.censored if self.event else np.ones(len(stops))
        return np.array([starts, stops, events]).T


def _refuse(wrong: Array, fault: str, hint: str) -> None:
    if wrong.any():
        rows = counted(int(wrong.sum()), "row")
        raise SlangError(f"{fault} in {rows}, first in row {wrong.argmax() + 1:,}.", hint)


class SurvivalTask(Task):
    """A `SurvivalTask` is a task whose splits each get their share of the events."""

    def strata(self, rows: Rows) -> Array:
        return self.actual(rows)[:, EVENT].astype(np.intp)

    def truth(self, train: Rows, test: Rows) -> Truth:
        """Add each row's stratum to its target. The baseline is the last time at which curves are scored."""
        weights, strata = self.row_weights(train), np.zeros(len(test))
        horizon = np.quantile(self.actual(train)[:, STOP], HORIZON)
        if variables_of(self.predictors.layout, "strata"):
            encoder, groups = self._strata
            with collecting():  # The models make these notes.
                strata = groups.codes(encoder.encode(self.inputs(test, Rows.all(self.table)), len(test)))
        actual = np.column_stack([self.actual(test), strata])
        return Truth(self, actual, self.row_weights(test), np.asarray(horizon), weights.sum())

    @cached_property
    def _strata(self) -> tuple[Encoder, Groups]:
        rows = Rows.all(self.table)
        encoder, x = self.predictors.learn(self.inputs(rows, rows), len(rows))
        return encoder, strata_of(x)[0]


def _check(response: Response, predictors: Predictors, table: Table) -> None:
    assert isinstance(response, SurvivalResponse)
    traced = Traced.start(table)
    for part in filter(None, (response.stop, response.event)):
        own = set(part.types.columns)
        # A time that replaced a column of the file, as in `time = pmin(time, limit)`, is still that column.
        decisive = traced.sources(own) & own or traced.sources(own)
        for node in (*predictors.expressions, *predictors.offsets):
            read = {name for name in tree.names_in(node) if name in table}
            if (own and own <= read) or (decisive and decisive <= traced.sources(read, with_keys=True)):
                message = f"`{title(node)}` is known only once follow-up has ended, so it would leak."
                raise SlangError(message, "Leave it out on the right.", node.span)


def _compared(scored: Scored) -> dict[str, Array]:
    y = scored.actual
    times = {"start": y[:, START], "stop": y[:, STOP]} if has_starts(y) else {"time": y[:, STOP]}
    return times | {"event": y[:, EVENT], "risk": np.exp(scored.predicted)}


def _time(target: Target, node: tree.Node) -> Response:
    with located(node.span):
        response, column = replace(target, node=node).compiled
        if column.kind != "number":
            hint = (
                "For dates, subtract the start of follow-up, as in `Surv(as.numeric(left - joined), event)`."
            )
            raise SlangError(f"The time `{title(node)}` must be a number.", hint)
    return response


def _event(target: Target, node: tree.Node) -> tuple[Response, int]:
    """Compile the event, and find the value that means censored: as in R, 1 if there is a 2, else 0."""
    with located(node.span):
        response, column = replace(target, node=node).compiled
        found = np.unique(column.values[~column.missing])
        censored = int(found[-1] == 2)
        if column.kind in ("factor", "date") or not np.isin(found - censored, (0, 1)).all():
            values = [f'"{level}"' for level in column.levels] or list(map(number_label, found))
            raise SlangError(
                f"The event `{title(node)}` must be 0 or 1, 1 or 2, or logical; it has {listing(values)}.",
                f"Say which value is the event, as in `{deparse(node)} == {values[-1]}`.",
            )
        if found[-1] == 0:
            raise SlangError(f"No row has an event: `{title(node)}` says that all are censored.")
    return response, censored


@TaskKind(
    title="Survival",
    words="survival times",
    recognises=lambda target: target.is_call("Surv"),
    order=0,
    conversion="`Surv({}, event)` to follow",
    converts=False,
    task=SurvivalTask,
    check=_check,
    scheme=scheme_by_size,
    metrics=("concordance", "ibs"),
    compared=_compared,
    plots=("survival",),
)
def survival(target: Target) -> Response:
    """Survival analysis predicts the chance of lasting beyond each time, from times that may be censored."""
    assert isinstance(target.node, tree.Call)
    given = bind(FUNCTIONS["Surv"], target.node, lambda name, param, node: node)
    start, stop, event = given["time"], given["time2"], given["event"]
    if not (stop and event):
        start, stop, event = None, start, stop or event
    if given["type"] and deparse(given["type"]).strip('"') != ("counting" if start else "right"):
        hint = "Write `Surv(time, event)` or `Surv(start, stop, event)`."
        raise SlangError("Times can be censored only on the right.", hint, given["type"].span)
    entered, left = _time(target, start) if start else None, _time(target, stop)
    happened, censored = _event(target, event) if event else (None, 0)
    parts = filter(None, (entered, left, happened))
    types = Table({name: column for part in parts for name, column in part.types.columns.items()})
    return SurvivalResponse(
        target.node, types, {}, start=entered, stop=left, event=happened, censored=censored
    )
