"""What the tables have in common, and the one that marks a database as ours."""

from sqlalchemy import BigInteger, Column, Integer, MetaData, Table, Text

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
