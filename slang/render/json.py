"""This module renders a run as one strict JSON document."""

from __future__ import annotations

import json
import math
from typing import Any

from slang.reports.output import Output

FORMAT = 1


def render_json(output: Output) -> str:
    tables = [
        {"name": table.name, "line": section.line, "rows": [finite_row(row) for row in table.rows()]}
        for section in output.sections
        for table in (section.shown.tables if section.shown else ())
    ]
    notes = [{"line": section.line, "message": text} for section in output.sections for text in section.notes]
    errors = [
        {"line": error.line, "column": error.column, "message": error.message, "hint": error.hint}
        for error in output.errors
    ]
    return json.dumps({"format": FORMAT, "tables": tables, "notes": notes, "errors": errors}, allow_nan=False)


def finite_row(row: dict[str, Any]) -> dict[str, Any]:
    """Return a row with null for each infinity, which strict JSON cannot hold."""
    return {
        name: None if isinstance(cell, float) and math.isinf(cell) else cell for name, cell in row.items()
    }
