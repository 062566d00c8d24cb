import pytest

from monitor.sources.file import opening


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a small file span many batches."""
    monkeypatch.setattr(opening, "BLOCK_BYTES", 256)
