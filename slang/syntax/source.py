"""This module reads the text of a spec from a file or a stream."""

from __future__ import annotations

from pathlib import Path
from typing import IO

from slang.core import limits
from slang.core.errors import SlangError


def read_source(place: Path | IO[bytes], name: str) -> str:
    try:
        with place.open("rb") if isinstance(place, Path) else place as file:
            content = file.read(4 * limits.SPEC_CHARACTERS + 1)
        return content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except OSError as error:
        hint = "To give the spec itself, use `-e`." if "~" in name and " " in name else None
        raise SlangError(f"Cannot read `{name}`: {(error.strerror or 'failed').lower()}.", hint) from None
    except UnicodeDecodeError:
        raise SlangError(f"`{name}` is not UTF-8 text.", "Save the spec as UTF-8.") from None
