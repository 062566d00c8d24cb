"""Alerts that were raised, and how far each feed has been checked for them."""

from sqlalchemy import Column, Double, Integer, Table, Text

from monitor.store.schema.base import Int64, SortedText, metadata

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

checks = Table(
    "alert_checks",
    metadata,
    Column("keyword", Text, primary_key=True),
    Column("source", Text, primary_key=True),
    Column("minute", Int64, nullable=False),  # in Unix minutes; earlier ones are settled
    Column("replayed", Int64, nullable=False),  # how many posts replays had added by then
)
