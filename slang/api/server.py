"""A saved model as an ASGI application, with `POST /predict`, a health check and an OpenAPI schema."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from slang.api.openapi import schema_of
from slang.core.errors import SlangError
from slang.core.notes import collecting, worded
from slang.data.cells import Cells, Raw, Reading
from slang.data.table import Column, Table
from slang.data.types import typed
from slang.engine.results.fitted import FittedModels
from slang.render.json import finite_row

# A longer request is answered on a thread, so that it holds up no other.
QUICK_BYTES = 20_000


def application(
    models: FittedModels, name: str, most_bytes: int, hosts: Sequence[str] | None = None
) -> Starlette:
    """Return the application. With `hosts`, it answers only to those names and to the loopback's.

    That keeps a web page from reaching a local server through a name of the page's own.
    """
    types, schema = models.types, schema_of(models, name)
    allowed = hosts and {*hosts, "localhost", "127.0.0.1", "::1"}

    def answer(body: bytes) -> Response:
        try:
            rows = _rows(json.loads(body))
        except (ValueError, RecursionError) as error:
            return _refusal(400, SlangError(f"The body is not JSON: {error}."))
        except SlangError as error:
            return _refusal(400, error)
        try:
            with collecting() as notes, np.errstate(all="ignore"):
                made = models.predict(_table(rows, types, models))
        except SlangError as error:
            return _refusal(422, error)
        return _json({"predictions": [finite_row(row) for row in made.rows()], "notes": list(worded(notes))})

    async def predict(request: Request) -> Response:
        body = bytearray()
        try:
            async for chunk in request.stream():
                body += chunk
                if len(body) > most_bytes:
                    hint = "Send fewer rows, or start the server with a larger `--max-body`."
                    return _refusal(
                        413, SlangError(f"The body is over the limit of {most_bytes:,} bytes.", hint)
                    )
        except ClientDisconnect:
            return Response(status_code=400)
        return (
            answer(bytes(body)) if len(body) < QUICK_BYTES else await run_in_threadpool(answer, bytes(body))
        )

    async def health(request: Request) -> Response:
        return _json({"status": "ok", "model": name})

    async def openapi(request: Request) -> Response:
        return _json(schema)

    def route(path: str, respond: Any, method: str) -> Route:
        async def checked(request: Request) -> Response:
            if allowed and request.url.hostname not in allowed:
                return _refusal(400, SlangError("This server answers only to its own address."))
            return await respond(request)

        return Route(path, checked, methods=[method])

    routes = [("/predict", predict, "POST"), ("/health", health, "GET"), ("/openapi.json", openapi, "GET")]
    return Starlette(routes=[route(*each) for each in routes])


def _rows(body: Any) -> list[dict[str, Any]]:
    if isinstance(body, dict):
        body = body["rows"] if isinstance(body.get("rows"), list) else [body]
    if not isinstance(body, list) or not all(isinstance(row, dict) for row in body):
        raise SlangError("The body must be one row or a list of rows.", 'Send, say, `[{"x": 1}, {"x": 2}]`.')
    return body


def _table(rows: list[dict[str, Any]], types: Table, models: FittedModels) -> Table:
    """Return the rows with the training columns' types. A cell that is left out is an error; null is not."""
    if not rows:
        return types
    given = dict.fromkeys(name for row in rows for name in row)
    wanted = [name for name in given if name in types or name == models.models[0].identifier]
    if not given.keys() >= types.columns.keys():
        models.check(types.select(name for name in wanted if name in types), "The rows")
    columns: dict[str, Cells | Column] = {}
    for name in wanted:
        for number, row in enumerate(rows, 1):
            if name not in row and name in types:
                raise SlangError(f"Row {number:,} lacks `{name}`.", "For a missing value, send null.")
            if isinstance(row.get(name), dict | list):
                raise SlangError(f"`{name}` in row {number:,} must be a number, text, true, false or null.")
        columns[name] = _cells([row.get(name) for row in rows])
    return typed(
        Raw(columns or {"row": Column(np.zeros(len(rows)))}), Reading("the request", like=types.columns)
    )


def _cells(values: list[Any]) -> Cells | Column:
    if all(
        value is None or type(value) is float or (type(value) is int and abs(value) < 2**53)
        for value in values
    ):
        return Column(np.array(values, float))
    texts = (json.dumps(value).upper() if isinstance(value, bool) else str(value) for value in values)
    return Cells.of(["" if value is None else text for value, text in zip(values, texts)])


def _json(content: Any, status: int = 200) -> Response:
    return Response(json.dumps(content), status, media_type="application/json")


def _refusal(status: int, error: SlangError) -> Response:
    return _json({"errors": [{"message": part.message, "hint": part.hint} for part in error.parts]}, status)
