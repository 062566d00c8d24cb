"""Every table. A change here needs a migration in `migrations.py`."""

from typing import Any

from sqlalchemy import BigInteger, Column, Double, Index, Integer, MetaData, Table, Text

UNDATED = 0  # the span of totals over posts that have no time
SPANS = (60, 3600, 86_400)  # in seconds; a dated post counts once in a period of each
DELETED = 2**63 - 1  # a version that no edit can beat

metadata = MetaData()

# Text that sorts byte by byte on every engine: ids, and times in the form of `times.to_text`.
SortedText = Text().with_variant(Text(collation="C"), "postgresql")
# On SQLite, only a primary key spelt INTEGER is the row's own address.
Int64 = BigInteger().with_variant(Integer(), "sqlite")

about = Table(
    "sentiment_monitor",
    metadata,
    Column("schema_version", Integer, nullable=False),
    Column("database_id", Text, nullable=False),  # random; tells this database from others
    Column("last_result_id", Int64, nullable=False),  # so that no id is given out twice
)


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

# How far each feed has been read, where its records went, and what it missed.
positions = Table(
    "positions",
    metadata,
    Column("scope", Text, primary_key=True),  # stands for the settings that it was read under
    Column("name", Text, primary_key=True),
    Column("position", Text, nullable=False),
)

outcomes = Table(
    "outcomes",
    metadata,
    Column("feed", Text, primary_key=True),
    Column("outcome", Text, primary_key=True),
    Column("records", Int64, nullable=False),
)

gaps = Table(
    "gaps",
    metadata,
    Column("keyword", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("started_at", SortedText, primary_key=True),
    Column("ended_at", SortedText, nullable=False),
    Column("cause", Text, nullable=False),
)

# One row for each source of each monitor, which a running monitor rewrites every few seconds.
heartbeats = Table(
    "heartbeats",
    metadata,
    Column("run", Text, primary_key=True),  # random; stands for one start of a monitor
    Column("source", Text, primary_key=True),
    Column("keywords", Text, nullable=False),  # a JSON list
    Column("machine", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("started_at", SortedText, nullable=False),
    Column("beat_at", SortedText, nullable=False),
    Column("state", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("changed_at", SortedText, nullable=False),  # when this state began
)

# What posts have cost. Shared by every monitor of the database, whatever its keywords.
spend = Table(
    "x_spend",
    metadata,
    Column("day", SortedText, primary_key=True),  # in UTC
    Column("posts", Int64, nullable=False),  # everything billed
    Column("searched", Int64, nullable=False),  # the part of it that catching up took
)

# The latest day's posts. Each is billed once a day, however often a catch-up reads it again.
billed = Table(
    "x_billed",
    metadata,
    Column("day", SortedText, primary_key=True),
    Column("post", SortedText, primary_key=True),  # a hash of its id
    sqlite_with_rowid=False,
)

# One row for each incident. Its terms and posts are read afresh, so a deletion reaches them.
alerts = Table(
    "alerts",
    metadata,
    Column("keyword", Text, primary_key=True),
    Column("raised_at", SortedText, primary_key=True),  # the end of the window that stood out
    Column("started_at", SortedText, nullable=False),  # the start of that window
    Column("ended_at", SortedText, nullable=False),  # the incident's latest unusual minute
    Column("source", Text, nullable=False),
    Column("kind", Text, nullable=False),  # surge or swing
    Column("authors", Int64, nullable=False),
    Column("expected_authors", Double, nullable=False),
    Column("negative", Double, nullable=False),  # a share of the authors
    Column("expected_negative", Double, nullable=False),
)

# One row for each alert and address, so that a retry repeats nothing that arrived.
deliveries = Table(
    "alert_deliveries",
    metadata,
    Column("keyword", Text, primary_key=True),
    Column("raised_at", SortedText, primary_key=True),
    Column("address", Text, primary_key=True),  # a salted hash of the URL, which is a secret
    Column("attempts", Integer, nullable=False),
    Column("due_at", SortedText, index=True),  # of the next attempt; NULL if there will be none
    Column("sent_at", SortedText),
)

# How far each feed has been checked for alerts.
checks = Table(
    "alert_checks",
    metadata,
    Column("keyword", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("minute", Int64, nullable=False),  # in Unix minutes; earlier ones are settled
    Column("replayed", Int64, nullable=False),  # how many posts replays had added by then
)
