"""This module declares the special term `fe(g)`."""

from slang.core.errors import SlangError
from slang.core.params import Quoted
from slang.formula.special import Meaning, SpecialTerm
from slang.syntax import tree


def _check_call(call: tree.Call) -> None:
    if len(call.arguments) > 1 or any(isinstance(each.value, tree.Chain) for each in call.arguments):
        hint = "Write `fe(a) + fe(b)` for two sets of effects, or `fe(paste(a, b))` for one for each pair."
        raise SlangError("`fe` takes one column.", hint)


@SpecialTerm(
    place="apart",
    params={"g": Quoted("The column whose values make the groups.")},
    check_call=_check_call,
    example='data("mtcars")\nmpg ~ wt + fe(cyl) | lm | coef',
)
def fe(g: tree.Node) -> Meaning:
    """Gives each group its own intercept in `lm` or a Poisson `glm`, and leaves these out of `coef`."""
    return Meaning((tree.Call("factor", (tree.Argument(None, g, span=g.span),), span=g.span),))
