"""This module declares `Surv`, whose arguments the survival kind of task reads."""

from __future__ import annotations

from typing import Any

from slang.core.errors import SlangError
from slang.core.params import Choice, Value
from slang.data.expressions.functions import Context, Function
from slang.data.table import Column


@Function(
    name="Surv",
    params={
        "time": Value("How long each row was followed or, with `time2`, when it entered.", kind="vector"),
        "time2": Value("When each row left.", None, kind="vector"),
        "event": Value("Whether it ended in the event: 0 or 1, 1 or 2, or a condition.", None, kind="vector"),
        "type": Choice(
            "The kind of censoring, which the arguments decide.", None, words=("right", "counting")
        ),
    },
    example='data("lung")\nSurv(time, status == 2) ~ sex | survfit | logrank',
)
def surv(context: Context, **arguments: Any) -> Column:
    """The target of a survival study: `Surv(time, event)`, or `Surv(start, stop, event)` for intervals."""
    raise SlangError("`Surv` can only be the whole left side of a study.", "Write `Surv(time, status) ~ x`.")
