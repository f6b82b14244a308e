"""This module gives hints for names from R or Python, which `equivalents.toml` beside it lists."""

from __future__ import annotations

import functools
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

from slang.core.errors import did_you_mean, listing, suggest

CALLS = ("model", "step", "scheme", "metric", "report", "verb", "function")


@functools.cache
def equivalents() -> dict[str, Any]:
    import tomllib

    return tomllib.loads(Path(__file__).with_name("equivalents.toml").read_text("utf-8"))


def call_hint(name: str, valid: Collection[str], kinds: Sequence[str] = CALLS) -> str | None:
    """Return a hint for an unknown call: its equivalent in slang, or the name that it misspells."""
    ours = _look_up(name, valid, (equivalents()[kind] for kind in kinds))
    if ours is not None:
        return _worded(name, ours)
    # A short name that the table knows as another kind of call is a word of its own, and no slip.
    is_word = len(name) < 3 or _look_up(name, valid, (equivalents()[kind] for kind in CALLS)) is not None
    return did_you_mean(name, valid) if is_word else did_you_mean(name, valid, shortest=3)


def parameter_hint(call: str, name: str, valid: Collection[str]) -> str | None:
    """Return a hint with slang's equivalent of a parameter that `call` lacks, if one is listed."""
    sections = equivalents()["parameter"]
    ours = _look_up(name, valid, [sections.get(call, {}), sections["*"]])
    return None if ours is None else _worded(name, ours)


def word_hint(word: str, valid: Collection[str]) -> str | None:
    """Return a hint for a word that is not among those that a parameter takes."""
    ours = _look_up(word, valid, [equivalents()["word"]])
    if ours == "":
        return f"slang has no equivalent of `{word}` here. Choose from {listing(valid, 12)}."
    return _worded(word, f'"{ours}"') if ours in valid else suggest(word, valid)


def _look_up(name: str, valid: Collection[str], sections: Iterable[dict[str, str]]) -> str | None:
    """Look a name up in any letter case. Return None if it is a valid name in the wrong case."""
    if name.casefold() in map(str.casefold, valid):
        return None
    rows = (row for section in sections for row in section.items())
    return next((ours for names, ours in rows if name.casefold() in names.casefold().split()), None)


def _worded(name: str, ours: str) -> str:
    if not ours:
        return f"slang has no equivalent of `{name}`."
    return ours if ours.endswith(".") else f"In slang, write `{ours}`."
