"""This module declares the special term `te(x, z)`."""

from slang.core.errors import SlangError
from slang.core.params import Quoted, Whole
from slang.formula.special import Meaning, SpecialTerm
from slang.formula.special.s import BY, check_smoothed
from slang.syntax import tree


@SpecialTerm(
    place="apart",
    params={
        "...": Quoted("The numbers."),
        "k": Whole("The size of each one's basis, or one size for all.", (5,), low=3, high=50, many=True),
        "by": BY,
    },
    check=check_smoothed,
    example='data("airquality")\nOzone ~ te(Temp, Wind) | gam',
)
def te(rest: list[tuple[str | None, tree.Node]], k: tuple[int, ...], by: tree.Node | None) -> Meaning:
    """Asks `gam` for a smooth surface over numeric columns, with a smoothness for each direction."""
    if named := next((name for name, _ in rest if name), None):
        raise SlangError(f"`te` has no parameter `{named}`.", "It takes columns, `k` and `by`.")
    nodes = tuple(node for _, node in rest)
    if not nodes or len(set(nodes)) < len(nodes) or len(k) not in (1, len(nodes)):
        raise SlangError(
            "`te` takes different columns, and one `k` or one for each.", "Write `te(x, z, k=5)`."
        )
    sizes = tuple(k) if len(k) > 1 else tuple(k) * len(nodes)
    return Meaning((*nodes, by) if by else nodes, {"sizes": sizes})
