import pytest

from monitor.sources.file import streams


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file span many batches."""
    monkeypatch.setattr(streams, "BLOCK_BYTES", 256)
