"""Opens a database, hands out transactions, and puts its failures in a user's words."""

import logging
import math
import random
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from tempfile import TemporaryDirectory
from threading import Event, Lock, Thread
from typing import Any

from sqlalchemy import Connection, Engine, Executable, Row, select
from sqlalchemy.exc import DBAPIError

from monitor.errors import MissingDatabase, MonitorError
from monitor.store.engines import Backend, InUse, SQLite, choose_backend
from monitor.store.schema import about, migrations

log = logging.getLogger(__name__)

WARN_AFTER = 3.0  # seconds of waiting for the lock
GRACE_AFTER_STOP = 1.0
SCRUB_EVERY = 20.0  # seconds
SMALL = 32_000_000  # bytes, which are rewritten in a moment
MIGRATION_ATTEMPTS = 30  # about two seconds, in which a passing reader leaves
CURES = {
    "disk is full": "free some space and start again; what was committed is safe",
    "disk i/o": "check that the disk has space and start again; what was committed is safe",
    "not a database": "pass another path with --db",
    "readonly": "check the permissions of the file and its folder",
    "unable to open": "check the path, and the permissions of the file and its folder",
    "is locked": "close the program that holds it and start again; what was committed is safe",
}
_copies: dict[str, TemporaryDirectory[str]] = {}
_copying = Lock()


class Database:
    """Safe to share between threads."""

    def __init__(self, backend: Backend, patience: float, stop: Event) -> None:
        self.backend = backend
        self.name = backend.name
        self._patience = patience
        self._stop = stop
        self._last_chance = math.inf
        self._interrupted = Event()
        self._reads: set[Connection] = set()
        self._guard = Lock()

    @property
    def id(self) -> str:
        return str(self.read(select(about))[0].database_id)

    def version(self) -> int | None:
        with self.reading() as connection:
            return migrations.read_version(connection, self.name)

    def close(self) -> None:
        self.backend.readers.dispose()
        self.backend.writer.dispose()

    def migrate(self) -> None:
        """Whole or not at all, and never under an older monitor, which would write the old way."""
        for _ in range(MIGRATION_ATTEMPTS):
            if self.version() == migrations.current_version():
                return
            self.close()
            with suppress(InUse), closing(self), self._connected(self.backend.writer) as connection:
                with self.backend.alone(connection):
                    migrations.upgrade(connection, self.name)
                connection.commit()
                break
            time.sleep(random.uniform(0, 0.15))  # lest two of us keep meeting
        else:
            raise MonitorError(
                f"an older monitor is still writing to {self.name}, or another program has it"
                " open: stop that, and this release will migrate the database"
            )
        if self.slack():
            self.compact()

    def size(self) -> float:
        with self.reading() as connection:
            return self.backend.size(connection)

    def slack(self) -> int:
        """About how many bytes were erased since the last compaction."""
        return int(self.read(select(about.c.slack))[0].slack)

    def compact(self) -> bool:
        """Gives unused space back. False if the database was too busy."""
        slack = self.slack()
        with self._connected(self.backend.writer) as connection:
            if not self.backend.compact(connection):
                return False
        with self.writing() as connection:  # what was erased meanwhile is left for the next
            connection.execute(
                about.update().where(about.c.slack >= slack).values(slack=about.c.slack - slack)
            )
        return True

    def scrub(self) -> None:
        """SQLite wipes an erased row, but not the copy that it may have left when it moved it.

        Only rewriting the file reaches that. Until the log is written back, both hold old pages.
        """
        if isinstance(self.backend, SQLite):  # a server's files are its own to vacuum
            with suppress(MonitorError):  # the next write reports whatever is wrong with the file
                if self.slack() and self.size() <= SMALL:
                    self.compact()
            with suppress(MonitorError), self._connected(self.backend.readers) as connection:
                self.backend.empty_log(connection)

    def copy_to(self, path: str) -> None:
        """One snapshot, as a new SQLite file, in whatever schema it has."""
        with (
            self.reading() as connection,
            closing(Database(SQLite(path, True), 0, Event())) as copy,
            copy._connected(copy.backend.writer) as target,
        ):
            self.backend.copy(connection, target)
            target.commit()

    @contextmanager
    def scrubbing(self) -> Iterator[None]:
        """Meanwhile and at the end, what any program has erased leaves the disk."""

        def repeat() -> None:
            while not left.wait(SCRUB_EVERY):
                self.scrub()

        left, thread = Event(), Thread(target=repeat, name="scrub", daemon=True)
        thread.start()
        try:
            yield
        finally:
            left.set()
            thread.join()
            self.scrub()

    def read(self, query: Executable) -> Sequence[Row[*tuple[Any, ...]]]:
        with self.reading() as connection:
            return connection.execute(query).all()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One snapshot, which no writer waits for."""
        with self._connected(self.backend.readers) as connection:
            self.backend.begin_reading(connection)
            with self._guard:
                self._reads.add(connection)
            try:
                if self._interrupted.is_set():
                    raise self._failure("interrupted")
                yield connection
            finally:
                with self._guard:
                    self._reads.remove(connection)

    def interrupt(self) -> None:
        """From any thread: the reads under way, and all later ones, raise MonitorError."""

        def insist() -> None:  # an engine forgets a request that falls between two statements
            while self._reads:
                with self._guard:
                    for connection in self._reads:
                        self.backend.cancel(connection)
                time.sleep(0.05)

        self._interrupted.set()
        Thread(target=insist, name="interrupt", daemon=True).start()

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction. Writers take turns, so what it reads holds until it commits."""
        with self._connected(self.backend.writer) as connection:
            self._wait_for_lock(connection)
            yield connection
            connection.commit()

    @contextmanager
    def _connected(self, engine: Engine) -> Iterator[Connection]:
        try:
            with engine.connect() as connection:
                yield connection
        except (DBAPIError, engine.dialect.loaded_dbapi.Error) as error:
            # The driver's first line alone: the rest may quote posts.
            raise self._failure(str(getattr(error, "orig", error)).partition("\n")[0]) from error

    def _wait_for_lock(self, connection: Connection) -> None:
        start, warned = time.monotonic(), False
        while not self.backend.try_to_lock(connection):
            now = time.monotonic()
            if self._stop.is_set():
                self._last_chance = min(self._last_chance, now + GRACE_AFTER_STOP)
            if now > min(start + self._patience, self._last_chance):
                raise self._failure("the database is locked")
            if now > start + WARN_AFTER and not warned:
                log.warning("%s is locked by another program; waiting", self.name)
                warned = True
            time.sleep(0.02 if warned else 0.002)

    def _failure(self, cause: str) -> MonitorError:
        cures = [cure for symptom, cure in CURES.items() if symptom in cause.lower()]
        return MonitorError(": ".join([self.name, cause, *cures[:1]]))


