"""What differs between SQLite and PostgreSQL: connecting, locking, copying and bulk loading."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec
import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Table, create_engine, func, make_url, text
from sqlalchemy.dialects import sqlite
from sqlalchemy.exc import ArgumentError, OperationalError
from sqlalchemy.schema import CreateTable

from monitor.errors import MissingDatabase, MonitorError, UsageError
from monitor.records import Selection
from monitor.store.schema import metadata
from monitor.store.schema.migrations import current_version, read_version

Columns = Mapping[str, Sequence[Any]]

# A process's threads queue for one writing connection, so there is only one large cache.
_ONE_CONNECTION = {"pool_size": 1, "max_overflow": 0, "pool_timeout": None}
_ANY_NUMBER = {"max_overflow": -1, "pool_use_lifo": True}
_ARRAYS = {int: "bigint[]", float: "float8[]", str: "text[]"}
_PLAIN_TYPES: dict[type, Any] = {int: sa.Integer(), float: sa.Double(), str: sa.Text()}


class InUse(Exception):
    """A program that may be an older monitor has the database open."""


def choose_backend(location: str, create: bool, patience: float) -> "Backend":
    scheme, is_url, rest = location.partition("://")
    if not is_url:
        return SQLite(location, create)
    if scheme == "sqlite":
        return SQLite(rest.removeprefix("/"), create)
    if scheme in ("postgresql", "postgres", "postgresql+psycopg"):
        return PostgreSQL(location, patience)
    raise UsageError(f"cannot use a {scheme}:// database: give a file or a postgresql:// URL")


def overwriting(backend: "Backend", table: Table) -> sa.Insert:
    """An insert that replaces the row with the same key."""
    insert = backend.insert(table)
    values = {c.name: insert.excluded[c.name] for c in table.columns if not c.primary_key}
    return insert.on_conflict_do_update(index_elements=list(table.primary_key), set_=values)


def is_uniform(cells: Sequence[Any]) -> bool:
    return bool(cells[0] == cells[-1] == cells[len(cells) // 2]) and cells.count(cells[0]) == len(
        cells
    )


class SQLite:
    """PostgreSQL has the same methods, but for `empty_log`, and they mean the same."""

    PRAGMAS = (
        "page_size = 8192",
        "synchronous = normal",
        "temp_store = memory",
        "secure_delete = on",
        "wal_autocheckpoint = 8192",  # pages
        "journal_size_limit = 134217728",
    )
    UNLOCKED = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
    ROWS_PER_STATEMENT = 1024  # stays under SQLite's limit of 32,766 parameters
    insert = staticmethod(sqlite.insert)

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
        self._path = path.resolve()
        self._log = Path(f"{self._path}-wal")
        self._file: os.stat_result | None = None  # as it was first opened
        self._access = "mode=rwc" if create else self._reading_access()
        pool = partial(create_engine, "sqlite://", poolclass=sa.QueuePool)
        self.readers = pool(creator=partial(self._connect, 2048), **_ANY_NUMBER)
        self.writer = pool(creator=partial(self._connect, 16_384), **_ONE_CONNECTION)

    def _reading_access(self) -> str:
        """Even a reader makes a log and its index. Where we cannot, and none has, nobody writes."""
        if self.may_migrate():
            return "mode=rw"
        if not self._log.exists():
            return "immutable=1&mode=ro"
        return "mode=ro" if Path(f"{self._path}-shm").exists() else self.UNLOCKED

    def _connect(self, cache_kib: int) -> sqlite3.Connection:
        self._check_file()
        uri = f"{self._path.as_uri()}?{self._access}"
        connection = sqlite3.connect(
            uri, timeout=30, uri=True, isolation_level=None, check_same_thread=False
        )
        self._file = self._file or self._path.stat()
        if self._access == self.UNLOCKED:  # then the log's index can be kept in memory
            connection.execute("pragma locking_mode = exclusive")
        for pragma in (*self.PRAGMAS, f"cache_size = -{cache_kib}"):
            connection.execute(f"pragma {pragma}")
        connection.create_function("casefold", 1, lambda text: text and text.casefold())
        return connection

    def _check_file(self) -> None:
        """SQLite would go on writing to a file that nobody can open any more."""
        with suppress(FileNotFoundError):
            if not self._file or os.path.samestat(self._file, self._path.stat()):
                return
        raise MonitorError(f"{self.name} was deleted, moved or replaced while it was in use")

    def begin_reading(self, connection: Connection) -> None:
        connection.exec_driver_sql("begin")

    def cancel(self, connection: Connection) -> None:
        """Stops the statement that another thread is running."""
        _driver(connection).interrupt()

    def try_to_lock(self, connection: Connection) -> bool:
        """Starts a transaction that holds the one write lock, or gives up after a moment."""
        self._check_file()
        # SQLite's own wait backs off so far that a busy writer would starve a second one.
        return self._unless_busy(connection, 0, "pragma journal_mode = wal", "begin immediate")

    def empty_log(self, connection: Connection) -> None:
        self._unless_busy(connection, 250, "pragma wal_checkpoint(truncate)")

    def size(self, connection: Connection) -> float:
        """In bytes."""
        pages = "select page_count * page_size from pragma_page_count, pragma_page_size"
        return float(connection.exec_driver_sql(pages).scalar_one())

    def compact(self, connection: Connection) -> bool:
        """Rewrites the file without its unused space, unless another program is writing."""
        connection.exec_driver_sql("pragma temp_store = file")  # the copy may be larger than memory
        try:
            return self._unless_busy(connection, 5000, "vacuum")
        finally:
            connection.exec_driver_sql("pragma temp_store = memory")

    def _unless_busy(self, connection: Connection, milliseconds: int, *statements: str) -> bool:
        connection.exec_driver_sql(f"pragma busy_timeout = {milliseconds}")
        try:
            for statement in statements:
                connection.exec_driver_sql(statement).close()
        except OperationalError as error:
            if not getattr(error.orig, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
                raise
            return False
        finally:
            connection.exec_driver_sql("pragma busy_timeout = 5000")
        return True

    def may_migrate(self) -> bool:
        return os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)

    @contextmanager
    def alone(self, connection: Connection) -> Iterator[None]:
        """A transaction beside which no older monitor runs. Close the connection afterwards."""
        connection.exec_driver_sql("pragma locking_mode = exclusive")
        if not self.try_to_lock(connection):
            raise InUse
        yield

    def stamp(self, connection: Connection) -> object:
        """Changes whenever the contents do."""
        files = [path.stat() for path in (self._path, self._log) if path.exists()]
        return [(file.st_ino, file.st_size, file.st_mtime_ns) for file in files]

    def copy(self, connection: Connection, target: Connection) -> None:
        """Into an empty SQLite database, whatever the schema's version."""
        _driver(connection).backup(_driver(target))

    def ensure_scratch(self, connection: Connection, table: Table) -> None:
        """Gives this connection the temporary table, in a form that never grows."""
        connection.execute(CreateTable(table, if_not_exists=True))

    def storable(self, selection: Selection) -> Selection:
        """The selection, with any character that the engine cannot hold replaced."""
        return selection

    def append(
        self, connection: Connection, table: Table, columns: Columns, ending: str = ""
    ) -> None:
        """Inserts many rows, given column by column."""
        # Long statements let go of the GIL once, where executemany does so for every row.
        done, total = 0, len(next(iter(columns.values())))
        # A column that is the same throughout is sent once a statement.
        same = {name: cells[0] for name, cells in list(columns.items())[1:] if is_uniform(cells)}
        varying = {name: cells for name, cells in columns.items() if name not in same}
        width = len(varying)
        while done < total:
            # Only powers of two, so that a few compiled statements serve every batch.
            count = min(self.ROWS_PER_STATEMENT, 1 << (total - done).bit_length() - 1)
            values: list[object] = [None] * (width * count)
            for offset, column in enumerate(varying.values()):
                values[offset::width] = column[done : done + count]
            statement = _insert_sql(table, tuple(same), tuple(varying), count, ending)
            connection.exec_driver_sql(statement, (*same.values(), *values))
            done += count

    def add_up(self, connection: Connection, table: Table, columns: Columns) -> None:
        """Like `append`, but a row whose key is there already adds its numbers to that row's."""
        self.append(connection, table, columns, _adding(table, columns))

    def update(self, connection: Connection, table: Table, keys: Columns, values: Columns) -> None:
        """Gives each row that has one of the keys its values."""
        statement = f"update {table.name} set {_equal(values, ',')} where {_equal(keys)}"
        connection.exec_driver_sql(statement, _rows(*values.values(), *keys.values()))

    def delete(self, connection: Connection, table: Table, keys: Columns) -> None:
        statement = f"delete from {table.name} where {_equal(keys)}"
        connection.exec_driver_sql(statement, _rows(*keys.values()))

    def among(self, column: ColumnElement[int], numbers: Sequence[int]) -> ColumnElement[bool]:
        """As `in_`, for any amount of numbers."""
        listed = func.json_each(msgspec.json.encode(numbers).decode()).table_valued("value")
        return column.in_(sa.select(listed.c.value))

    def contains(self, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
        """Whether the column holds these words, in any letter case."""
        if words.isascii():  # as far as LIKE ignores case
            return column.contains(words, autoescape=True)
        return func.instr(func.casefold(column), words.casefold()) > 0


@lru_cache(maxsize=128)
def _insert_sql(
    table: Table, same: tuple[str, ...], names: tuple[str, ...], count: int, ending: str
) -> str:
    rows = ",".join([f"({','.join('?' * len(names))})"] * count)
    # "or fail" spares a journal for each statement: any failure undoes the whole transaction.
    into = f"insert or fail into {table.name} ({','.join(same + names)})"
    return f"{into} select {'?,' * len(same)} * from (values {rows}) where true {ending}"


def _equal(names: Iterable[str], between: str = " and ", value: str = "?") -> str:
    return between.join(f"{name} = {value.format(name)}" for name in names)


def _rows(*columns: Sequence[Any]) -> list[tuple[Any, ...]]:
    return list(zip(*columns, strict=True))


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _adding(table: Table, names: Iterable[str]) -> str:
    key = ",".join(column.name for column in table.primary_key)
    numbers = [name for name in names if not table.c[name].primary_key]
    sums = ",".join(f"{name} = {table.name}.{name} + excluded.{name}" for name in numbers)
    return f"on conflict ({key}) do update set {sums}"


class PostgreSQL:
    WRITE_LOCK = 0x73656E74696D656E  # any number that other programs are unlikely to pick
    # 0.1.0 gives its sessions no name. One that its user has named shows by its scratch table.
    OLDER_SESSIONS = text(
        "select 1 from pg_stat_activity where datname = current_database()"
        " and application_name ~ '^(sentiment-monitor|$)' and application_name <> :release"
        " and has_table_privilege(usesysid, 'results', 'insert')"
        " union select 1 from pg_class where relname = 'wanted' and relpersistence = 't'"
    )

    def __init__(self, location: str, patience: float) -> None:
        from sqlalchemy.dialects import postgresql

        self.insert = postgresql.insert
        try:
            url = make_url(location)
            address = url.set(drivername="postgresql+psycopg")
            self._release = f"sentiment-monitor, schema {current_version()}"
            named = {"fallback_application_name": self._release}
            pool = partial(create_engine, address, pool_pre_ping=True, connect_args=named)
            self.readers, self.writer = pool(**_ANY_NUMBER), pool(**_ONE_CONNECTION)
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

    def cancel(self, connection: Connection) -> None:
        with suppress(self.readers.dialect.loaded_dbapi.Error):  # the server may be gone
            _driver(connection).cancel_safe(timeout=1)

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

    def size(self, connection: Connection) -> float:
        return float(connection.scalar(text("select pg_database_size(current_database())")))

    def compact(self, connection: Connection) -> bool:
        """Lets new rows take the space, which locks nothing."""
        connection.execution_options(isolation_level="AUTOCOMMIT")
        connection.exec_driver_sql("vacuum results, unsure, skipped, sample")
        return True

    def may_migrate(self) -> bool:
        owner = text(
            "select pg_has_role(relowner, 'usage') from pg_class where oid = 'results'::regclass"
            " and not current_setting('transaction_read_only')::boolean"
        )
        with self.readers.connect() as connection:
            return bool(connection.scalar(owner))

    @contextmanager
    def alone(self, connection: Connection) -> Iterator[None]:
        def check() -> None:
            connection.exec_driver_sql("select pg_stat_clear_snapshot()")
            if connection.scalar(self.OLDER_SESSIONS, {"release": self._release}):
                raise InUse

        connection.exec_driver_sql(f"select pg_advisory_xact_lock({self.WRITE_LOCK})")
        check()
        yield
        check()  # one may have started meanwhile

    def stamp(self, connection: Connection) -> object:
        return connection.scalar(text("select txid_current_snapshot()::text"))

    def copy(self, connection: Connection, target: Connection) -> None:
        target.exec_driver_sql("begin")
        tables = metadata
        if read_version(connection, self.name) != current_version():
            tables = _reflected(connection)
        for table in tables.sorted_tables:
            table.create(target)
            streamed = connection.execute(table.select().execution_options(yield_per=5000))
            for rows in streamed.partitions():
                target.execute(table.insert(), [row._asdict() for row in rows])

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
        statement = f"copy {table.name} ({','.join(columns)}) from stdin"
        with _driver(connection).cursor() as cursor, cursor.copy(statement) as copy:
            for row in zip(*columns.values(), strict=True):
                copy.write_row(row)

    def add_up(self, connection: Connection, table: Table, columns: Columns) -> None:
        statement = f"insert into {table.name} ({','.join(columns)}) select * from {{given}}"
        _with_arrays(connection, f"{statement} {_adding(table, columns)}", table, columns)

    def update(self, connection: Connection, table: Table, keys: Columns, values: Columns) -> None:
        changes, same = _equal(values, ",", "_{}"), _equal(keys, value="_{}")
        statement = f"update {table.name} set {changes} from {{given}} where {same}"
        _with_arrays(connection, statement, table, {**keys, **values})

    def delete(self, connection: Connection, table: Table, keys: Columns) -> None:
        statement = f"delete from {table.name} using {{given}} where {_equal(keys, value='_{}')}"
        _with_arrays(connection, statement, table, keys)

    def among(self, column: ColumnElement[int], numbers: Sequence[int]) -> ColumnElement[bool]:
        return column == sa.any_(sa.literal(list(numbers), sa.ARRAY(sa.BigInteger)))

    def contains(self, column: ColumnElement[str], words: str) -> ColumnElement[bool]:
        return column.icontains(words, autoescape=True)


def _reflected(connection: Connection) -> sa.MetaData:
    """Our tables as an older schema has them, less what is spelt in PostgreSQL's own way."""
    tables = sa.MetaData()
    tables.reflect(connection, only=lambda name, _: name in metadata.tables)
    for table in tables.sorted_tables:
        table.indexes = {i for i in table.indexes if not i.dialect_kwargs.get("postgresql_where")}
        for column in table.columns:
            column.type = _PLAIN_TYPES.get(column.type.python_type, column.type)
            if isinstance(default := column.server_default, sa.DefaultClause):
                default.arg = text(str(default.arg).partition("::")[0])
    return tables


def _with_arrays(connection: Connection, statement: str, table: Table, columns: Columns) -> None:
    """In the statement, `{given}` is a table of the columns, each with `_` before its name."""
    arrays = ",".join(f"%s::{_ARRAYS[table.c[name].type.python_type]}" for name in columns)
    given = f"unnest({arrays}) as given({','.join(f'_{name}' for name in columns)})"
    connection.exec_driver_sql(statement.format(given=given), tuple(map(list, columns.values())))


Backend = SQLite | PostgreSQL
