"""What a request may ask, and what its route is handed.

An unknown parameter is refused, as a misspelt one would mislead.
"""

import asyncio
from collections.abc import AsyncIterator, Iterator, Sequence
from typing import Annotated, Literal

from fastapi import Depends, Request
from msgspec.structs import replace
from pydantic import BaseModel, BeforeValidator, Field

from monitor.app.filters import make_filter
from monitor.config import ThemeSettings
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter, Sort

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


def _open_to_write(request: Request) -> Iterator[Database]:
    location = request.app.state.location
    # First for reading, which refuses to create one.
    with open_database(location), open_database(location, write=True) as database:
        yield database


async def _own_themes(request: Request) -> Sequence[ThemeSettings]:
    themes: Sequence[ThemeSettings] = request.app.state.themes
    return themes


Opened = Annotated[Database, Depends(_while_wanted)]
Writable = Annotated[Database, Depends(_open_to_write)]
OwnThemes = Annotated[Sequence[ThemeSettings], Depends(_own_themes)]


class Scope(BaseModel, extra="forbid"):
    keyword: list[str] = Field([], description="Only these keywords, in any letter case.")
    source: list[str] = Field([], description="Only these platforms.")
    since: str | None = Field(None, description=f"From this time: {_MOMENT}.")
    until: str | None = Field(None, description=f"Before this time: {_MOMENT}.")
    tz: str = Field("UTC", description="The clock for periods, and for times with no offset.")
    lang: list[str] = Field([], description="Only these languages.")
    reposts: bool = Field(True, description="Whether reposts are included.")

    def filter(self) -> Filter:
        times = self.since or None, self.until or None, self.tz
        return make_filter(self.keyword, self.source, *times, lang=self.lang, reposts=self.reposts)


class Periods(Scope):
    every: str | None = Field(
        None, description="A period's length, such as `15m` or `1d`. By default, one that fits."
    )


class Sides(Scope):
    split: str | None = Field(None, description=f"With one keyword, where after starts: {_MOMENT}.")


class Search(Scope):
    sentiment: list[Label] = Field([], description="Only posts with these labels.")
    min_confidence: float | None = Field(None, ge=0, le=1, description="The least share of votes.")
    search: str = Field("", max_length=1000, description="Words that the text must hold.")
    phrase: list[Annotated[str, Field(max_length=1000)]] = Field(
        [], max_length=1000, description="A theme's phrases, one of which the text must hold."
    )

    def filter(self) -> Filter:
        return replace(
            super().filter(),
            sentiments=self.sentiment,
            min_confidence=self.min_confidence,
            search=self.search.strip(),
            phrases=self.phrase,
        )


class Listing(Search):
    sort: Sort = Field("time", description="Newest first, or by likes and reposts.")


class Page(Listing):
    limit: int = Field(50, ge=1, le=1000, description="At most this many posts.")
    offset: int = Field(0, ge=0, le=10_000, description="Skip this many.")
    max_id: int | None = Field(
        None, ge=0, lt=2**63, description="An earlier answer's `last_id`: leaves out posts since."
    )