@contextmanager
def open_database(
    location: str, write: bool = False, patience: float = 30.0, stop: Event | None = None
) -> Iterator[Database]:
    """Only `write` creates a database. `patience` is how many seconds a lock is waited for."""
    backend = choose_backend(location, write, patience)
    with closing(Database(backend, patience, stop or Event())) as database:
        version = database.version()
        if version is None and not write:
            raise MissingDatabase(
                f"{backend.name} is empty: fill it with `monitor replay` or `run`"
            )
        if version is None:
            with database.writing() as connection:
                migrations.upgrade(connection, database.name)
        elif version < migrations.current_version():
            if not write and not backend.may_migrate():
                folder = _migrated_copy(database)  # which lasts while anyone holds it
                with open_database(f"{folder.name}/copy.db") as copy:
                    copy.name = database.name
                    yield copy
                return
            database.migrate()
        with database.scrubbing() if write else nullcontext():
            yield database


def copy_database(location: str, path: str, patience: float) -> None:
    """Migrates nothing, so that an older release can still open the copy."""
    with closing(
        Database(choose_backend(location, False, patience), patience, Event())
    ) as database:
        if database.version() is None:
            raise MissingDatabase(f"{database.name} is empty: there is nothing to copy")
        database.copy_to(path)


def _migrated_copy(database: Database) -> TemporaryDirectory[str]:
    """The last one is kept while the original stands still, as the dashboard opens it often."""
    with _copying:
        with database.reading() as connection:
            key = repr((database.name, database.backend.stamp(connection)))
        if key not in _copies:
            log.info("%s is old and read-only: migrating a temporary copy", database.name)
            folder = TemporaryDirectory(prefix="monitor-")
            database.copy_to(path := f"{folder.name}/copy.db")
            with closing(Database(SQLite(path, True), 0, Event())) as copy:
                copy.migrate()
            _copies.clear()
            _copies[key] = folder
        return _copies[key]
