"""CSV downloads, streamed, in which no cell is a formula."""

from codecs import BOM_UTF8
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from itertools import chain, islice
from operator import attrgetter
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from monitor.escaping import for_csv
from monitor.insight.totals import Totals
from monitor.store.database import open_database
from monitor.store.read.queries import COLUMNS, Filter, find_results
from monitor.web.parameters import Location, Periods, Search
from monitor.web.timeline import read_timeline

ROWS_PER_CHUNK = 1000
Rows = Generator[Sequence[object], None, None]

router = APIRouter()


class Download(StreamingResponse):
    """Takes the header as the first row. However the download ends, the rows are closed."""

    media_type = "text/csv"

    def __init__(self, name: str, rows: Rows, status_code: int = 200) -> None:
        self._rows = rows
        chunks = iter(lambda: for_csv(islice(rows, ROWS_PER_CHUNK)).encode(), b"")
        # The first is read now, while a failure can still set the status. Excel needs the mark.
        content: Iterable[bytes] = chain([BOM_UTF8 + next(chunks)], chunks)
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        super().__init__(content, status_code, headers)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with closing(self._rows):
            await super().__call__(scope, receive, send)


@router.get("/posts.csv", response_class=Download)
def posts_csv(location: Location, asked: Annotated[Search, Query()]) -> Response:
    """Every stored post that fits, newest first."""
    return Download("posts.csv", _post_rows(location, asked.filter()))


@router.get("/timeline.csv", response_class=Download)
def timeline_csv(location: Location, asked: Annotated[Periods, Query()]) -> Response:
    """Volume and mood, with a row per keyword and period."""
    return Download("timeline.csv", _period_rows(location, asked))


def _post_rows(location: str, wanted: Filter) -> Rows:
    yield COLUMNS
    with open_database(location) as database:
        yield from find_results(database, wanted)


def _period_rows(location: str, asked: Periods) -> Rows:
    yield "start", "end", *Totals.__struct_fields__
    with open_database(location) as database:
        periods = read_timeline(database, asked).periods
    figures = attrgetter(*Totals.__struct_fields__)
    for period in periods:
        yield period.start.isoformat(), period.end.isoformat(), *figures(period)
