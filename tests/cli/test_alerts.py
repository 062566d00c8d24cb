import json

from monitor.insight.alerts.detection import find_alerts
from monitor.store.alerts import save_alerts
from monitor.store.database import open_database
from tests.insight.alerts.webhook import SECRET, incident, webhook
from tests.support import feed


def test_stored_alerts_are_listed_and_others_can_be_detected(monitor):
    with open_database("monitor.db", write=True) as db:
        feed(db, incident())
        detected = monitor("alerts", "--detect", "--format", "jsonl").stdout
        assert "No stored alert" in monitor("alerts").stderr
        save_alerts(db, find_alerts(db, ["acme"]))
    assert monitor("alerts", "--format", "jsonl").stdout == detected
    assert json.loads(detected)["kind"] == "swing"


def test_a_test_message_shows_which_url_fails(monitor, monkeypatch):
    with webhook() as broken, webhook() as healthy:
        broken.statuses.append(403)
        monkeypatch.setenv("MONITOR_ALERTS__URLS", f"{broken.url} {healthy.url}")
        said = monitor("alerts", "--test", status=1).stderr
    assert len(healthy.taken) == 1
    assert "alert URL 1 (JSON) answered with status 403" in said
    assert SECRET not in said
