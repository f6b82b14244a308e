"""The catalog lists every declaration, and words the error for a name that is unknown or misplaced."""

from __future__ import annotations

from slang.compiler.keywords import KEYWORDS
from slang.core.declaration import Declaration
from slang.core.errors import SlangError
from slang.core.hints import CALLS, call_hint
from slang.core.registry import CALLED, registry
from slang.models.candidate import COMPOSITES
from slang.models.learner import LEARNERS
from slang.syntax import tree

REGISTRIES = [registry(name) for name in CALLED]
_PLACES = {
    "model": "Models go after the formula and any steps: `y ~ x | {0}`.",
    "step": "A step goes in a stage before the models, or is chained to one with `|>`.",
    "scheme": "It goes in a stage after the models: `y ~ . | lm | {0}`.",
    "metric": "It goes in a stage after the models: `y ~ . | lm | metrics({0})`.",
    "report": "Put it in a stage of its own, `y ~ . | lm | {0}`, or on a new line: `{0}(fit)`.",
    "verb": "Put it in a statement of its own: `{0}(...)`.",
    "function": "It belongs in a formula or a verb.",
    "term": "It is a term of a formula: `y ~ {0}(x)`.",
    "keyword": "See `slang help {0}`.",
}


def declarations() -> list[Declaration]:
    return [*(each for kind in REGISTRIES for each in kind.all()), *KEYWORDS]


def named(name: str) -> list[Declaration]:
    return [each for each in declarations() if name in (each.name, *each.aliases)]


def find_model(name: str) -> Declaration | None:
    return COMPOSITES.find(name) or LEARNERS.find(name)


def unknown_call(call: tree.Call, *kinds: str, also: tuple[str, ...] = ()) -> SlangError:
    """Return the error for a call whose name is of none of these kinds, nor among `also`."""
    wanted = " or ".join(kinds) if len(kinds) < 3 else kinds[-1]
    if others := named(call.name):
        kind = others[0].kind
        message = f"`{call.name}` is a {kind}, and a {wanted} belongs here."
        if "verb" in kinds and kind in ("model", "step", "scheme", "metric"):
            message = f"`{call.name}` is a {kind}, so it stands only in a study, after a `|`."
        # Another library may use the name for the kind that is wanted, as caret does `ROC` for a metric.
        equivalent = call_hint(call.name, (), [each for each in kinds if each in CALLS])
        return SlangError(message, equivalent or _PLACES[kind].format(call.name), tree.name_span(call))
    valid = [name for each in declarations() if each.kind in kinds for name in (each.name, *each.aliases)]
    valid += [*also, *(("data", "seed") if "verb" in kinds else ())]
    hint = call_hint(call.name, valid) or f"`slang help` lists every {wanted}."
    return SlangError(f"There is no {wanted} `{call.name}`.", hint, tree.name_span(call))
