"""From schema 1: new columns and tables, and totals that tell languages and models apart."""

import logging
import re
import time
from collections.abc import Iterator
from datetime import timedelta
from itertools import groupby, pairwise
from typing import Any

from sqlalchemy import Connection, func, inspect, select, text
from sqlalchemy.schema import CreateColumn, CreateIndex
from xxhash import xxh3_64_intdigest

from monitor.languages import language_of
from monitor.store.schema import SCALE, SPANS, UNDATED, about, inherited, metadata, totals
from monitor.times import EPOCH, to_text

log = logging.getLogger(__name__)

POSTS_AT_ONCE = 100_000  # whose sorting takes little memory
REPORT_EVERY = 5.0  # seconds
_MEASURES = ("negative", "neutral", "positive", "stored", "score", "neutrality")
_INTO_TOTALS = (
    f"insert into totals (span, keyword, source, start, language, model, repost, watch, "
    f"{', '.join(_MEASURES)})"
)
_MINUTE = {
    "sqlite": "strftime('%s', minute) + 0",
    "postgresql": "extract(epoch from cast(minute as timestamp))",
}

# Where a Mastodon server is named, and what precedes its host there if its address had a login.
_IN_A_SENTENCE = r"^(?:no earlier position on )?([^/]*@)[^/@ ]+(?:$| refused | has | hides )"
_LOGINS = {
    ("positions", "name"): r"^mastodon\[([^/]*@)",
    ("aliases", "alias"): r"^([^/]*@)",
    ("gaps", "cause"): _IN_A_SENTENCE,
    ("heartbeats", "detail"): _IN_A_SENTENCE,
}


def migrate(connection: Connection) -> None:
    stretches = list(_stretches(connection))
    totals.drop(connection)
    _add_what_is_missing(connection)
    _tell_languages(connection)
    _sum_up(connection, stretches)
    _inherit(connection)
    _forget_logins(connection)


def _stretches(connection: Connection) -> Iterator[tuple[str, dict[str, Any]]]:
    """Conditions that divide all posts between them, each with its values."""
    hours = connection.exec_driver_sql(
        "select keyword, source, span, start, negative + neutral + positive from totals"
        " where span in (0, 3600) order by 1, 2, 3, 4"
    )
    for (keyword, source, span), group in groupby(hours.all(), lambda row: row[:3]):
        *earlier, (*_, posts) = group
        values = {"keyword": keyword, "source": source, "span": span and SPANS[0]}
        if span == UNDATED:
            yield "created_at is null", values
            continue
        edges = [""]
        for *_, start, count in earlier:
            if (posts := posts + count) >= POSTS_AT_ONCE:
                edges, posts = [*edges, to_text(EPOCH + timedelta(hours=1, seconds=start))], 0
        for since, until in zip(edges, [*edges[1:], "~"], strict=True):
            within = "created_at >= :since and created_at < :until"
            yield within, values | {"since": since, "until": until}


def _add_what_is_missing(connection: Connection) -> None:
    metadata.create_all(connection)
    found = inspect(connection)
    for table in metadata.sorted_tables:
        there = {column["name"] for column in found.get_columns(table.name)}
        if missing := [column for column in table.columns if column.name not in there]:
            for column in missing:
                spelt = CreateColumn(column).compile(connection)
                connection.exec_driver_sql(f"alter table {table.name} add column {spelt}")
            for index in table.indexes:
                connection.execute(CreateIndex(index, if_not_exists=True))


def _tell_languages(connection: Connection) -> None:
    """Dropped posts kept no language, and pass for English, as they were scored."""
    tags = connection.scalars(text("select distinct lang from results where lang != 'en'"))
    if foreign := [
        {"tag": tag, "code": code} for tag in tags if (code := language_of(tag)) != "en"
    ]:
        connection.execute(text("create temporary table codes (tag text primary key, code text)"))
        connection.execute(text("insert into codes values (:tag, :code)"), foreign)
        connection.execute(text("update results set language = code from codes where tag = lang"))
        connection.execute(text("drop table codes"))


