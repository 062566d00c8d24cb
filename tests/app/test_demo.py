from datetime import timedelta

import pytest

from monitor.app.demo import WATCHES
from monitor.app.demo.feed import invented_day
from monitor.insight.alerts.detection import find_alerts
from monitor.insight.alerts.wording import explain
from monitor.sentiment.vote.ensemble import load_ensemble
from monitor.store.database import open_database
from tests.support import NOON, feed


@pytest.mark.parametrize("minute", range(0, 60, 13))  # ways that the day can lie on the blocks
def test_the_incident_raises_exactly_one_alert(minute):
    end = NOON + timedelta(minutes=minute, seconds=20)
    posts = list(invented_day(end))
    assert end - timedelta(days=1, minutes=1) < posts[0].created_at < posts[-1].created_at < end
    with open_database("demo.db", write=True) as db:
        feed(db, posts, [watch.name for watch in WATCHES], judge=load_ensemble())
        [alert] = find_alerts(db, [])
        assert (alert.keyword, alert.kind) == ("zorbly", "swing")
        assert "update" in explain(db, alert).theme.theme
