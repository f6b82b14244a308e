"""This module decides when typed text is ready to run, and groups lines that arrive together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from slang.cli.repl.commands import is_command
from slang.core.errors import SlangError
from slang.syntax import tree
from slang.syntax.parser import Unfinished, parse, tokens
from slang.syntax.statements import span_of, statements


def continues(line: str) -> bool:
    return line.lstrip().startswith("|")


def unfinished(text: str) -> bool:
    """Return whether a bracket is open or an operator ends the text, with nothing wrong before it."""
    try:
        parse(text)
    except SlangError as error:
        return all(isinstance(part, Unfinished) for part in error.parts)
    return not all(statement.may_end() for statement in statements(tokens(text)))


def waits(text: str) -> bool:
    """Return whether Enter should start another line. On an empty line it never does."""
    last_line = text.rpartition("\n")[2]
    if not last_line.strip():
        return False
    *_, (_, code) = entries(text.split("\n"), together=True)
    if is_command(code):
        return False
    if unfinished(code):
        return True
    node = _last_value(code)
    return isinstance(node, tree.Formula) or (isinstance(node, tree.Study) and _only_steps(node))


def last_study(text: str) -> str:
    """Return the text's last statement if it is a study, which a line starting with `|` can extend."""
    if not isinstance(_last_value(text), tree.Study):
        return ""
    *_, last = statements(tokens(text))
    return text[span_of(last.tokens[0]).start : span_of(last.tokens[-1]).end]


def _last_value(text: str) -> tree.Node | None:
    try:
        *_, node = None, *parse(text)
    except SlangError:
        return None
    return node.value if isinstance(node, tree.Binding) else node


def _only_steps(study: tree.Study) -> bool:
    from slang.compiler.catalog import find_model
    from slang.models.step import STEPS

    nodes = [node for item in study.stages[-1] for node in getattr(item.value, "stages", [item.value])]
    names = [getattr(node, "name", "") for node in nodes]
    # `pca` is a model only where there is no target.
    has_target = getattr(study.formula, "left", None) is not None
    return all((name == "by" or STEPS.find(name)) and (has_target or not find_model(name)) for name in names)


def entries(lines: Iterable[str], together: bool = False) -> Iterator[tuple[int, str]]:
    """Yield commands and stretches of code, each with the number of its first line.

    With `together`, only a command ends a stretch. Otherwise so does a line that starts a statement.
    """
    held: list[str] = []
    first, trails = 1, False
    for number, line in enumerate(lines, 1):
        command = is_command(line)
        found = [] if together and not command else list(tokens(line))
        starts = command or (found and not together and not continues(line))
        # `trails` saves parsing a long statement again for each of its lines.
        if held and starts and not trails and not unfinished("\n".join(held)):
            yield first, "\n".join(held)
            held = []
        if command and not held:
            yield number, line
        elif held or found or together:
            first = first if held else number
            held.append(line)
            trails = found[-1].type in ("SIGN", "_COMMA", "PIPE") if found else trails
    if held:
        yield first, "\n".join(held)
