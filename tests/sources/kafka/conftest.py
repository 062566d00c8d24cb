import pytest

from tests.servers.fixtures import serving
from tests.servers.kafka import Cluster


@pytest.fixture
def kafka(monkeypatch):
    with serving(Cluster(), monkeypatch) as cluster:
        yield cluster
