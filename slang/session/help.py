"""This module makes the help and the reference page from the declarations."""

from __future__ import annotations

import inspect
import textwrap

from slang.compiler.catalog import declarations, named
from slang.core.declaration import REST, Declaration
from slang.core.errors import SlangError, listing
from slang.core.hints import call_hint
from slang.core.params import REQUIRED, Param, spelled
from slang.core.plugins import EXTENSIBLE
from slang.core.registry import registry
from slang.data.bundled import BUNDLED
from slang.models.learner import ADAPTATIONS
from slang.tasks.kind import ANY, kinds_said

KINDS = {
    "model": "Models",
    "step": "Steps",
    "scheme": "Schemes",
    "metric": "Metrics",
    "report": "Reports",
    "verb": "Table verbs",
    "function": "Functions",
    "term": "Special terms",
    "keyword": "Keywords",
}
_OVERVIEW = """\
A study is  formula | steps | models | evaluation  with `;` between the items of a stage:

    data("iris")
    Species ~ . | scale | rpart(cp=0.01); knn(k=1:5) | cv(10); metrics(accuracy)
"""


def signature(declaration: Declaration) -> str:
    def written(name: str, param: Param) -> str:
        return (
            name if name == REST or param.default in (REQUIRED, None) else f"{name}={spelled(param.default)}"
        )

    params = (["result"] if declaration.kind == "report" else []) + [
        written(*each) for each in declaration.params.items()
    ]
    return f"{declaration.name}({', '.join(params)})" if params else declaration.name


def help_text(name: str | None = None, width: int = 80) -> str:
    if name is None:
        return _overview(width)
    if name in BUNDLED:
        return textwrap.fill(f'data("{name}"): {BUNDLED[name]}', width)
    # Asking each registry also finds a source, and reports a package that cannot be loaded.
    if found := named(name) or list(filter(None, (registry(kind).find(name) for kind in EXTENSIBLE))):
        return "\n\n".join(_entry(each, width) for each in found)
    valid = [*(n for each in declarations() for n in (each.name, *each.aliases)), *BUNDLED]
    raise SlangError(f"There is no help on `{name}`.", call_hint(name, valid) or "Try `slang help`.")


def _overview(width: int) -> str:
    groups = {
        title: sorted(each.name for each in declarations() if each.kind == kind)
        for kind, title in KINDS.items()
    }
    lines = [
        textwrap.fill(", ".join(names), width, initial_indent=f"{title:<15}", subsequent_indent=" " * 15)
        for title, names in (groups | {"Data sets": list(BUNDLED)}).items()
    ]
    return "\n".join([_OVERVIEW, *lines, "", "`slang help NAME` explains any of them."])


def _paragraphs(declaration: Declaration) -> list[str]:
    paragraphs = [" ".join(each.split()) for each in inspect.cleandoc(declaration.doc).split("\n\n")]
    facts = []
    adaptations = [
        each for each in ADAPTATIONS.all() if each.name == declaration.name and declaration.kind == "model"
    ]
    paragraphs += [" ".join(each.doc.split()) for each in adaptations]
    if declaration.kind in ("model", "metric") and (targets := declaration.targets) != ANY:
        facts.append(
            f"For studies of {kinds_said(targets + sum((each.targets for each in adaptations), ()))}."
        )
    if better := getattr(declaration, "better", None):
        facts.append(f"{better.capitalize()} is better.")
    if declaration.aliases:
        facts.append(f"Also called {', '.join(f'`{each}`' for each in declaration.aliases)}.")
    return paragraphs + ([" ".join(facts)] if facts else [])


def param_text(param: Param) -> str:
    several = ", or several" if param.many else ""
    aliases = f" Also called {listing(param.aliases)}." if param.aliases else ""
    return f"{param.doc} Takes {param.expected()}{several}.{aliases}"


def _entry(declaration: Declaration, width: int) -> str:
    parts = [
        textwrap.fill(f"{signature(declaration)}   [{declaration.kind}]", width, subsequent_indent="    ")
    ]
    parts += [textwrap.fill(paragraph, width) for paragraph in _paragraphs(declaration)]
    margin = max(map(len, declaration.params), default=0) + 4
    params = [
        textwrap.fill(
            param_text(param), width, initial_indent=f"  {name}".ljust(margin), subsequent_indent=" " * margin
        )
        for name, param in declaration.params.items()
    ]
    example = declaration.example and "Example:\n" + textwrap.indent(declaration.example, "    ")
    return "\n\n".join(filter(None, [*parts, "\n".join(params), example]))


def reference_page() -> str:
    """Return the text of docs/reference.md, which `slang help --markdown` prints."""
    parts = ["# Reference", "`slang help --markdown` writes this page from the declarations in the source."]
    for kind, title in KINDS.items():
        parts.append(f"## {title}")
        found = sorted(
            (each for each in declarations() if each.kind == kind), key=lambda each: each.name.lower()
        )
        if kind in ("metric", "function"):
            rows = [f"| `{signature(each)}` | {_cell(' '.join(_paragraphs(each)))} |" for each in found]
            parts.append("\n".join([f"| {kind.capitalize()} | Meaning |", "|---|---|", *rows]))
        else:
            parts += [part for each in found for part in _section(each) if part]
    parts += ["## Data sets", "\n".join(f"- `{name}`: {about}" for name, about in BUNDLED.items())]
    return "\n\n".join(parts)


def _section(declaration: Declaration) -> list[str]:
    params = "\n".join(f"- `{name}`: {param_text(param)}" for name, param in declaration.params.items())
    example = declaration.example and f"```r\n{declaration.example}\n```"
    return [
        f"### {declaration.name}",
        f"`{signature(declaration)}`",
        *_paragraphs(declaration),
        params,
        example,
    ]


def _cell(text: str) -> str:
    return text.replace("|", "\\|")
