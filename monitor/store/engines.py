"""What differs between SQLite and PostgreSQL: connecting, locking and loading rows in bulk."""

import sqlite3
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Insert,
    QueuePool,
    Table,
    create_engine,
    func,
    make_url,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.schema import CreateTable

from monitor.errors import MissingDatabase, MonitorError, UsageError
from monitor.records import Selection

if TYPE_CHECKING:
    from sqlalchemy.dialects import postgresql

Columns = Mapping[str, Sequence[Any]]

# A process's threads queue for one writing connection, so there is only one large cache.
_ONE_CONNECTION = {"pool_size": 1, "max_overflow": 0, "pool_timeout": None}
_ANY_NUMBER = {"max_overflow": -1, "pool_use_lifo": True}


class Backend(Protocol):
    name: str  # safe to show
    readers: Engine
    writer: Engine

    def begin_reading(self, connection: Connection) -> None: ...

    def try_to_lock(self, connection: Connection) -> bool:
        """Starts a transaction that holds the one write lock, or gives up after a moment."""

    def insert(self, table: Table) -> "sqlite.Insert | postgresql.Insert": ...

    def ensure_scratch(self, connection: Connection, table: Table) -> None:
        """Gives this connection the temporary table, in a form that never grows."""

    def storable(self, selection: Selection) -> Selection:
        """The selection, with any character that the engine cannot hold replaced."""

    def append(self, connection: Connection, table: Table, columns: Columns) -> None:
        """Inserts many rows, given column by column."""

    def add_up(self, connection: Connection, table: Table, columns: Columns) -> None:
        """Like `append`, but a row whose key is there already adds its numbers to that row's."""

    def contains(self, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
        """Whether the column holds these words, in any letter case."""


def choose_backend(location: str, create: bool, patience: float) -> Backend:
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return SQLite(location, create)
    if scheme == "sqlite":
        return SQLite(rest.removeprefix("/"), create)
    if scheme in ("postgresql", "postgres", "postgresql+psycopg"):
        return PostgreSQL(location, patience)
    raise UsageError(f"cannot use a {scheme}:// database: give a file or a postgresql:// URL")


def overwriting(backend: Backend, table: Table) -> Insert:
    """An insert that replaces the row with the same key."""
    insert = backend.insert(table)
    values = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)


