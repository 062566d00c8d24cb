"""When alerts can be raised, and the changes that must raise none."""

from datetime import UTC, datetime, timedelta
from threading import Event

import pytest
from msgspec.structs import replace

from monitor import rescore
from monitor.conditions import HISTORY, History, State, position_name
from monitor.config import Watch
from monitor.insight.alerts import detection
from monitor.insight.alerts.arming import Arming, describe_arming, read_arming
from monitor.insight.alerts.detection import find_alerts
from monitor.insight.alerts.watcher import Lookout
from monitor.insight.alerts.wording import figures
from monitor.matching import Matcher
from monitor.records import Batch, Checkpoint
from monitor.store.read.queries import Filter
from monitor.store.state.alerts import read_alerts
from monitor.store.state.health import LIVE_SCOPE, Heartbeat, save_heartbeats
from monitor.store.write import pages
from monitor.store.write.retention import prune
from monitor.store.write.writer import Writer
from tests.insight.alerts.webhook import incident
from tests.insight.simulation import Simulation, at, flood
from tests.support import WordJudge
from tests.support import feed as replay


class Gloomy(WordJudge):
    def judge(self, texts, languages=()):
        return super().judge(["bad"] * len(texts))


def follow(db, posts, positions=()):
    checkpoint = Checkpoint("x", positions=dict(positions))
    selection = Matcher([Watch("acme")], "en").select(Batch(posts, checkpoint))
    Writer(db, 0.8, [Watch("acme")], LIVE_SCOPE).commit(
        selection, WordJudge().judge(selection.texts)
    )


def between(posts, start, end):
    return [post for post in posts if at(start) <= post.created_at < at(end)]


def arming_at(db, minute, state=State.LIVE, alerting=True):
    now = at(minute)
    save_heartbeats(
        db, [Heartbeat("run", "x", ("acme",), "far", 1, now, now, state, "", now, alerting)]
    )
    (arming,) = read_arming(db, Filter(), now)
    return arming


@pytest.mark.parametrize("restart", [False, True])
def test_history_that_is_replayed_after_the_start_arms_them(sqlite, restart):
    posts, lookout = incident(), Lookout(sqlite, ["acme"])
    follow(sqlite, between(posts, 230, 232))
    lookout.check(at(232))
    assert not arming_at(sqlite, 232).armed
    replay(sqlite, between(posts, 0, 230))
    lookout = Lookout(sqlite, ["acme"]) if restart else lookout
    lookout.check(at(233))
    assert arming_at(sqlite, 233).armed
    follow(sqlite, between(posts, 232, 300))
    lookout.check(at(300))
    assert read_alerts(sqlite, Filter()) == find_alerts(sqlite, ["acme"]) != []


def test_a_live_post_that_comes_before_its_keywords_history_does_not_disarm_them(sqlite):
    posts, lookout = incident(), Lookout(sqlite, ["acme"])
    follow(sqlite, between(posts, 230, 232))
    lookout.check(at(232))
    history = {position_name("x", "acme", HISTORY): History(at(50), at(230)).text}
    follow(sqlite, between(posts, 50, 230), history)
    lookout.check(at(233))
    assert arming_at(sqlite, 233).armed
    follow(sqlite, between(posts, 232, 300))
    lookout.check(at(300))
    assert read_alerts(sqlite, Filter()) == find_alerts(sqlite, ["acme"]) != []


def test_the_time_that_is_named_is_when_they_become_armed(db):
    posts = Simulation(2, 200, cycle=0).posts()
    assert arming_at(db, 0) == Arming("acme", False, at(120), "they need about two hours of posts")
    replay(db, between(posts, 0, 40))
    assert arming_at(db, 40).armed_at == at(120)
    replay(db, between(posts, 40, 119))
    assert not arming_at(db, 119).armed
    replay(db, between(posts, 119, 120))
    assert arming_at(db, 120) == Arming("acme", True)
    assert arming_at(db, 120, alerting=False).reason == "they are turned off"
    assert arming_at(db, 120, State.STOPPED).reason == "no monitor follows it"


def test_keywords_in_one_state_share_a_line():
    waiting = Arming("c", False, at(90), "why")
    assert describe_arming([waiting]) == ["not armed before 01:30 UTC: why"]
    assert describe_arming([Arming("a", True), waiting, Arming("b", True)])[0] == "a, b: armed"


