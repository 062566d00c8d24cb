"""Every table. A change here needs a migration in `migrations.py`."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    MetaData,
    Table,
    Text,
    func,
    literal_column,
    text,
)

UNDATED = 0  # the span of totals over posts that have no time
SPANS = (60, 3600, 86_400)  # in seconds; a dated post counts once in a period of each
DELETED = 2**63 - 1  # a version that no edit can beat
SCALE = 10_000  # totals add up scores in whole parts of this, so no order of adding changes them
IRRELEVANT = "irrelevant"
IDENTITY = ("post_id", "fingerprint", "source", "keyword")  # of a row, in any table of posts
SAMPLE_SIZE = 900  # on average, so that a month's sample stays under 1,000

IS_REPEAT = literal_column("repeat", Integer) == literal_column("1")  # as its index spells it

metadata = MetaData()

# Text that sorts byte by byte on every engine: ids, and times in the form of `times.to_text`.
SortedText = Text().with_variant(Text(collation="C"), "postgresql")
# On SQLite, only a primary key spelt INTEGER is the row's own address.
Int64 = BigInteger().with_variant(Integer(), "sqlite")


def _zero(name: str, kind: Any = Integer) -> Column[int]:
    return Column(name, kind, nullable=False, default=0, server_default=text("0"))


def _key(name: str, kind: Any = Text) -> Column[Any]:
    return Column(name, kind, primary_key=True, autoincrement=False)


def _partial(name: str, *columns: Any, where: Any) -> Index:
    """An index that costs nothing for the rows that it leaves out."""
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


about = Table(
    "sentiment_monitor",
    metadata,
    Column("schema_version", Integer, nullable=False),
    Column("database_id", Text, nullable=False),  # random; tells this database from others
    Column("last_result_id", Int64, nullable=False),  # so that no id is given out twice
    _zero("last_unsure_id", Int64),
    _zero("slack", Int64),  # about how many bytes were erased since space was last given back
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
        Column("sentiment", Text, nullable=False),  # the user's, if they gave one of the three
        Column("confidence", Double, nullable=False),
        Column("score", Double, nullable=False),  # P(positive) − P(negative)
        Column("model", Text, nullable=False),
        Column("neutrality", Double, nullable=False),  # P(neutral)
        Column("version", Int64, nullable=False),
        Column("fingerprint", Int64, nullable=False),  # of a plain record's text and time; else 0
        Column("author_hash", Int64),
    ]


def _standing() -> list[Column[Any]]:
    """Whether a post counts, and among which others."""
    return [
        Column("language", Text, nullable=False, default="en", server_default="en"),
        _zero("repost"),
        Column("user_label", Text),  # one of the three, or IRRELEVANT
        Column("model_sentiment", Text),  # set only beside a user's label
        Column("say", Int64),  # a hash of its keyword, source, author, day and words
        _zero("repeat"),  # an earlier post has the same say
        _zero("watch"),  # the number of the definition that matched it
        _zero("excluded"),  # by a later definition
    ]


def _indexes(table: str) -> list[Index]:
    return [
        Index(f"{table}_by_post", *IDENTITY, unique=True),
        Index(f"{table}_by_time", "keyword", "source", "created_at"),
        _partial(f"{table}_repeats", "say", where=IS_REPEAT),
        _partial(f"{table}_labelled", "keyword", where=text("user_label is not null")),
    ]


results = Table(
    "results",
    metadata,
    _key("id", Int64),
    *_identity(),
    Column("author", Text),
    Column("lang", Text),
    Column("url", Text),
    Column("text", Text),  # NULL once pruned
    *_verdict(),
    *_standing(),
    _zero("reply"),
    Column("likes", Int64),
    Column("reposts", Int64),
    Column("followers", Int64),
    Column("handle", Text),
    _zero("hidden"),  # its author asks not to be shown to people who are logged out
    *_indexes("results"),
)

# Spelt with no parameter, or the engines would not see that an index fits.
_NONE = literal_column("0", Integer)
REACH = func.coalesce(results.c.likes, _NONE) + func.coalesce(results.c.reposts, _NONE)
HAS_REACH = REACH > _NONE
_partial("results_by_reach", results.c.keyword, results.c.source, REACH, where=HAS_REACH)

# Posts under the threshold: enough to count each once, erase it, and tell authors apart.
unsure = Table(
    "unsure",
    metadata,
    *_identity(),
    *_verdict(),
    _zero("pruned"),
    *_standing(),
    _zero("drawn"),  # it had its chance to enter `sample`
    Column("id", Int64),  # NULL in rows from schema 1
    *_indexes("unsure"),
    _partial("unsure_by_id", "id", where=text("id is not null")),
)


def counted(table: Table) -> ColumnElement[bool]:
    """Whether a row of `results` or `unsure` has a say in the mood."""
    post = table.c
    return (post.repeat == 0) & (post.excluded == 0) & post.user_label.is_distinct_from(IRRELEVANT)


# Posts that matched, but in a language that was not asked for.
skipped = Table(
    "skipped",
    metadata,
    *_identity(),
    Column("fingerprint", Int64, nullable=False),
    Column("version", Int64, nullable=False),
    Column("language", Text, nullable=False),
    _zero("repost"),
    *_indexes("skipped")[:2],
)

# The text of a few dropped posts, for the audit: all that were drawn with a lot under `chance`.
sample = Table(
    "sample",
    metadata,
    *_identity(),
    Column("fingerprint", Int64, nullable=False),
    Column("month", SortedText, nullable=False),  # as 2027-01; empty for posts with no time
    Column("lot", Double, nullable=False),  # a hash, spread evenly from 0 to 1
    Column("text", Text, nullable=False),
    _indexes("sample")[0],
    Index("sample_by_lot", "keyword", "month", "lot"),
)

# How many dropped posts have ever been drawn.
lotteries = Table(
    "lotteries",
    metadata,
    _key("keyword"),
    _key("month", SortedText),
    Column("posts", Int64, nullable=False),
)


def chance(posts: int) -> float:
    """That a dropped post is in the sample, in a month in which so many were drawn."""
    return SAMPLE_SIZE / max(posts, SAMPLE_SIZE)


# Each time that random posts were drawn for an audit, and from which of a keyword's posts.
audits = Table(
    "audits",
    metadata,
    _key("keyword"),
    _key("round", Integer),
    Column("since", Int64, nullable=False),  # Unix milliseconds
    Column("until", Int64, nullable=False),
    Column("undated", Integer, nullable=False),  # 1 if posts with no time were among them
    Column("posts", Int64, nullable=False),  # how many there were to draw from
)

# The posts that were drawn. Only these can have a random label.
draws = Table(
    "draws",
    metadata,
    _key("keyword"),
    _key("source"),
    _key("post_id", SortedText),
    _key("fingerprint", Int64),
    Column("round", Integer, nullable=False),
    Column("turn", Integer, nullable=False),  # the order in which they are asked
    Column("answered", Integer),  # the order in which they were labelled; NULL until then
    Column("model", Text, nullable=False),  # the post's when drawn, which cannot know its label
    Column("adapted", Text),  # a model that has learnt its label
    Column("unseen_score", Double),  # what that model would have scored without it
)

# Each change of what a keyword means. A definition that comes back gets its old number.
watches = Table(
    "watches",
    metadata,
    _key("keyword"),
    _key("turn", Integer),
    Column("since", SortedText, nullable=False),
    Column("number", Integer, nullable=False),
    Column("definition", Text),  # JSON; NULL for what schema 1 did not record
    _zero("applied"),  # every stored post has been matched against it
)

# Posts that a deletion or an edit took away. Older versions stay out.
erased = Table(
    "erased",
    metadata,
    _key("post_id", SortedText),
    _key("source"),
    Column("version", Int64, nullable=False),
    sqlite_with_rowid=False,
)

# Deleted accounts, by the start of their posts' ids.
erased_accounts = Table(
    "erased_accounts", metadata, _key("prefix", SortedText), _key("source"), sqlite_with_rowid=False
)

# The times whose rows are gone, and whose totals are therefore final.
forgotten = Table(
    "forgotten",
    metadata,
    _key("keyword"),
    _key("source"),
    Column("since", SortedText, nullable=False),
    Column("until", SortedText, nullable=False),
)

# The plain records of schema 1, whose ids came from their place in a file, by their content.
inherited = Table(
    "inherited",
    metadata,
    _key("content", Int64),
    _key("post_id", SortedText),
    Column("source", Text, nullable=False),
    Column("heir", Int64),  # a hash of the identity that it is read with today
    sqlite_with_rowid=False,
)

# Other ids that a deletion may use for a post we hold.
aliases = Table(
    "aliases",
    metadata,
    _key("alias", SortedText),
    _key("source"),
    Column("post_id", SortedText, nullable=False),
    sqlite_with_rowid=False,
)

# Sums over `results`, `unsure` and `skipped`: a row for each kind of post that a period has.
totals = Table(
    "totals",
    metadata,
    _key("span", Integer),
    _key("keyword"),
    _key("source"),
    _key("start", Int64),  # Unix seconds
    _key("language"),
    _key("model"),
    _key("repost", Integer),
    _key("watch", Integer),
    # Posts that count, and how many of them are in `results`, or had a chance to be in `sample`.
    *(_zero(name, Int64) for name in ("negative", "neutral", "positive", "stored", "drawn")),
    # The model's own, times SCALE, over those and the irrelevant ones.
    *(_zero(name, Int64) for name in ("score", "neutrality")),
    # Posts that do not count.
    *(_zero(name, Int64) for name in (IRRELEVANT, "repeats", "excluded", "skipped")),
    sqlite_with_rowid=False,
)

# Every model that has written here.
models = Table("models", metadata, _key("name"))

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
    _key("scope"),  # stands for the settings that it was read under
    _key("name"),
    Column("position", Text, nullable=False),
)

outcomes = Table(
    "outcomes",
    metadata,
    _key("feed"),
    _key("outcome"),
    Column("records", Int64, nullable=False),
)

gaps = Table(
    "gaps",
    metadata,
    _key("keyword"),
    _key("source"),
    _key("started_at", SortedText),
    Column("ended_at", SortedText, nullable=False),
    Column("cause", Text, nullable=False),
)

# One row for each source of each monitor, which a running monitor rewrites every few seconds.
heartbeats = Table(
    "heartbeats",
    metadata,
    _key("run"),  # random; stands for one start of a monitor
    _key("source"),
    Column("keywords", Text, nullable=False),  # a JSON list
    Column("machine", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("started_at", SortedText, nullable=False),
    Column("beat_at", SortedText, nullable=False),
    Column("state", Text, nullable=False),
    Column("detail", Text, nullable=False),
    Column("changed_at", SortedText, nullable=False),  # when this state began
    Column("alerting", Integer, nullable=False, server_default=text("1")),  # 0 if alerts are off
)

# What posts have cost. Shared by every monitor of the database, whatever its keywords.
spend = Table(
    "x_spend",
    metadata,
    _key("day", SortedText),  # in UTC
    Column("posts", Int64, nullable=False),  # everything billed
    Column("searched", Int64, nullable=False),  # the part of it that catching up took
)

# The latest day's posts. Each is billed once a day, however often a catch-up reads it again.
billed = Table(
    "x_billed",
    metadata,
    _key("day", SortedText),
    _key("post", SortedText),  # a hash of its id
    sqlite_with_rowid=False,
)

# One row for each incident. Its terms and posts are read afresh, so a deletion reaches them.
alerts = Table(
    "alerts",
    metadata,
    _key("keyword"),
    _key("raised_at", SortedText),  # the end of the window that stood out
    Column("started_at", SortedText, nullable=False),  # the start of that window
    Column("ended_at", SortedText, nullable=False),  # the incident's latest unusual minute
    Column("source", Text, nullable=False),
    Column("kind", Text, nullable=False),  # surge or swing
    Column("authors", Int64, nullable=False),
    Column("expected_authors", Double, nullable=False),
    Column("negative", Double, nullable=False),  # a share of the authors
    Column("expected_negative", Double, nullable=False),
    Column("named", Integer, nullable=False, server_default=text("1")),  # 0: `authors` are posts
)

# One row for each alert and address, so that a retry repeats nothing that arrived.
deliveries = Table(
    "alert_deliveries",
    metadata,
    _key("keyword"),
    _key("raised_at", SortedText),
    _key("address"),  # a salted hash of the URL, which is a secret
    Column("attempts", Integer, nullable=False),
    Column("due_at", SortedText, index=True),  # of the next attempt; NULL if there will be none
    Column("sent_at", SortedText),
)

# How far each feed has been checked for alerts.
checks = Table(
    "alert_checks",
    metadata,
    _key("keyword"),
    _key("source"),
    Column("minute", Int64, nullable=False),  # in Unix minutes; earlier ones are settled
    Column("replayed", Int64, nullable=False),  # how many posts replays had added by then
)

# One row for each digest and address, so that it is sent once, by whichever monitor comes first.
digests = Table(
    "digests",
    metadata,
    _key("scope"),  # a hash of its keywords and the length of its period
    _key("ended_at", SortedText),  # the end of that period
    _key("address"),  # a salted hash of the URL
    Column("attempts", Integer, nullable=False),
    Column("due_at", SortedText),
    Column("sent_at", SortedText),
)
