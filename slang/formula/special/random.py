"""This module declares the random terms of mixed models, `(x | g)` and `(x || g)`.

Their options are `intercept`, `terms` and `groupings`. The last two list pairs of a label and the positions
of the expressions that it crosses.
"""

from slang.core.errors import SlangError
from slang.core.params import Quoted
from slang.formula.expansion import Expansion
from slang.formula.special import Meaning, SpecialTerm
from slang.syntax import tree
from slang.syntax.deparse import deparse, title

PARAMS = {"x": Quoted("The terms whose coefficients vary."), "g": Quoted("The groups: `g`, `a:b` or `a/b`.")}
ADVICE = 'It is a random effect, which `lmer` and `glmer` fit. For "or", write `I(a | b)`.'


def _check_call(call: tree.Call) -> None:
    if len(call.arguments) != 2:
        raise SlangError("A random term has one `|`, as in `(1 | g)`.", 'For "or", write `I(a | b | c)`.')
    if "." in tree.names_in(call):
        raise SlangError("A random term cannot use `.`.", "Name its columns, as in `(x | g)`.")


def _groupings(node: tree.Node) -> list[tuple[str, tuple[tree.Node, ...]]]:
    """Return the label and the crossed expressions of each grouping. `a/b` is `a` and `b:a`, as in lme4."""
    match node:
        case tree.Unary("(", operand):
            return _groupings(operand)
        case tree.Chain(operands, operators) if set(operators) == {":"}:
            return [(deparse(node), operands)]
        case tree.Chain(operands, operators) if set(operators) == {"/"}:
            found = _groupings(operands[0])
            for operand in operands[1:]:
                outer, crossed = found[-1]
                outer = f"({outer})" if len(crossed) > 1 else outer
                found += [(f"{label}:{outer}", (*own, *crossed)) for label, own in _groupings(operand)]
            return found
        case tree.Chain() | tree.Unary() | tree.Literal():
            hint = "Write `g`, `a:b` or `a/b`. Crossed groups get a term each: `(1 | a) + (1 | b)`."
            raise SlangError(f"`{deparse(node)}` does not name the groups of a random term.", hint, node.span)
    return [(title(node), (node,))]


def _meaning(x: Expansion, g: tree.Node) -> Meaning:
    if x.apart:
        raise SlangError(f"`{deparse(x.apart[0])}` cannot be inside a random term.", span=x.apart[0].span)
    if not x.terms and not x.intercept:
        raise SlangError("This random term is empty.", "For a random intercept, write `(1 | g)`.")
    groupings = _groupings(g)
    groups = list(dict.fromkeys(node for _, crossed in groupings for node in crossed))
    options = {
        "intercept": x.intercept,
        "terms": tuple((":".join(title(x.mentioned[at]) for at in term), term) for term in x.terms),
        "groupings": tuple(
            (label, tuple(len(x.mentioned) + groups.index(node) for node in crossed))
            for label, crossed in groupings
        ),
    }
    return Meaning((*x.mentioned, *groups), options, groups=len(groups))


@SpecialTerm(
    name="|",
    place="apart",
    params=PARAMS,
    check_call=_check_call,
    expands="x",
    advice=ADVICE,
    example='data("mtcars")\nmpg ~ wt + (1 | cyl) | lmer',
)
def correlated(x: Expansion, g: tree.Node) -> Meaning:
    """Written `(x | g)`, gives each group of `g` its own intercept and slopes in `lmer` or `glmer`."""
    return _meaning(x, g)


@SpecialTerm(
    name="||",
    place="apart",
    params=PARAMS,
    check_call=_check_call,
    expands="x",
    advice=ADVICE,
    example='data("airquality")\nOzone ~ Wind + (Wind || Month) | lmer',
)
def uncorrelated(x: Expansion, g: tree.Node) -> Meaning:
    """Written `(x || g)`, is a random term whose intercept and slopes are not correlated."""
    return _meaning(x, g)
