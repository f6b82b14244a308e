"""The OpenAPI schema of a served model, which is made from the model's columns."""

from __future__ import annotations

from typing import Any

from slang.core.version import __version__
from slang.data.table import Column
from slang.engine.results.fitted import FittedModels

MOST_EXAMPLES = 20
_TYPES = {"number": "number", "logical": "boolean", "factor": "string", "date": "string"}


def schema_of(models: FittedModels, name: str) -> dict[str, Any]:
    """Return the schema of the server for these models, whose file is called `name`."""
    columns = {name: _cell(column) for name, column in models.file_types.columns.items()}
    rows = _list(_reference("Row"))
    classes = list(dict.fromkeys(label for model in models.models for label in model.classes))
    answer = {
        **{key: {"type": "string"} for key in models.models[0].keys},
        "row": {"type": "integer"},
        "predicted": {"type": "string", "enum": classes} if classes else {"type": ["number", "null"]},
        **{f"prob_{label}": {"type": ["number", "null"]} for label in classes},
    }
    problem = _object({"message": {"type": "string"}, "hint": {"type": ["string", "null"]}})
    refusals = {
        "400": "The body is not rows in JSON",
        "413": "The body is too large",
        "422": "A row is wrong",
    }
    predict = {
        "summary": "Predict rows",
        "requestBody": {
            "required": True,
            **_content({"anyOf": [rows, _reference("Row"), _object({"rows": rows})]}),
        },
        "responses": {
            "200": {"description": "An answer for each row", **_content(_reference("Answer"))},
            **{
                code: {"description": text, **_content(_reference("Refusal"))}
                for code, text in refusals.items()
            },
        },
    }
    health = {"summary": "Check that the server is up", "responses": {"200": {"description": "It is up"}}}
    schemas = {
        "Row": _object(columns),
        "Answer": _object({"predictions": _list(_object(answer)), "notes": _list({"type": "string"})}),
        "Refusal": _object({"errors": _list(problem)}),
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": name, "description": models.models[0].formula, "version": __version__},
        "paths": {"/predict": {"post": predict}, "/health": {"get": health}},
        "components": {"schemas": schemas},
    }


def _cell(column: Column) -> dict[str, Any]:
    """Levels are examples and not an enumeration, since an unseen one is answered too."""
    cell: dict[str, Any] = {"type": [_TYPES[column.kind], "null"]}
    examples = ["2024-01-31"] if column.kind == "date" else list(column.levels[:MOST_EXAMPLES])
    return cell | {"examples": examples} if examples else cell


def _object(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _list(item: dict[str, Any]) -> dict[str, Any]:
    return {"type": "array", "items": item}


def _reference(name: str) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def _content(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
