"""This module declares the special term `s(x)`."""

from slang.core.errors import SlangError
from slang.core.params import Quoted, Whole
from slang.data.expressions.functions import Basis
from slang.data.table import Column
from slang.formula.special import Meaning, SpecialTerm
from slang.syntax import tree


def _check(value: Column | Basis) -> None:
    if isinstance(value, Basis) or value.kind in ("factor", "logical"):
        raise SlangError("`s` smooths one column of numbers.")


def _check_call(call: tree.Call) -> None:
    if len(unnamed := [each for each in call.arguments if each.name is None]) > 1:
        raise SlangError(
            "`s` takes one column. R's packages disagree on what an unnamed second argument means.",
            "Name the size of the basis, as in `s(x, k=5)`. The data decide the degrees of freedom.",
            unnamed[1].span,
        )


@SpecialTerm(
    place="design",
    params={"x": Quoted("The number."), "k": Whole("The size of the basis.", None, low=3, high=200)},
    check=_check,
    check_call=_check_call,
    example='data("mtcars")\nmpg ~ s(hp) + wt | gam',
)
def s(x: tree.Node, k: int | None) -> Meaning:
    """Asks `gam` for a smooth function of a numeric column."""
    return Meaning((x,), marks={"smooth": k or -1})
