"""The shapes of the API's answers, as JSON, as CSV and as OpenAPI schemas."""

from codecs import BOM_UTF8
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from itertools import chain, islice
from typing import Any

import msgspec
from fastapi import Response
from fastapi.responses import StreamingResponse
from msgspec import Struct
from starlette.types import Receive, Scope, Send

from monitor.escaping import for_csv

ROWS_PER_CHUNK = 1000
Rows = Generator[Sequence[object], None, None]
Schema = dict[str, Any]
COMPONENTS: dict[str, Schema] = {}  # every struct that `described` has met, by name


class Problem(Struct):
    """Why a request failed, and the cure."""

    detail: str


class Download(StreamingResponse):
    """Streams CSV in which no cell is a formula. However it ends, the rows are closed."""

    media_type = "text/csv"

    def __init__(
        self, name: str, header: Sequence[str], rows: Rows, status_code: int = 200
    ) -> None:
        self._rows = rows
        chunks = iter(lambda: for_csv(islice(rows, ROWS_PER_CHUNK)).encode(), b"")
        # The first is read now, while a failure can still set the status. Excel needs the mark.
        content = chain([BOM_UTF8, for_csv([header]).encode(), next(chunks, b"")], chunks)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        super().__init__(content, status_code, headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._rows):
            await super().__call__(scope, receive, send)


def reply(content: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    return reply(Problem(detail), status, headers)


def described(shape: object, description: str = "OK") -> Schema:
    """An OpenAPI response. FastAPI cannot read msgspec's types, so msgspec describes them."""
    [schema], components = msgspec.json.schema_components(
        [shape], ref_template="#/components/schemas/{name}"
    )
    COMPONENTS.update(components)
    return {"description": description, "content": {"application/json": {"schema": schema}}}
