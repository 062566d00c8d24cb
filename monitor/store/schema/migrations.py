"""The schema's version, and the steps that bring an older database up to it."""

import logging
import secrets
from collections.abc import Callable

from sqlalchemy import Connection, inspect, select

from monitor.errors import MonitorError
from monitor.store.schema import about, metadata, to_version_2

log = logging.getLogger(__name__)

# The first step takes version 1 to 2, and so on. All due steps run in one transaction.
# Nothing else knows an old schema. Only the last step may take its tables from `metadata`.
# A read-only PostgreSQL is copied by the names in `metadata`: see `engines.py` if a table goes.
STEPS: list[Callable[[Connection], None]] = [to_version_2.migrate]


def current_version() -> int:
    return 1 + len(STEPS)


def read_version(connection: Connection, name: str) -> int | None:
    """None for an empty database. Refuses a newer one, and another program's."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    version = connection.scalar(select(about.c.schema_version)) if about.name in tables else None
    if not isinstance(version, int) or version < 1:
        raise MonitorError(f"{name} is another program's database: pass another with --db")
    if version > current_version():
        raise MonitorError(
            f"{name} was written by a newer release (schema version {version}): upgrade to open it"
        )
    return version


def upgrade(connection: Connection, name: str) -> None:
    """Needs the write lock. The version is read again, as another process may have been first."""
    version = read_version(connection, name)
    if version is None:
        metadata.create_all(connection, checkfirst=False)
        first_row = {"database_id": secrets.token_hex(8), "last_result_id": 0}
        connection.execute(about.insert().values(schema_version=current_version(), **first_row))
        return
    for number, step in enumerate(STEPS[version - 1 :], version + 1):
        log.info("Migrating %s to schema %d", name, number)
        step(connection)
    connection.execute(about.update().values(schema_version=current_version()))