def _sum_up(connection: Connection, stretches: list[tuple[str, dict[str, Any]]]) -> None:
    labels = ", ".join(f"count(*) filter (where sentiment = '{name}')" for name in _MEASURES[:3])
    reported = time.monotonic()
    for done, (condition, values) in enumerate(stretches):
        posts = " union all ".join(
            f"select substr(created_at, 1, 16) as minute, language, model, sentiment, score,"
            f" neutrality, {int(table == 'results')} as stored from {table}"
            f" where keyword = :keyword and source = :source and {condition}"
            for table in ("results", "unsure")
        )
        minutes = (
            f"select :span, :keyword, :source, coalesce({_MINUTE[connection.dialect.name]}, 0),"
            f" language, model, 0, 0, {labels}, sum(stored), sum(round(score * {SCALE})),"
            f" sum(round(neutrality * {SCALE})) from ({posts}) as posts"
            " group by minute, language, model"
        )
        connection.execute(text(f"{_INTO_TOTALS} {minutes}"), values)
        if time.monotonic() > reported + REPORT_EVERY:
            reported = time.monotonic()
            log.info("Migrating: %d%% of the posts are counted", 100 * (done + 1) // len(stretches))
    sums = ", ".join(f"sum({name})" for name in _MEASURES)
    for shorter, span in pairwise(SPANS):
        start = f"start - (start % {span} + {span}) % {span}"  # rounds down before 1970 too
        periods = (
            f"select {span}, keyword, source, {start}, language, model, 0, 0, {sums}"
            f" from totals where span = {shorter} group by 2, 3, 4, 5, 6"
        )
        connection.execute(text(f"{_INTO_TOTALS} {periods}"))


def _forget_logins(connection: Connection) -> None:
    """A name and password in `mastodon.base_url` were taken for part of the server's name."""
    for (name, column), pattern in _LOGINS.items():
        table = metadata.tables[name]
        cells = table.c[column]
        ours = table.c.source == "mastodon" if "source" in table.c else cells.like("mastodon%")
        values = connection.scalars(select(cells).where(ours, cells.contains("@")))
        logins = {found[1] for each in values if (found := re.search(pattern, each))}
        for login in sorted(logins, key=len, reverse=True):  # one may end another
            bare = func.replace(cells, login, "")
            holding = ours & (bare != cells)
            if cells.primary_key:  # the same server may be known under another login, or none
                twin = table.alias()
                same = [twin.c[key.name] == key for key in table.primary_key if key is not cells]
                taken = select(twin).where(*same, twin.c[column] == bare)
                connection.execute(table.delete().where(holding, taken.exists()))
            connection.execute(table.update().where(holding).values({column: bare}))
            connection.execute(about.update().values(slack=2**40))  # so the file is rewritten


def _inherit(connection: Connection) -> None:
    """A plain record's content is its fingerprint; on a platform, a hash at the end of its id."""
    for table in ("results", "unsure"):
        connection.exec_driver_sql(
            "insert into inherited (content, post_id, source)"
            f" select fingerprint, post_id, source from {table}"
            " where fingerprint != 0 order by 1 on conflict do nothing"
        )
    hashed = " union ".join(
        f"select post_id, source from {table} where post_id like '%~{'_' * 16}' and fingerprint = 0"
        for table in ("results", "unsure")
    )
    rows = {
        post_id: {"content": int(post_id[-16:], 16) >> 1, "post_id": post_id, "source": source}
        for post_id, source in connection.execute(text(hashed))
        if not post_id[-16:].strip("0123456789abcdef")
    }
    if rows:
        connection.execute(inherited.insert(), list(rows.values()))
    _inherit_misfiled(connection)


def _inherit_misfiled(connection: Connection) -> None:
    """Any reply with `data` and `meta` was filed under X. Its ids give it away.

    Of an undated post that was dropped or pruned, nothing but the id is left to know it by.
    """
    odd = "(length(post_id) not between 15 and 19 or post_id > ':') and post_id not like '%~%'"
    found = " union ".join(
        f"select post_id, created_at, {words} from {table} where source = 'x' and {odd}"
        for table, words in (("results", "text"), ("unsure", "cast(null as text)"))
    )
    contents = {
        (xxh3_64_intdigest(f"{time or words} {post_id}".encode()) >> 1, post_id)
        for post_id, time, words in connection.execute(text(found))
    }
    if rows := [{"content": c, "post_id": post_id, "source": "x"} for c, post_id in contents]:
        connection.execute(inherited.insert(), rows)
