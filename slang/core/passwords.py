"""This module keeps passwords out of specs, and out of what is shown of them."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import ClassVar

from slang.core.params import String

_ADDRESS = re.compile(r"""(["'])[\w+]+://(?:\\.|(?!\1).)*""")
_PASSWORDS = (re.compile(r"://[^:/]*:(.+)@"), re.compile(r"[?&](?:ssl)?password=([^&]+)", re.IGNORECASE))


@dataclass(frozen=True)
class Variable:
    """This is the value of `env`. It holds only the name, so that no spec can show or save the secret."""

    name: str


@dataclass(frozen=True)
class Place(String):
    """This rule takes a path or an address, or the `Variable` that holds one."""

    wanted: ClassVar[str] = 'text in quotes, or env("NAME")'


def passwords_in(address: str) -> list[str]:
    """Return the passwords of an address, as it spells them."""
    return [found for pattern in _PASSWORDS for found in pattern.findall(address)]


def masked(spec: str) -> str:
    """Return a spec with a star for each character of a password that was typed in an address."""

    def starred(found: re.Match[str]) -> str:
        return (
            found[0][: found.start(1) - found.start()]
            + "*" * len(found[1])
            + found.string[found.end(1) : found.end()]
        )

    def hidden(address: re.Match[str]) -> str:
        return _PASSWORDS[0].sub(starred, _PASSWORDS[1].sub(starred, address[0]))

    return _ADDRESS.sub(hidden, spec)
