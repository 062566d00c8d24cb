"""How far each feed has been read, where its records went, and what it missed."""

from sqlalchemy import Column, Table, Text

from monitor.store.schema.base import Int64, SortedText, metadata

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
