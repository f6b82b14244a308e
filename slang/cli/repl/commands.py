"""This module parses the REPL's own commands, such as `:save`, which are no part of a spec."""

from __future__ import annotations

import re
from typing import NamedTuple

from slang.core.errors import SlangError, suggest


class Command(NamedTuple):
    """A command is described by how it is written and what it does."""

    usage: str
    about: str


COMMANDS = {
    "help": Command(":help NAME", "explain a model, step, metric, report or verb; so does ?NAME"),
    "list": Command(":list", "list what is defined"),
    "run": Command(":run FILE", "run a spec, and keep its names"),
    "report": Command(":report [FILE]", "open all that has been shown as a page, or write it to FILE"),
    "save": Command(":save FILE", "write the statements that worked as a spec"),
    "quit": Command(":quit", "leave; so does Ctrl-D"),
}
# These are the commands that users of R or Python type out of habit.
_HABITS = re.compile(r"(?P<quit>q\(\)|(?:quit|exit)(?:\(\))?)|(?P<list>ls\(\))|help(?:\((?P<topic>.*)\))?")
_SHORT = {"q": "quit", "ls": "list", "h": "help", "?": "help"}


class CommandCall(NamedTuple):
    """This is a command as the user typed it. `force` says that a `!` follows its name."""

    name: str
    argument: str = ""
    force: bool = False


def is_command(line: str) -> bool:
    return line.lstrip().startswith((":", "?")) or bool(_HABITS.fullmatch(line.strip()))


def parse_command(line: str) -> CommandCall:
    line = line.strip()
    if habit := _HABITS.fullmatch(line):
        name = "quit" if habit["quit"] else "list" if habit["list"] else "help"
        return CommandCall(name, _unquoted(habit["topic"] or ""))
    if line.startswith("?"):
        return CommandCall("help", _unquoted(line.lstrip("?").removesuffix("()")))
    word, *rest = line.split(maxsplit=1)
    name = word[1:].removesuffix("!")
    name = _SHORT.get(name, name)
    if name not in COMMANDS:
        hint = suggest(word, [f":{each}" for each in COMMANDS])
        raise SlangError(f"There is no command `{word}`.", hint)
    return CommandCall(name, _unquoted("".join(rest)), word.endswith("!"))


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"`" else text


def commands_help() -> str:
    lines = [f"  {command.usage:<16}{command.about}" for command in COMMANDS.values()]
    closing = "`:save!` and `:report!` may replace a file. `_` is the last study's result."
    return "\n".join(["Commands:", *lines, "", closing])
