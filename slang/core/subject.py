"""A subject is the study or table that a statement is about. A page has a section for each."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True, eq=False)
class Subject:
    """A subject is one study, table or picture, described by the statement that made it.

    name        what it is bound to, if anything
    comment     the comment above its statement
    statements  those that made the tables and values that it uses, and then its own, by their turns
    seed        the seed of a study
    terms       what the names of a study's models and metrics mean
    """

    name: str
    comment: str
    statements: dict[int, str]
    seed: int | None = None
    terms: dict[str, str] = field(default_factory=dict)
