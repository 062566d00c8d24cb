"""The state of monitors, and what their posts have cost."""

from sqlalchemy import Column, Integer, Table, Text

from monitor.store.schema.base import Int64, SortedText, metadata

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

# Shared by every monitor of the database, whatever its keywords.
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
