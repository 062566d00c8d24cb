"""The routes that read. The page has no other source."""

from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from msgspec.structs import astuple, replace

from monitor.app.compare import compare_keywords, compare_periods
from monitor.app.digest import render_digest
from monitor.app.overview import (
    Cause,
    Posts,
    Status,
    Timeline,
    read_authors,
    read_causes,
    read_posts,
    read_status,
    read_timeline,
)
from monitor.errors import UsageError
from monitor.exporting import MEDIA_TYPES
from monitor.insight.alerts.arming import Arming, read_arming
from monitor.insight.caveats import Caveat, caveats
from monitor.insight.comparison import Comparison
from monitor.insight.periods import parse_zone
from monitor.insight.themes import Themes, read_themes
from monitor.insight.totals import (
    KeywordTotals,
    LanguageTotals,
    Totals,
    keyword_totals,
    language_totals,
)
from monitor.store.read.authors import Author
from monitor.store.read.queries import COLUMNS, find_results
from monitor.store.state.alerts import Alert, read_alerts
from monitor.times import parse_moment
from monitor.web.parameters import Listing, Opened, OwnThemes, Page, Periods, Scope, Search, Sides
from monitor.web.replies import Download, as_file, attached, described, reply

router = APIRouter()


@router.get("/status", responses={200: described(Status)})
def status(request: Request, database: Opened) -> Response:
    """The keywords, sources and times that have posts, and the state of each live source."""
    return reply(read_status(database, request.app.state.writable))


@router.get("/totals", responses={200: described(list[KeywordTotals])})
def totals(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """Volume and mood per keyword, the busiest first. Posts under the threshold count too."""
    return reply(keyword_totals(database, asked.filter()))


@router.get("/languages", responses={200: described(list[LanguageTotals])})
def languages(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """Volume and mood per keyword and language."""
    return reply(language_totals(database, asked.filter()))


@router.get("/caveats", name="caveats", responses={200: described(list[Caveat])})
def notes(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """What a reader must know beside the totals, such as that they mix models."""
    return reply(caveats(database, asked.filter()))


@router.get("/compare", responses={200: described(Comparison)})
def compare(database: Opened, asked: Annotated[Sides, Query()]) -> Response:
    """The first keyword less the second, or one keyword after `split` less before it."""
    if len(asked.keyword) != (1 if asked.split else 2):
        raise UsageError("give two keywords, or one keyword and a time to `split` it at")
    if asked.split:
        split = parse_moment(asked.split, parse_zone(asked.tz))
        return reply(compare_periods(database, asked.filter(), split))
    return reply(compare_keywords(database, asked.filter(), *asked.keyword))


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


@router.get("/arming", responses={200: described(list[Arming])})
def arming(database: Opened, asked: Annotated[Scope, Query()]) -> Response:
    """Whether an incident would raise an alert now, for each keyword that a monitor has had."""
    return reply(read_arming(database, asked.filter()))


@router.get("/causes", responses={200: described(list[Cause])})
def causes(database: Opened, own: OwnThemes, asked: Annotated[Scope, Query()]) -> Response:
    """The theme behind each of the latest few alerts, where one rose."""
    return reply(read_causes(database, asked.filter(), own))


@router.get("/themes", responses={200: described(Themes)})
def themes(database: Opened, own: OwnThemes, asked: Annotated[Search, Query()]) -> Response:
    """What the posts are about. With a theme's phrases as `phrase`, `/posts` lists its posts."""
    return reply(read_themes(database, asked.filter(), own))


@router.get("/authors", responses={200: described(list[Author])})
def authors(database: Opened, asked: Annotated[Search, Query()]) -> Response:
    """Those who are heard most, with their mood."""
    return reply(read_authors(database, asked.filter()))


@router.get("/posts", responses={200: described(Posts)})
def posts(database: Opened, asked: Annotated[Page, Query()]) -> Response:
    """Stored posts. Those with no time come last."""
    wanted = replace(asked.filter(), max_id=asked.max_id)
    return reply(read_posts(database, wanted, asked.sort, asked.limit, asked.offset))


@router.get("/posts.xlsx", name="posts_xlsx", **as_file(MEDIA_TYPES["xlsx"]))
@router.get("/posts.csv", **as_file(MEDIA_TYPES["csv"]))
def posts_csv(request: Request, database: Opened, asked: Annotated[Listing, Query()]) -> Response:
    """Every stored post that fits."""
    results = find_results(database, asked.filter(), sort=asked.sort)
    return Download(request, COLUMNS, map(astuple, results))


@router.get("/digest.html", **as_file("text/html"))
def digest(database: Opened, own: OwnThemes, asked: Annotated[Scope, Query()]) -> Response:
    """The page that `monitor digest` writes."""
    page = render_digest(database, asked.filter(), asked.tz, own)
    return Response(page, headers=attached("digest.html"), media_type="text/html")
