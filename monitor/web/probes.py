"""What other programs watch the monitor by: a health check, and metrics for Prometheus."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from msgspec import Struct
from prometheus_client import CONTENT_TYPE_LATEST, Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from monitor.errors import MonitorError
from monitor.insight.health import SourceHealth, read_health
from monitor.insight.totals import keyword_totals
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import QUIET, read_alerts
from monitor.store.state.feeds import read_outcomes
from monitor.store.state.spend import SpendLedger
from monitor.web.replies import described, reply

RECENT = timedelta(minutes=15)

router = APIRouter()


class Health(Struct):
    """A database that no monitor has written to, such as a replay's, is healthy."""

    healthy: bool
    detail: str
    sources: list[SourceHealth]


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz", responses={200: described(Health), 503: described(Health, "Unhealthy")})
async def healthz(request: Request) -> Response:
    """200 if the database can be read and every live source is healthy, and otherwise 503."""
    # Not on the API's threads, which slow searches may all have taken.
    return await asyncio.to_thread(_health, request.app.state.location)


def _health(location: str) -> Response:
    try:
        with open_database(location) as database:
            sources = read_health(database)
    except MonitorError as error:
        return reply(Health(False, str(error), []), 503)
    faults = [f"{source.source} is {source.state}" for source in sources if not source.healthy]
    return reply(Health(not faults, "; ".join(faults), sources), 503 if faults else 200)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(request: Request) -> Response:
    """Counts, mood and source health in Prometheus's text format."""
    now = datetime.now(UTC)
    # Everything comes from the database, so one server speaks for all of its monitors.
    try:
        with open_database(request.app.state.location) as database:
            found = [*_counts(database, now), *_mood(database, now), *_sources(database)]
    except MonitorError:
        found = []
    up = _metric("database_up", "1 if it can be read", (), {(): bool(found)})
    collector = SimpleNamespace(collect=lambda: [up, *found])
    return Response(generate_latest(collector), media_type=CONTENT_TYPE_LATEST)


def _counts(database: Database, now: datetime) -> Iterator[Metric]:
    outcomes = {
        (feed, outcome.value): records
        for feed, counts in read_outcomes(database).items()
        for outcome, records in counts.items()
    }
    yield _metric("records_total", "Records read", ("feed", "outcome"), outcomes)
    billed = SpendLedger(database).read(now.date()).posts
    yield _metric("x_posts_today", "Posts that X has billed since 00:00 UTC", (), {(): billed})


def _mood(database: Database, now: datetime) -> Iterator[Metric]:
    posts = {row.keyword: row.posts for row in keyword_totals(database, Filter())}
    recent = keyword_totals(database, Filter(since=now - RECENT, until=now))
    alerted = {alert.keyword for alert in read_alerts(database, Filter(since=now - QUIET))}
    lately = "in the last 15 minutes"
    volume = dict.fromkeys(posts, 0) | {row.keyword: row.posts for row in recent}
    by_keyword: list[tuple[str, str, Mapping[str, float | None]]] = [
        ("posts", "Posts counted, stored or not", posts),
        ("recent_posts", f"Posts {lately}", volume),
        ("net_sentiment", f"Positive less negative {lately}", {r.keyword: r.net for r in recent}),
        ("net_sentiment_margin", "Half its 95% interval", {r.keyword: r.margin for r in recent}),
        ("incident", "1 while an alert's incident lasts", {k: k in alerted for k in posts}),
    ]
    for name, meaning, values in by_keyword:
        yield _metric(name, meaning, ("keyword",), {(k,): value for k, value in values.items()})


def _sources(database: Database) -> Iterator[Metric]:
    # Where two monitors follow the same thing, the healthy one speaks for it.
    best = {
        (health.source, keyword): health
        for health in sorted(read_health(database), key=lambda health: health.healthy)
        for keyword in health.keywords
    }
    labels = ("source", "keyword")
    healthy = {key: health.healthy for key, health in best.items()}
    yield _metric("source_healthy", "1 unless it is down or its monitor has ended", labels, healthy)
    lags = {key: health.lag for key, health in best.items()}
    yield _metric("source_lag_seconds", "How far it is behind the present", labels, lags)


def _metric(
    name: str, meaning: str, labels: Sequence[str], values: Mapping[Any, float | None]
) -> Metric:
    """What is unknown gets no sample, as a zero would pass for calm."""
    family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    metric = family(f"monitor_{name}", meaning, labels=labels)
    for key, value in values.items():
        if value is not None:
            metric.add_metric(key, value)
    return metric
