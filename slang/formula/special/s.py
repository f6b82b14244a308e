"""This module declares the special term `s(x)`."""

from slang.core.errors import SlangError
from slang.core.params import Quoted, Whole
from slang.data.expressions.functions import Basis
from slang.data.table import Column
from slang.formula.special import Meaning, SpecialTerm
from slang.syntax import tree

BY = Quoted("A factor, for a smooth in each level, or a number that multiplies the smooth.", None)


def check_smoothed(value: Column | Basis) -> None:
    if isinstance(value, Basis):
        raise SlangError("A smooth takes plain columns of numbers.")


def _check_call(call: tree.Call) -> None:
    if len(unnamed := [each for each in call.arguments if each.name is None]) > 1:
        raise SlangError(
            "`s` takes one column. R's packages disagree on what an unnamed second argument means.",
            "Name the size of the basis, as in `s(x, k=5)`. For a surface, write `te(x, z)`.",
            unnamed[1].span,
        )


@SpecialTerm(
    place="design",
    params={
        "x": Quoted("The number."),
        "k": Whole("The size of the basis.", None, low=3, high=200),
        "by": BY,
    },
    check=check_smoothed,
    apart_with="by",
    check_call=_check_call,
    example='data("mtcars")\nmpg ~ s(hp) + wt | gam',
)
def s(x: tree.Node, k: int | None, by: tree.Node | None) -> Meaning:
    """Asks `gam` for a smooth function of a numeric column."""
    if by:
        return Meaning((x, by), {"sizes": (k,)})
    return Meaning((x,), marks={"smooth": k or -1})
