"""Databases for the tests of reports and alerts."""

import pytest

from monitor.store.database import open_database


@pytest.fixture
def db(location):
    with open_database(location, write=True) as database:
        yield database


@pytest.fixture
def sqlite(tmp_path):
    with open_database(str(tmp_path / "monitor.db"), write=True) as database:
        yield database
