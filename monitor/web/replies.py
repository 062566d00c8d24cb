"""The shapes of the API's answers, as JSON and as OpenAPI schemas."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

import msgspec
from fastapi import Response
from msgspec import Struct

from monitor.insight.health import SourceHealth
from monitor.insight.totals import PeriodTotals
from monitor.records import Gap
from monitor.store.state.alerts import Alert

Schema = dict[str, Any]
COMPONENTS: dict[str, Schema] = {}  # every struct that `described` has met, by name


class Problem(Struct):
    """Why a request failed, and the cure."""

    detail: str


class Status(Struct):
    """What the database holds, and how the monitors that write to it are doing."""

    database: str
    keywords: list[str]
    sources: list[str]
    start: datetime | None  # of the posts that have a time
    end: datetime | None
    running: bool
    health: list[SourceHealth]


class Health(Struct):
    """A database that no monitor has written to, such as a replay's, is healthy."""

    healthy: bool
    detail: str
    sources: list[SourceHealth]


class Timeline(Struct):
    """Periods by keyword, then by time. The range may cut the first and the last short."""

    start: datetime | None = None
    end: datetime | None = None
    every: int | None = None  # seconds
    periods: list[PeriodTotals] = []
    gaps: list[Gap] = []
    alerts: list[Alert] = []


class Result(Struct, gc=False):
    """A row of the table `results`. Pruning erases its text, author and link."""

    id: int
    keyword: str
    source: str
    post_id: str
    created_at: str | None
    author: str | None
    lang: str | None
    url: str | None
    text: str | None
    sentiment: str
    confidence: float
    score: float
    model: str


class Results(Struct):
    """Newest first. `more` tells whether a higher offset would give others."""

    posts: list[Result]
    more: bool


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
