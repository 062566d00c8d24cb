"""A database of one's own on a real PostgreSQL server."""

import uuid
from contextlib import contextmanager

from sqlalchemy import NullPool, create_engine, make_url


@contextmanager
def new_postgresql(url):
    """Gives the URL of a new, empty database on that server, and drops it afterwards."""
    server, name = make_url(url), f"test_{uuid.uuid4().hex}"
    address = server.set(drivername="postgresql+psycopg")
    with create_engine(
        address, isolation_level="AUTOCOMMIT", poolclass=NullPool
    ).connect() as admin:
        admin.exec_driver_sql(f"create database {name}")
        try:
            yield server.set(database=name).render_as_string(hide_password=False)
        finally:
            admin.exec_driver_sql(f"drop database {name} with (force)")
