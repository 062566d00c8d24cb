"""The JSON API. The page uses nothing else.

An unknown parameter is refused, as a misspelt one would mislead.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator
from operator import attrgetter
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from msgspec.structs import astuple, replace
from pydantic import BaseModel, BeforeValidator, Field

from monitor.app.filters import make_filter
from monitor.app.overview import Posts, Status, Timeline, read_posts, read_status, read_timeline
from monitor.exporting import MEDIA_TYPES
from monitor.insight.terms import Sides, Term, behind_change, behind_sides, rising_terms
from monitor.insight.totals import KeywordTotals, Totals, keyword_totals
from monitor.store.database import Database, open_database
from monitor.store.read.queries import COLUMNS, Filter, find_results
from monitor.store.state.alerts import Alert, read_alerts
from monitor.web.replies import Download, as_file, described, reply

router = APIRouter()

_MOMENT = "a date, an ISO time, an age such as `2h`, or `now`"
Label = Annotated[Literal["negative", "neutral", "positive"], BeforeValidator(str.lower)]


def _open(request: Request) -> Iterator[Database]:
    """Afresh for each request, so a database that appears or is replaced is simply there."""
    with open_database(request.app.state.location) as database:
        yield database


async def _while_wanted(
    request: Request, database: Annotated[Database, Depends(_open)]
) -> AsyncIterator[Database]:
    """Stops reading when the client hangs up, as the page does when its question changes."""

    async def interrupt_at_hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        database.interrupt()

    watching = asyncio.create_task(interrupt_at_hang_up())
    try:
        yield database
    finally:
        watching.cancel()


Opened = Annotated[Database, Depends(_while_wanted)]


class Scope(BaseModel, extra="forbid"):
    keyword: list[str] = Field([], description="Only these keywords, in any letter case.")
    source: list[str] = Field([], description="Only these platforms.")
    since: str | None = Field(None, description=f"From this time: {_MOMENT}.")
    until: str | None = Field(None, description=f"Before this time: {_MOMENT}.")
    tz: str = Field("UTC", description="The clock for periods, and for times with no offset.")

    def filter(self) -> Filter:
        return make_filter(
            self.keyword, self.source, self.since or None, self.until or None, self.tz
        )


class Periods(Scope):
    every: str | None = Field(
        None, description="A period's length, such as `15m` or `1d`. By default, one that fits."
    )


class Comparison(Scope):
    against: Literal["earlier", "day-before"] = Field(
        "earlier",
        description="`earlier` sets the range's last quarter against the rest of it;"
        " `day-before` sets the whole range against the day before it.",
    )


class Search(Scope):
    sentiment: list[Label] = Field([], description="Only posts with these labels.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="The least share of votes.")
    search: str = Field("", max_length=1000, description="Words that the text must hold.")

    def filter(self) -> Filter:
        return replace(
            super().filter(),
            sentiments=self.sentiment,
            min_confidence=self.min_confidence,
            search=self.search.strip(),
        )


class Page(Search):
    limit: int = Field(50, ge=1, le=1000, description="At most this many posts.")
    offset: int = Field(0, ge=0, le=10_000, description="Skip this many of the newest.")
    max_id: int | None = Field(
        None, ge=0, lt=2**63, description="An earlier answer's `last_id`: leaves out posts since."
    )


@router.get("/status", responses={200: described(Status)})
def status(database: Opened) -> Response:
    """The keywords, sources and times that have posts, and the state of each live source."""
    return reply(read_status(database))


@router.get("/totals", responses={200: described(list[KeywordTotals])})
def totals(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """Volume and mood per keyword, the busiest first. Posts under the threshold count too."""
    return reply(keyword_totals(database, asked.filter()))


@router.get("/timeline", responses={200: described(Timeline)})
def timeline(database: Opened, asked: Annotated[Periods, Query()]) -> Response:
    """Volume and mood per keyword and period, with the gaps and alerts of the same range."""
    return reply(read_timeline(database, asked.filter(), asked.every, asked.tz))


@router.get("/timeline.xlsx", name="timeline_xlsx", **as_file(MEDIA_TYPES["xlsx"]))
@router.get("/timeline.csv", **as_file(MEDIA_TYPES["csv"]))
def timeline_csv(
    request: Request, database: Opened, asked: Annotated[Periods, Query()]
) -> Response:
    """Volume and mood, with a row per keyword and period."""
    periods = read_timeline(database, asked.filter(), asked.every, asked.tz).periods
    figures = attrgetter(*Totals.__struct_fields__)
    rows = ((p.start.isoformat(), p.end.isoformat(), *figures(p)) for p in periods)
    return Download(request, ("start", "end", *Totals.__struct_fields__), rows)


@router.get("/alerts", responses={200: described(list[Alert])})
def alerts(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """Stored alerts, oldest first."""
    return reply(read_alerts(database, asked.filter()))


@router.get("/rising", responses={200: described(list[Term])})
def rising(database: Opened, asked: Annotated[Comparison, Query()]) -> Response:
    """Terms that more authors use than before. In calm times there are none."""
    if asked.against == "earlier":
        return reply(rising_terms(database, asked.filter()))
    return reply(behind_change(database, asked.filter(), False, terms=8, posts=0).terms)


@router.get("/sides", responses={200: described(Sides)})
def sides(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """The terms and posts behind the negative side, and behind the positive."""
    return reply(behind_sides(database, asked.filter()))


@router.get("/posts", responses={200: described(Posts)})
def posts(database: Opened, asked: Annotated[Page, Query()]) -> Response:
    """Stored posts, newest first. Those with no time come last."""
    wanted = replace(asked.filter(), max_id=asked.max_id)
    return reply(read_posts(database, wanted, asked.limit, asked.offset))


@router.get("/posts.xlsx", name="posts_xlsx", **as_file(MEDIA_TYPES["xlsx"]))
@router.get("/posts.csv", **as_file(MEDIA_TYPES["csv"]))
def posts_csv(request: Request, database: Opened, asked: Annotated[Search, Query()]) -> Response:
    """Every stored post that fits, newest first."""
    return Download(request, COLUMNS, map(astuple, find_results(database, asked.filter())))
