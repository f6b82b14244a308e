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
    """A declaration is a name of the language. It decorates the function that does the work.

    It takes that function's name and docstring. The function gets each of `params` by keyword: `n.trees` as
    `n_trees`, and `lambda` as `lambda_`. A parameter named "..." takes the remaining arguments, and arrives
    as `rest`, a list of (name, value).

    example    a whole spec on bundled data, which help shows and the tests run
    targets    the kinds of task that it applies to
    identity   tells apart outside declarations of one name, so that they never share results; slang sets it
    installed  whether a package declares it, so that a worker loads it and is not sent it; slang sets it
    kind       what users call it
    registry   which registry finds it
    """

    params: Mapping[str, Param] = field(default_factory=dict)
    example: str = ""
    aliases: tuple[str, ...] = ()
    targets: tuple[str, ...] = ("any",)
    identity: str = ""
    installed: bool = False
    name: str = ""
    doc: str = ""
    run: Callable[..., Any] = NotImplemented
    kind: ClassVar[str]
    registry: ClassVar[str] = ""

    def __call__(self, function: Callable[..., Any]) -> Self:
        name = self.name or function.__name__.rstrip("_")
        return replace(self, run=function, name=name, doc=self.doc or function.__doc__ or "")

    @property
    def names(self) -> tuple[str, ...]:
        """The names by which its registry finds it."""
        return self.name, *self.aliases

    def parameter(self, written: str | None) -> str | None:
        """Return the parameter that has this name or alias, if any."""
        return next((name for name, param in self.params.items() if written in (name, *param.aliases)), None)

    def use(self, **params: Any) -> Use:
        """Return a use of it with these parameters, and its defaults for the others."""
        return Use(self, self.defaults() | params)

    def defaults(self) -> dict[str, Any]:
        return {name: [] if name == REST else param.default for name, param in self.params.items()}


def keywords(params: Mapping[str, Any]) -> dict[str, Any]:
    """Return the parameters under the names that they have in Python."""
    return {_python_name(name): value for name, value in params.items()}


def _python_name(name: str) -> str:
    if name == REST:
        return "rest"
    return f"{name}_" if keyword.iskeyword(name) else name.replace(".", "_")


@dataclass(frozen=True, eq=False)
class Use:
    """A use is a step, scheme or report with a value for each of its parameters."""

    declaration: Any
    params: dict[str, Any]
    span: Span | None = field(default=None, compare=False)

    def run(self, *leading: Any) -> Any:
        return self.declaration.run(*leading, **keywords(self.params))
