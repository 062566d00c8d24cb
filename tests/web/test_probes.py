from datetime import UTC, datetime, timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from monitor.conditions import State
from tests.support import feed, post
from tests.web.scenes import beat


def scrape(client):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


@pytest.mark.parametrize(
    ("state", "minutes", "detail"),
    [(State.LIVE, 0, ""), (State.DOWN, 0, "x is down"), (State.LIVE, 5, "x is dead")],
)
def test_health_follows_the_sources(db, serve, state, minutes, detail):
    client = serve()
    beat(db, state, age=timedelta(minutes=minutes))
    response = client.get("/healthz")
    assert (response.status_code, response.json()["detail"]) == (503 if detail else 200, detail)
    assert scrape(client)["monitor_source_healthy", "acme", "x"] == (not detail)


def test_no_database_is_not_healthy(serve):
    client = serve()
    assert client.get("/healthz").status_code == client.head("/healthz").status_code == 503
    assert scrape(client) == {("monitor_database_up",): 0}


def test_metrics_give_no_mood_for_a_silent_keyword(db, serve):
    now, odd = datetime.now(UTC), 'say "hi\\'
    posts = [
        post(1, "acme is bad", created_at=now - timedelta(minutes=1)),
        post(2, "acme is maybe good", created_at=now - timedelta(hours=1)),
        post(3, odd, created_at=now - timedelta(hours=1)),
    ]
    feed(db, posts, ["acme", odd])
    found = scrape(serve())
    assert found["monitor_database_up",] == 1
    assert found["monitor_records_total", "replay", "unsure"] == 1
    assert (found["monitor_posts", "acme"], found["monitor_recent_posts", "acme"]) == (2, 1)
    assert found["monitor_net_sentiment", "acme"] < 0
    assert found["monitor_recent_posts", odd] == 0 and ("monitor_net_sentiment", odd) not in found
