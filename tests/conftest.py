import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.servers.postgresql import new_postgresql

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

MONITOR = [sys.executable, "-m", "monitor"]


@pytest.fixture(autouse=True)
def private_folder(tmp_path, monkeypatch):
    """Each test runs in its own folder, with none of the developer's settings or keys."""
    monkeypatch.chdir(tmp_path)
    for name in list(os.environ):
        if name.startswith("MONITOR_") or name in ("X_BEARER_TOKEN", "MASTODON_TOKEN"):
            monkeypatch.delenv(name)


@pytest.fixture
def monitor():
    """Runs the real command, and checks its exit status and that it shows no traceback."""

    def run(*args, status=0, **options):
        done = subprocess.run(
            [*MONITOR, *map(str, args)], capture_output=True, encoding="utf-8", **options
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.fixture
def postgresql():
    """The URL of a new, empty PostgreSQL database."""
    if not (url := os.environ.get("TEST_POSTGRESQL_URL")):
        pytest.skip("set TEST_POSTGRESQL_URL to a PostgreSQL server that may create databases")
    with new_postgresql(url) as new:
        yield new


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    """Where a new database may go, once for each engine."""
    if request.param == "sqlite":
        return str(tmp_path / "monitor.db")
    return request.getfixturevalue("postgresql")
