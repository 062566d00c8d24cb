import json
from pathlib import Path

from monitor.app.alerts import list_alerts
from monitor.insight.alerts.detection import find_alerts
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import save_alerts
from monitor.store.write.retention import prune
from tests.insight.alerts.webhook import SECRET, incident, webhook
from tests.insight.simulation import at
from tests.servers.fixtures import clock, x  # noqa: F401
from tests.servers.harness import running, select, until
from tests.support import feed


def test_stored_alerts_are_listed_and_others_can_be_detected(monitor):
    with open_database("monitor.db", write=True) as db:
        feed(db, incident())
        detected = monitor("alerts", "--detect", "--format", "jsonl").stdout
        assert "No stored alert" in monitor("alerts").stderr
        save_alerts(db, find_alerts(db, ["acme"]))
    assert monitor("alerts", "--format", "jsonl").stdout == detected
    assert json.loads(detected)["kind"] == "swing"


def test_detecting_says_when_it_passes_over_pruned_posts(location, caplog):
    with open_database(location, write=True) as db:
        feed(db, incident())
        prune(db, at(100))
        assert list_alerts(Filter(since=at(100)), True, location, None)
        assert not caplog.text
        prune(db, at(300))
    assert list_alerts(Filter(since=at(100)), True, location, None) == []
    assert "pruned posts were not searched" in caplog.text


def test_a_test_message_shows_which_url_fails(monitor, monkeypatch):
    with webhook() as broken, webhook() as healthy:
        broken.statuses.append(403)
        monkeypatch.setenv("MONITOR_ALERTS__URLS", f"{broken.url} {healthy.url}")
        said = monitor("alerts", "--test", status=1).stderr
    assert len(healthy.taken) == 1
    assert "alert URL 1 (JSON) answered with status 403" in said
    assert SECRET not in said


def test_a_running_monitor_sends_the_alert_that_a_replay_only_lists(monitor, x, monkeypatch):  # noqa: F811
    posts = incident()
    with webhook() as server:
        monkeypatch.setenv("MONITOR_ALERTS__URLS", server.url)
        monkeypatch.setenv("MONITOR_X__MAX_POSTS_PER_DAY", "9999")
        with running([x], "acme") as process:
            until(lambda: x.streams)
            for post in posts:
                x.publish(post.text, author_id=post.author, created_at=post.created_at.isoformat())
            until(lambda: select("select 1 from alert_deliveries where sent_at is not null"))
            process.terminate()
            assert process.wait() == 0
        Path("saved.jsonl").write_bytes(b"\n".join(x.archive))
        listed = monitor("replay", "saved.jsonl", "-k", "acme", "--db", "replay.db").stderr
    [message] = server.tried
    assert f"{message['title']}: {message['message'].partition('.')[0]}" in listed
    assert SECRET not in Path("run.log").read_text()