def test_a_change_of_model_raises_none_and_says_that_they_wait(db):
    posts = Simulation(2, 500, cycle=0).posts()
    replay(db, between(posts, 0, 240))
    replay(db, between(posts, 240, 300), judge=Gloomy("new"))
    assert find_alerts(db, ["acme"]) == []
    assert "the model or the watch has changed" in arming_at(db, 300).reason
    replay(db, between(posts, 300, 500), judge=Gloomy("new"))
    crowd = [replace(copy, author=copy.post_id) for copy in flood(480)]
    replay(db, crowd, judge=Gloomy("new"))
    assert [alert.kind for alert in find_alerts(db, ["acme"])] == ["surge"]


def test_two_models_side_by_side_are_named_until_one_stops(db):
    posts = Simulation(2, 500, cycle=0).posts()
    shared = between(posts, 200, 300)
    replay(db, between(posts, 0, 200) + shared[::2])
    replay(db, shared[1::2], judge=WordJudge("other"))
    arming = arming_at(db, 300)
    assert (arming.armed, arming.armed_at) == (False, None)
    assert "two models" in arming.reason
    replay(db, between(posts, 300, 340))
    assert arming_at(db, 340).armed_at == at(420)
    replay(db, between(posts, 340, 420))
    assert arming_at(db, 420).armed


@pytest.mark.parametrize("stopped", [False, True])
def test_a_rescore_that_leaves_two_models_raises_none(sqlite, monkeypatch, stopped):
    """Pruning keeps the old model on the past, and a stop on the last hour, which turns gloomy."""
    posts, stop = Simulation(2, 300, cycle=0).posts(), Event()
    old, new = (Gloomy("old"), WordJudge()) if stopped else (WordJudge(), Gloomy("new"))
    replay(sqlite, posts, min_confidence=0, judge=old)
    if stopped:
        monkeypatch.setattr(pages, "IDS_PER_PAGE", len(between(posts, 0, 240)))
    else:
        prune(sqlite, at(240))
    monkeypatch.setattr("monitor.app.rescore.load_judge", lambda _: new)
    done = rescore(db=sqlite.name, stop=stop, progress=lambda *_: stop.set())
    assert done["rescored"] and done["left"]
    Lookout(sqlite, ["acme"]).check(at(300))
    assert read_alerts(sqlite, Filter()) == find_alerts(sqlite, ["acme"]) == []
    monkeypatch.setattr(detection, "read_breaks", lambda *_: [])
    assert [alert.kind for alert in find_alerts(sqlite, ["acme"])] == ["swing"]


def test_the_same_verdicts_from_one_model_would_raise_one(sqlite):
    posts = Simulation(2, 300, cycle=0).posts()
    replay(sqlite, between(posts, 0, 240))
    replay(sqlite, between(posts, 240, 300), judge=Gloomy())
    assert len(find_alerts(sqlite, ["acme"])) == 1


def test_a_watch_that_lets_in_more_raises_none(sqlite):
    since = datetime.now(UTC) - timedelta(minutes=300) - at(0)
    posts = [replace(post, created_at=post.created_at + since) for post in incident()]
    replay(sqlite, posts[:900], [Watch("acme", none=("outage",))])
    lookout = Lookout(sqlite, ["acme"])
    follow(sqlite, posts[900:])
    lookout.check()
    assert read_alerts(sqlite, Filter()) == []


def test_pruning_does_not_turn_one_account_into_a_crowd(db):
    varied = [replace(p, text=f"{p.text} {'a' * n}") for n, p in enumerate(flood(240))]
    replay(db, Simulation(2, 300, cycle=0).posts() + varied)
    prune(db, at(400))
    assert find_alerts(db, ["acme"]) == []


@pytest.mark.parametrize("noun", ["authors", "posts"])
def test_posts_that_name_no_author_are_called_posts(sqlite, noun):
    replay(sqlite, [p if noun == "authors" else replace(p, author=None) for p in incident()])
    (alert,) = find_alerts(sqlite, ["acme"])
    assert f" {noun} in the 15 minutes" in figures(alert)
