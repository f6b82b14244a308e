"""A declaration describes a name of the language. Checking, help and completion all read it."""

from __future__ import annotations

import keyword
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

from slang.core.errors import Span
from slang.core.params import Param

REST = "..."


@dataclass(frozen=True, kw_only=True, eq=False)
class Declaration:
    """A name of the language. It decorates the function that does the work.

    It takes that function's name and docstring.

    The function gets each of `params` by keyword: `n.trees` as `n_trees`, `lambda` as `lambda_`. A
    parameter named "..." takes the remaining arguments, and arrives as `rest`, a list of (name, value).
    `example` is a whole spec on bundled data; the tests run it. `targets` has the kinds of task
    that it applies to. `identity` tells apart declarations of
    one name that come from outside slang, so that they never share results. `kind` is what users call
    it, and `registry` says which registry finds it.
    """

    params: Mapping[str, Param] = field(default_factory=dict)
    example: str = ""
    aliases: tuple[str, ...] = ()
    targets: tuple[str, ...] = ("any",)
    identity: str = ""
    name: str = ""
    doc: str = ""
    run: Callable[..., Any] = NotImplemented
    kind: ClassVar[str]
    registry: ClassVar[str] = ""

    def __call__(self, function: Callable[..., Any]) -> Self:
        name = self.name or function.__name__.rstrip("_")
        return replace(self, run=function, name=name, doc=self.doc or function.__doc__ or "")

    def use(self, **params: Any) -> Use:
        """Return a use of it with these parameters, and its defaults for the others."""
        return Use(self, self.defaults() | params)

    def defaults(self) -> dict[str, Any]:
        return {name: [] if name == REST else param.default for name, param in self.params.items()}


def keywords(params: Mapping[str, Any]) -> dict[str, Any]:
    """Spec parameter names as Python's."""
    return {_python_name(name): value for name, value in params.items()}


def _python_name(name: str) -> str:
    return "rest" if name == REST else name.replace(".", "_") + "_" * keyword.iskeyword(name)


@dataclass(frozen=True, eq=False)
class Use:
    """A step, scheme or report with a value for each of its parameters."""

    declaration: Any
    params: dict[str, Any]
    span: Span | None = field(default=None, compare=False)

    def run(self, *leading: Any) -> Any:
        return self.declaration.run(*leading, **keywords(self.params))
