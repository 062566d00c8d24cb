import pytest

from monitor.sources.kafka import worker
from tests.servers.fixtures import serving
from tests.servers.kafka import Cluster


@pytest.fixture
def kafka(monkeypatch):
    monkeypatch.setattr(worker, "PAUSE_AFTER", 0.1)
    monkeypatch.setattr(worker, "HANDOVER", 0.2)
    with serving(Cluster(), monkeypatch) as cluster:
        yield cluster
