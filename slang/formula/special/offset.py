"""This module declares the special term `offset(x)`."""

from slang.core.errors import SlangError
from slang.core.params import Quoted
from slang.data.expressions.functions import Basis
from slang.data.table import Column
from slang.formula.special import Meaning, SpecialTerm
from slang.syntax import tree


def _check(value: Column | Basis) -> None:
    if isinstance(value, Basis) or value.kind == "factor" or value.missing.any():
        raise SlangError("An offset must be a number in every row.")


@SpecialTerm(
    place="offset",
    params={"x": Quoted("The term.")},
    check=_check,
    example='data("mtcars")\nmpg ~ wt + offset(qsec / 10) | lm',
)
def offset(x: tree.Node) -> Meaning:
    """Adds a term whose coefficient is fixed at 1."""
    return Meaning((x,))
