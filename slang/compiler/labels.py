"""A candidate's label is its name, with whatever tells it from the others of that name."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from slang.core.declaration import REST, Declaration, Use
from slang.core.errors import SlangError
from slang.core.params import spelled
from slang.models.candidate import Candidate
from slang.models.keys import Keys


def labelled(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Return the candidates with distinct labels. One that is written twice is kept once."""
    keys = Keys()
    distinct = list({(each.name, keys.of(each)): each for each in candidates}.values())
    families = defaultdict(list)
    for each in distinct:
        families[each.name].append(each)
        if each.learner is not families[each.name][0].learner:
            raise SlangError(f"Two different models are labelled `{each.name}`.", span=each.span)
    varying = {name: _varying(family) for name, family in families.items()}
    seen: Counter[str] = Counter()
    made = []
    for each in distinct:
        label = _label(each, varying[each.name])
        seen[label] += 1
        made.append(replace(each, label=label if seen[label] == 1 else f"{label} #{seen[label]}"))
    return made


def setting_text(value: Any) -> str:
    if isinstance(value, Use):
        return _call(value.declaration.name, _unusual(value))
    if isinstance(value, dict):
        return _call("c", value)
    if isinstance(value, Candidate):
        return value.label
    if isinstance(value, Declaration):
        return value.name
    return value if isinstance(value, str) else spelled(value)


def _traits(candidate: Candidate) -> dict[str, str]:
    traits = {name: setting_text(value) for name, value in candidate.settings.items()}
    steps = {f"{step.declaration.name}.": "" for step in (*candidate.before, *candidate.after)}
    selects = candidate.members and candidate.learner.selects
    members = (
        dict.fromkeys(each.name for each in candidate.members)
        if selects
        else [e.label for e in candidate.members]
    )
    return traits | steps | {"...": ", ".join(members)}


def _varying(family: list[Candidate]) -> set[str]:
    traits = [_traits(each) for each in family]
    return {name for name in set().union(*traits) if len({each.get(name) for each in traits}) > 1}


def _label(candidate: Candidate, varying: set[str]) -> str:
    def shown(step: Use) -> list[str]:
        name = step.declaration.name
        if f"{name}." in varying:
            return [setting_text(step)]
        params = {key: value for key, value in step.params.items() if f"{name}.{key}" in varying}
        return [_call(name, params)] if params else []

    own = {name: value for name, value in candidate.params.items() if name in varying}
    model = _call(candidate.name, own, _traits(candidate)["..."] if "..." in varying else "")
    before, after = (
        [text for step in steps for text in shown(step)] for steps in (candidate.before, candidate.after)
    )
    return " |> ".join([*before, model, *after])


def _unusual(use: Use) -> dict[str, Any]:
    return {
        name: value for name, value in use.params.items() if value != use.declaration.params[name].default
    }


def _call(name: str, params: dict[str, Any], first: str = "") -> str:
    texts = [
        ", ".join(each for _, each in value) if key == REST else f"{key}={setting_text(value)}"
        for key, value in params.items()
        if value is not None
    ]
    inside = ", ".join(filter(None, [first, *texts]))
    return f"{name}({inside})" if inside else name
