"""The JSON API. The page uses nothing else."""

from itertools import islice
from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Query, Response
from msgspec.structs import astuple

from monitor.app.overview import Status, Timeline, read_status, read_timeline
from monitor.insight.terms import Sides, Term, behind_change, behind_sides, rising_terms
from monitor.insight.totals import KeywordTotals, Totals, keyword_totals
from monitor.store.read.queries import COLUMNS, find_results
from monitor.store.state.alerts import Alert, read_alerts
from monitor.web.parameters import Comparison, Opened, Page, Periods, Scope, Search
from monitor.web.replies import Download, Results, described, reply

router = APIRouter()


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


@router.get("/timeline.csv", response_class=Download)
def timeline_csv(database: Opened, asked: Annotated[Periods, Query()]) -> Response:
    """Volume and mood, with a row per keyword and period."""
    periods = read_timeline(database, asked.filter(), asked.every, asked.tz).periods
    figures = attrgetter(*Totals.__struct_fields__)
    rows = ((p.start.isoformat(), p.end.isoformat(), *figures(p)) for p in periods)
    return Download("timeline.csv", ("start", "end", *Totals.__struct_fields__), rows)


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


@router.get("/posts", responses={200: described(Results)})
def posts(database: Opened, asked: Annotated[Page, Query()]) -> Response:
    """Stored posts, newest first. Those with no time come last."""
    results = find_results(database, asked.filter(), asked.offset + asked.limit + 1)
    found = list(islice(results, asked.offset, None))
    return reply(Results(found[: asked.limit], more=len(found) > asked.limit))


@router.get("/posts.csv", response_class=Download)
def posts_csv(database: Opened, asked: Annotated[Search, Query()]) -> Response:
    """Every stored post that fits, newest first."""
    rows = (astuple(result) for result in find_results(database, asked.filter()))
    return Download("posts.csv", COLUMNS, rows)
