"""The JSON API. The page uses nothing else."""

from contextlib import closing
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query, Response

from monitor.insight.health import read_health
from monitor.insight.terms import Sides, Term, behind_change, behind_sides, rising_terms
from monitor.insight.totals import KeywordTotals, keyword_totals
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, find_results, find_series
from monitor.store.read.sums import read_extent
from monitor.store.state.alerts import Alert, read_alerts
from monitor.web.parameters import Comparison, Location, Page, Periods, Scope
from monitor.web.replies import Result, Results, Status, Timeline, described, reply
from monitor.web.timeline import is_running, read_timeline

router = APIRouter()


@router.get("/status", responses={200: described(Status)})
def status(location: Location) -> Response:
    """The keywords, sources and times that have posts, and the state of each live source."""
    with open_database(location) as database:
        with database.reading() as connection:
            series = find_series(connection, Filter())
        start, end = read_extent(database, Filter()) or (None, None)
        health = read_health(database)
    keywords = sorted({keyword for keyword, _ in series})
    sources = sorted({source for _, source in series})
    running = any(map(is_running, health))
    return reply(Status(database.name, keywords, sources, start, end, running, health))


@router.get("/totals", responses={200: described(list[KeywordTotals])})
def totals(location: Location, asked: Annotated[Scope, Query()]) -> Response:
    """Volume and mood per keyword, the busiest first. Posts under the threshold count too."""
    with open_database(location) as database:
        return reply(keyword_totals(database, asked.filter()))


@router.get("/timeline", responses={200: described(Timeline)})
def timeline(location: Location, asked: Annotated[Periods, Query()]) -> Response:
    """Volume and mood per keyword and period, with the gaps and alerts of the same range."""
    with open_database(location) as database:
        return reply(read_timeline(database, asked))


@router.get("/alerts", responses={200: described(list[Alert])})
def alerts(location: Location, asked: Annotated[Scope, Query()]) -> Response:
    """Stored alerts, oldest first."""
    with open_database(location) as database:
        return reply(read_alerts(database, asked.filter()))


@router.get("/rising", responses={200: described(list[Term])})
def rising(location: Location, asked: Annotated[Comparison, Query()]) -> Response:
    """Terms that more authors use than before. In calm times there are none."""
    with open_database(location) as database:
        if asked.against == "earlier":
            return reply(rising_terms(database, asked.filter()))
        return reply(behind_change(database, asked.filter(), False, terms=8, posts=0).terms)


@router.get("/sides", responses={200: described(Sides)})
def sides(location: Location, asked: Annotated[Scope, Query()]) -> Response:
    """The terms and posts behind the negative side, and behind the positive."""
    with open_database(location) as database:
        return reply(behind_sides(database, asked.filter()))


@router.get("/posts", responses={200: described(Results)})
def posts(location: Location, asked: Annotated[Page, Query()]) -> Response:
    """Stored posts, newest first. Those with no time come last."""
    with (
        open_database(location) as database,
        closing(find_results(database, asked.filter(), asked.offset + asked.limit + 1)) as rows,
    ):
        found = [Result(*row) for row in islice(rows, asked.offset, None)]
    return reply(Results(found[: asked.limit], more=len(found) > asked.limit))
