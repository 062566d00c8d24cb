"""Each fixture starts a stand-in feed, and points the settings at it."""

from contextlib import contextmanager

import pytest

from monitor.sources.live import Source
from monitor.sources.live.mastodon import stream
from tests.servers.harness import FakeClock
from tests.servers.jetstream import Jetstream
from tests.servers.mastodon import Mastodon
from tests.servers.x import X


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(Source, "batch_age", 0.01)
    monkeypatch.setattr(stream, "QUIET", 0.02)
    return FakeClock()


@contextmanager
def serving(feed, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("MONITOR_HISTORY", "0")
    for name, value in feed.environment.items():
        monkeypatch.setenv(name, value)
    with feed:
        yield feed


@pytest.fixture(params=[1, 2], ids=["v1", "v2"])
def jetstream(request, clock, monkeypatch):
    with serving(Jetstream(clock.now, request.param), monkeypatch) as feed:
        yield feed


@pytest.fixture
def bluesky(clock, monkeypatch):
    with serving(Jetstream(clock.now), monkeypatch) as feed:
        yield feed


@pytest.fixture
def x(clock, monkeypatch):
    with serving(X(clock.now), monkeypatch) as feed:
        yield feed


@pytest.fixture
def mastodon(clock, monkeypatch):
    with serving(Mastodon(clock.now), monkeypatch) as feed:
        yield feed


@pytest.fixture(params=["bluesky", "mastodon", "x"])
def feed(request):
    return request.getfixturevalue(request.param)
