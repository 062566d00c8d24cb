import pytest

from monitor.store.database import open_database


@pytest.fixture
def db(location):
    with open_database(location, write=True) as database:
        yield database
