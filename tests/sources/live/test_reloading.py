"""Watches change while it runs."""

from datetime import timedelta
from pathlib import Path

import pytest
import requests

from monitor.app import following as wiring
from monitor.conditions import State
from monitor.insight.gaps import gaps_by_keyword
from monitor.insight.health import read_health
from monitor.sources.live.x.api import Api
from monitor.store.database import open_database
from monitor.store.read.queries import Filter
from monitor.web.server import dashboard
from tests import support
from tests.insight.alerts.webhook import webhook
from tests.servers.harness import following, until

CONFIG = Path("watches.toml")


@pytest.fixture(autouse=True)
def quick(monkeypatch):
    monkeypatch.setattr(wiring, "LOOK_EVERY", 0.02)


def save(*names, more=""):
    CONFIG.write_text("".join(f'[[watch]]\nname = "{name}"\n' for name in names) + more)


def wait_until_asked_for(feed, *words):
    if feed.name == "mastodon":
        until(lambda: feed.subscribed == set(words))
    if feed.name == "x":
        until(lambda: {rule["value"].split('"')[1] for rule in [*feed.rules.values()]} == {*words})


def test_saving_the_file_adds_changes_and_removes_watches_on_the_same_connection(feed, clock):
    save("acme", "globex")
    with following(feed, clock=clock, config=CONFIG) as run:
        run.wait_until_connected(feed)
        feed.publish("globex first")
        run.wait_for("globex first")
        save("initech", "acme", more='none = ["giveaway"]')
        run.wait(lambda: run.keywords == ["initech", "acme"])
        wait_until_asked_for(feed, "acme", "initech")
        for text in ("globex gone", "acme giveaway", "initech new", "acme stays"):
            feed.publish(text)
        run.wait_for("acme stays")
        assert run.texts() == ["globex first", "initech new", "acme stays"]
        until(lambda: len(read_health(run.database)) == 2)
        gone, going = read_health(run.database)
        assert (gone.keywords, gone.state, gone.healthy) == (("globex",), State.NOT_FOLLOWED, True)
        assert (going.keywords, going.healthy) == (("initech", "acme"), True)
        assert gaps_by_keyword(run.database, Filter()) == {}
    assert feed.accepted == 1


def test_a_keyword_that_comes_back_is_caught_up(feed, clock):
    with following(feed, clock=clock, keywords=["acme", "globex"]) as run:
        run.wait_until_connected(feed)
        feed.publish("globex first")
        run.wait_for("globex first")
        run.change("acme")
        wait_until_asked_for(feed, "acme")
        feed.publish("globex meanwhile")
        clock.skip(minutes=2)
        for text in ("acme on", "acme and on"):
            feed.publish(text)
        run.wait_for("acme and on")
        run.change("acme", "globex")
        run.wait_for("globex meanwhile")
        assert run.gaps() == []


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ("[[watch]", "not valid TOML"),
        ("", "no keyword"),
        ('[[watch]]\nname = "war zone"', "cannot follow 'war zone' as a hashtag"),
        (None, "cannot read"),
    ],
)
def test_a_broken_file_is_reported_once_and_changes_nothing(mastodon, clock, caplog, broken, cause):
    save("acme")
    with following(mastodon, clock=clock, config=CONFIG) as run:
        run.wait_until_connected(mastodon)
        CONFIG.unlink() if broken is None else CONFIG.write_text(broken)
        until(lambda: cause in caplog.text)
        mastodon.publish("acme goes on")
        run.wait_for("acme goes on")
        save("globex", more="[web]\nport = 1")
        run.wait(lambda: run.keywords == ["globex"])
    assert caplog.text.count("the old settings stay in force") == 1
    assert "restart it for web" in caplog.text


def test_a_dashboard_beside_it_shows_the_themes_in_force(bluesky, clock, caplog):
    save("acme", more='[[theme]]\nname = "refunds"')
    with following(bluesky, clock=clock, config=CONFIG, web__port=0) as run:
        run.wait_until_connected(bluesky)
        bluesky.publish("acme is bad at refunds and bags")
        run.wait(run.texts)
        settings = run.file.settings
        with dashboard(settings.db, settings.web, settings.theme) as url:

            def shown():
                return [each["theme"] for each in requests.get(f"{url}api/themes").json()["themes"]]

            assert shown() == ["refunds"]
            save("acme", more='[[theme]]\nname = "bags"')
            until(lambda: shown() == ["bags"])
    assert "restart it" not in caplog.text


def test_x_is_searched_for_what_came_while_a_rule_was_replaced(x, clock, monkeypatch):
    def add_late(api, tags):
        x.publish("acme between two rules")
        return add_rules(api, tags)

    save("acme", "globex")
    add_rules = Api.add_rules
    with following(x, clock=clock, config=CONFIG) as run:
        run.wait_until_connected(x)
        monkeypatch.setattr(Api, "add_rules", add_late)
        save("globex", "acme", more='none = ["giveaway"]')
        until(lambda: any("giveaway" in rule["value"] for rule in [*x.rules.values()]))
        run.wait(lambda: clock.skip(seconds=1) or run.texts())
        assert (run.texts(), run.gaps()) == (["acme between two rules"], [])


@pytest.mark.parametrize("kept", [["acme"], []])
def test_a_rule_that_x_refuses_brings_the_old_watches_back(x, clock, caplog, kept):
    caplog.set_level("INFO", "monitor")
    save("acme")
    with following(x, clock=clock, config=CONFIG) as run:
        run.wait_until_connected(x)
        save(*kept, "initech", "globex", more='any = ["nonsense:1"]')
        until(lambda: "Now watching acme" in caplog.messages)
        wait_until_asked_for(x, "acme")
        x.publish("acme goes on")
        run.wait_for("acme goes on")
        until(
            lambda: (
                [h.keywords for h in read_health(run.database) if h.state is not State.NOT_FOLLOWED]
                == [("acme",)]
            )
        )
        assert caplog.text.count("bad syntax") == 1
        run.file.asked.set()  # the same file is tried again
        until(lambda: caplog.text.count("the old watches stay in force") == 2)
        assert (run.gaps(), x.accepted) == ([], 1)


def test_the_digest_is_sent_for_the_watches_in_force(bluesky, clock, monkeypatch):
    monkeypatch.setattr("monitor.app.run.DIGEST_EVERY", 0.02)
    with open_database("monitor.db", write=True) as database:
        past = clock.now() - timedelta(days=3)
        support.feed(database, [support.post(1, "globex is good", created_at=past)], ["globex"])
    with webhook() as hook:
        with following(bluesky, clock=clock, digest__every="1d", digest__urls=[hook.url]) as run:
            run.change("globex")
            until(lambda: bluesky.publish("other news") and hook.taken)
        assert ["globex" in message["title"] for message in hook.taken] == [True]
