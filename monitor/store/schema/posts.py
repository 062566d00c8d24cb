"""Scored posts, and the totals over them."""

from typing import Any

from sqlalchemy import Column, Double, Index, Integer, MetaData, Table, Text

from monitor.store.schema.base import Int64, SortedText, metadata

UNDATED = 0  # the span of totals over posts that have no time
SPANS = (60, 3600, 86_400)  # in seconds; a dated post counts once in a period of each
DELETED = 2**63 - 1  # a version that no edit can beat


def _identity() -> list[Column[Any]]:
    return [
        Column("keyword", Text, nullable=False),
        Column("source", Text, nullable=False),
        Column("post_id", SortedText, nullable=False),
        Column("created_at", SortedText),
    ]


def _verdict() -> list[Column[Any]]:
    return [
        Column("sentiment", Text, nullable=False),
        Column("confidence", Double, nullable=False),
        Column("score", Double, nullable=False),  # P(positive) − P(negative)
        Column("model", Text, nullable=False),
        Column("neutrality", Double, nullable=False),  # P(neutral)
        Column("version", Int64, nullable=False),
        Column("fingerprint", Int64, nullable=False),  # of a plain record's text and time; else 0
        Column("author_hash", Int64),
    ]


def _indexes(table: str) -> list[Index]:
    return [
        Index(f"{table}_by_post", "post_id", "fingerprint", "source", "keyword", unique=True),
        Index(f"{table}_by_time", "keyword", "source", "created_at"),
    ]


results = Table(
    "results",
    metadata,
    Column("id", Int64, primary_key=True, autoincrement=False),
    *_identity(),
    Column("author", Text),
    Column("lang", Text),
    Column("url", Text),
    Column("text", Text),  # NULL once pruned
    *_verdict(),
    *_indexes("results"),
)

# Posts under the threshold: enough to count each once, erase it, and tell authors apart.
unsure = Table(
    "unsure",
    metadata,
    *_identity(),
    *_verdict(),
    Column("pruned", Integer, nullable=False, server_default="0"),
    *_indexes("unsure"),
)

# Posts that we held until a deletion or an edit took them away. Older versions stay out.
erased = Table(
    "erased",
    metadata,
    Column("post_id", SortedText, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("version", Int64, nullable=False),
    sqlite_with_rowid=False,
)

# Other ids that a deletion may use for a post we hold.
aliases = Table(
    "aliases",
    metadata,
    Column("alias", SortedText, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("post_id", SortedText, nullable=False),
    sqlite_with_rowid=False,
)

# Sums over `results` and `unsure` together. A period with no post has no row.
totals = Table(
    "totals",
    metadata,
    Column("span", Integer, primary_key=True, autoincrement=False),
    Column("keyword", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("start", Int64, primary_key=True, autoincrement=False),  # Unix seconds
    Column("negative", Int64, nullable=False),
    Column("neutral", Int64, nullable=False),
    Column("positive", Int64, nullable=False),
    Column("stored", Int64, nullable=False),
    sqlite_with_rowid=False,
)

# Every model that has written here.
models = Table("models", metadata, Column("name", Text, primary_key=True))

# Each writer's own scratch list of the posts in its batch, to join against the tables above.
wanted = Table(
    "wanted",
    MetaData(),
    Column("post_id", SortedText),
    Column("fingerprint", Int64),
    prefixes=["TEMPORARY"],
)
