"""What a request may ask for. An unknown parameter is refused, as a misspelt one would mislead."""

from collections.abc import Iterator
from typing import Annotated, Literal

from fastapi import Depends, Request
from msgspec.structs import replace
from pydantic import BaseModel, BeforeValidator, Field

from monitor.app.filters import make_filter
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter

MAX_LIMIT = 1000
MAX_OFFSET = 10_000
MAX_SEARCH = 1000  # characters

_MOMENT = "a date, an ISO time, an age such as `2h`, or `now`"
Label = Annotated[Literal["negative", "neutral", "positive"], BeforeValidator(str.lower)]


def _open(request: Request) -> Iterator[Database]:
    """Afresh for each request, so a database that appears or is replaced is simply there."""
    with open_database(request.app.state.location) as database:
        yield database


Opened = Annotated[Database, Depends(_open)]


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
    search: str = Field("", max_length=MAX_SEARCH, description="Words that the text must hold.")

    def filter(self) -> Filter:
        return replace(
            super().filter(),
            sentiments=self.sentiment,
            min_confidence=self.min_confidence,
            search=self.search.strip(),
        )


class Page(Search):
    limit: int = Field(50, ge=1, le=MAX_LIMIT, description="At most this many posts.")
    offset: int = Field(0, ge=0, le=MAX_OFFSET, description="Skip this many of the newest.")
