"""Tags are the names that classes have in saved models and in the cache, wherever their code lives."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeVar

Class = TypeVar("Class", bound=type)

TAG = re.compile(r"\w+(\.\w+)*")
CLASSES: dict[str, type] = {}
TAGS: dict[type, str] = {}
# A field with this metadata is cached, but left out of a saved model, which then has its default.
UNSAVED = {"unsaved": True}


def stored(tag: str) -> Callable[[Class], Class]:
    """Give a frozen dataclass the tag under which it is saved and cached. A subclass needs its own.

    Start the tag with the name of a learner or step that makes the class, as in "rpart.tree". Loading a
    file then needs only that declaration to find the class.
    """
    if not TAG.fullmatch(tag):
        raise ValueError(f"`{tag}` cannot be a tag. Use words joined by dots, as in `rpart.tree`.")

    def record(kind: Class) -> Class:
        if not getattr(vars(kind).get("__dataclass_params__"), "frozen", False):
            raise TypeError(f"`@stored` must stand above `@dataclass(frozen=True)` on `{kind.__name__}`.")
        # A notebook may define one class again and again.
        if _path(earlier := CLASSES.get(tag, kind)) != _path(kind):
            raise ValueError(f"The tag `{tag}` already belongs to `{_path(earlier)}`.")
        CLASSES[tag], TAGS[kind] = kind, tag
        return kind

    return record


def _path(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"