class SQLite:
    PRAGMAS = (
        "page_size = 8192",
        "synchronous = normal",
        "temp_store = memory",
        "secure_delete = on",
        "wal_autocheckpoint = 8192",  # pages
        "journal_size_limit = 134217728",
    )
    ROWS_PER_STATEMENT = 1024  # stays under SQLite's limit of 32,766 parameters

    def __init__(self, name: str, create: bool) -> None:
        if name == ":memory:":
            raise UsageError("a database in memory would keep nothing: name a file")
        path = Path(name).expanduser()
        if not create and not path.exists():
            raise MissingDatabase(
                f"there is no database at {name}: pass --db, or fill one with `monitor replay`"
            )
        if not path.parent.is_dir():
            raise MonitorError(f"cannot create {name}: there is no folder {path.parent}")
        self.name = name
        self._uri = f"{path.absolute().as_uri()}?mode={'rwc' if create else 'rw'}"
        pool = partial(create_engine, "sqlite://", poolclass=QueuePool)
        self.readers = pool(creator=partial(self._connect, 2048), **_ANY_NUMBER)
        self.writer = pool(creator=partial(self._connect, 16_384), **_ONE_CONNECTION)

    def _connect(self, cache_kib: int) -> sqlite3.Connection:
        connection = sqlite3.connect(
            self._uri, uri=True, isolation_level=None, check_same_thread=False
        )
        for pragma in (*self.PRAGMAS, f"cache_size = -{cache_kib}"):
            connection.execute(f"pragma {pragma}")
        connection.create_function("casefold", 1, lambda text: text and text.casefold())
        return connection

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("begin")

    def try_to_lock(self, connection: Connection) -> bool:
        # SQLite's own wait backs off so far that a busy writer would starve a second one.
        connection.exec_driver_sql("pragma busy_timeout = 0")
        try:
            connection.exec_driver_sql("pragma journal_mode = wal")
            connection.exec_driver_sql("begin immediate")
        except OperationalError as error:
            if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
            return False
        finally:
            connection.exec_driver_sql("pragma busy_timeout = 5000")
        return True

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    def ensure_scratch(self, connection: Connection, table: Table) -> None:
        connection.execute(CreateTable(table, if_not_exists=True))

    def storable(self, selection: Selection) -> Selection:
        return selection

    def append(self, connection: Connection, table: Table, columns: Columns) -> None:
        self._insert(connection, table, columns, "")

    def add_up(self, connection: Connection, table: Table, columns: Columns) -> None:
        self._insert(connection, table, columns, _adding(table))

    def _insert(self, connection: Connection, table: Table, columns: Columns, ending: str) -> None:
        """Long statements let go of the GIL once, where executemany does so for every row."""
        width, done, total = len(columns), 0, len(next(iter(columns.values())))
        while done < total:
            # Only powers of two, so that a few compiled statements serve every batch.
            count = min(self.ROWS_PER_STATEMENT, 1 << (total - done).bit_length() - 1)
            values: list[object] = [None] * (width * count)
            for offset, column in enumerate(columns.values()):
                values[offset::width] = column[done : done + count]
            statement = _insert_sql(table, tuple(columns), count, ending)
            connection.exec_driver_sql(statement, tuple(values))
            done += count

    def contains(self, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
        if words.isascii():  # as far as LIKE ignores case
            return column.contains(words, autoescape=True)
        return func.instr(func.casefold(column), words.casefold()) > 0


@lru_cache(maxsize=128)
def _insert_sql(table: Table, names: tuple[str, ...], count: int, ending: str) -> str:
    rows = ",".join([f"({','.join('?' * len(names))})"] * count)
    # "or fail" spares a journal for each statement: any failure undoes the whole transaction.
    return f"insert or fail into {table.name} ({','.join(names)}) values {rows} {ending}"


def _adding(table: Table) -> str:
    key = ",".join(column.name for column in table.primary_key)
    numbers = [column.name for column in table.columns if not column.primary_key]
    sums = ",".join(f"{name} = {table.name}.{name} + excluded.{name}" for name in numbers)
    return f"on conflict ({key}) do update set {sums}"


class PostgreSQL:
    WRITE_LOCK = 0x73656E74696D656E  # any number that other programs are unlikely to pick

    def __init__(self, location: str, patience: float) -> None:
        try:
            url = make_url(location)
            address = url.set(drivername="postgresql+psycopg")
            self.readers = create_engine(address, pool_pre_ping=True, **_ANY_NUMBER)
            self.writer = create_engine(address, pool_pre_ping=True, **_ONE_CONNECTION)
        except (ArgumentError, ValueError):
            raise UsageError("write the database as postgresql://USER@HOST:PORT/NAME") from None
        except ImportError:
            raise MonitorError(
                "PostgreSQL needs an extra: pip install '.[postgresql]' in the project's folder"
            ) from None
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self._patience_ms = int(min(patience, 86_400) * 1000)

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("set transaction isolation level repeatable read, read only")

    def try_to_lock(self, connection: Connection) -> bool:
        try:
            connection.exec_driver_sql(
                "set local lock_timeout = 500;"
                f"select pg_advisory_xact_lock({self.WRITE_LOCK});"
                f"set local lock_timeout = {self._patience_ms};"
                # A worker that freezes while it holds the lock must not stop the others.
                "set local idle_in_transaction_session_timeout = '20s';"
                # With no statistics on a scratch table, the planner would join it by full scans.
                "set local enable_seqscan = off; set local enable_hashjoin = off;"
                "set local enable_mergejoin = off; set local jit = off"
            )
        except OperationalError as error:
            if getattr(error.orig, "sqlstate", "") != "55P03":  # lock not available
                raise
            connection.rollback()
            return False
        return True

    def insert(self, table: Table) -> "postgresql.Insert":
        from sqlalchemy.dialects import postgresql

        return postgresql.insert(table)

    def ensure_scratch(self, connection: Connection, table: Table) -> None:
        # Nothing vacuums a temporary table, so its deleted rows would pile up.
        create = CreateTable(table, if_not_exists=True).compile(connection)
        connection.exec_driver_sql(f"{create} on commit delete rows")

    def storable(self, selection: Selection) -> Selection:
        encoded = msgspec.json.encode(selection)
        if rb"\u0000" not in encoded:
            return selection
        # Escaped backslashes are spelt another way first, so that only real NULs are left.
        encoded = encoded.replace(rb"\\", rb"\u005c").replace(rb"\u0000", rb"\ufffd")
        return msgspec.json.decode(encoded, type=Selection)

    def append(self, connection: Connection, table: Table, columns: Columns) -> None:
        driver: Any = connection.connection.driver_connection
        statement = f"copy {table.name} ({','.join(columns)}) from stdin"
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def add_up(self, connection: Connection, table: Table, columns: Columns) -> None:
        arrays = ",".join(f"%s::{table.c[name].type}[]" for name in columns)
        connection.exec_driver_sql(
            f"insert into {table.name} ({','.join(columns)})"
            f" select * from unnest({arrays}) {_adding(table)}",
            tuple(map(list, columns.values())),
        )

    def contains(self, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
        return column.icontains(words, autoescape=True)
