"""The shapes of the API's answers, as JSON, as files and as OpenAPI schemas."""

from codecs import BOM_UTF8
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import msgspec
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from msgspec import Struct
from starlette.types import Receive, Scope, Send

from monitor.errors import MonitorError
from monitor.exporting import MEDIA_TYPES, Row, paged, render

Schema = dict[str, Any]
COMPONENTS: dict[str, Schema] = {}  # every struct that `described` has met, by name


class Problem(Struct):
    """Why a request failed, and the cure."""

    detail: str


class Download(StreamingResponse):
    """A table, as the kind of file that the request's path ends in. No cell is a formula."""

    def __init__(self, request: Request, header: Sequence[str], rows: Iterable[Row]) -> None:
        name = request.url.path.rpartition("/")[2]
        form = name.rpartition(".")[2]
        chunks = render(form, header, paged(rows))
        # The first rows are read now, while a failure can still set the status.
        first = [BOM_UTF8 * (form == "csv"), *islice(chunks, 2)]  # Excel needs the mark
        super().__init__(chain(first, chunks), 200, attached(name), MEDIA_TYPES[form])

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(MonitorError):  # too late to say so; the server breaks the download off
            await super().__call__(scope, receive, send)


def attached(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def as_file(media_type: str) -> dict[str, Any]:
    """The options of a route that gives a download."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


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
