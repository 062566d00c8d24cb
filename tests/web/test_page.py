"""The page, in Chromium, against a real server."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from monitor.conditions import State
from monitor.config import WebSettings
from monitor.records import Gap
from monitor.store.database import open_database
from monitor.store.state.alerts import Alert, save_alerts
from monitor.web.server import dashboard
from tests.support import feed, post
from tests.web.scenes import at, beat, old_archive

TEXTS = "#posts .text"


def view_of(page):
    return {name: values[0] for name, values in parse_qs(urlsplit(page.url).query).items()}


def refresh(page):
    """Skips the wait for the next update."""
    page.clock.fast_forward(6000)


def test_an_old_archive_shows_its_mood_gap_and_alert(db, serve, visit):
    old_archive(db)
    page = visit(serve().base_url)
    expect(page.locator(".keyword")).to_contain_text(["240 posts · 96% of voice", "11 posts"])
    expect(page.locator("#terms .negative")).to_contain_text("refund")
    expect(page.locator("#plot .xtick").first).to_be_visible()

    # The gap covers the third hour of five, and no line crosses it.
    area, gap = (page.locator(name).bounding_box() for name in ("#marks", ".mark.gap"))
    assert round((gap["x"] - area["x"]) / area["width"], 2) == 0.4
    assert round(gap["width"] / area["width"], 2) == 0.2
    lines = [line.bounding_box() for line in page.locator("#plot .js-line").all()]
    assert lines
    assert all(b["x"] > gap["x"] + gap["width"] or b["x"] + b["width"] < gap["x"] for b in lines)
    page.locator("#chart").hover()
    expect(page.locator("#tip")).to_contain_text(re.compile("unknown.*Gap on x: cable cut"))

    expect(page.locator(".mark.alert")).to_have_count(1)
    page.get_by_role("link", name="acme: swing to the negative").click()
    expect(page.locator(TEXTS)).to_have_text(["acme is bad: refund"] * 25)
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(TEXTS)).to_have_count(50)

    page.get_by_role("link", name="Day", exact=True).click()
    expect(page.locator("#chart-note")).to_contain_text(re.compile("No posts in this view.*2020"))
    page.get_by_role("link", name="Show everything").click()
    expect(page.locator("#chart")).to_be_visible()


def test_the_url_holds_the_view_and_back_undoes_each_step(db, serve, visit):
    old_archive(db)
    page = visit(serve().base_url, timezone_id="Asia/Calcutta")
    texts = page.locator(TEXTS)
    page.locator(".keyword", has_text="acme").click()
    page.get_by_label("Length of a period").select_option("1h")
    expect(page.locator("#plot .point path")).to_have_count(6)  # hours start at half past, there
    chart = page.locator("#chart")
    chart.click(position={"x": chart.bounding_box()["width"] * 0.6, "y": 100})
    period = {"from": "2020-01-02T14:30:00Z", "to": "2020-01-02T15:30:00Z"}
    assert view_of(page) == {"keyword": "acme", "every": "1h", **period}
    expect(texts).to_have_text(["acme is bad: refund"] * 25)

    page.get_by_text("Export", exact=True).click()
    with page.expect_download() as download:
        page.get_by_text("Posts as CSV").click()
    assert len(Path(download.value.path()).read_text("utf-8").splitlines()) == 1 + 30

    page.get_by_label("Search posts").fill("good")
    expect(page.locator("#posts-note")).to_contain_text("No stored post fits")
    page.reload()
    expect(page.get_by_label("Search posts")).to_have_value("good")
    expect(page.locator("#posts-scope")).to_contain_text("20:00")
    page.go_back()
    expect(page.get_by_label("Search posts")).to_have_value("")
    expect(texts.first).to_have_text("acme is bad: refund")
    page.go_back()
    expect(texts.first).to_have_text("acme is good")
    expect(page.locator(".mark.picked")).to_have_count(0)


def test_the_keyboard_picks_periods_on_a_phone_in_the_dark(db, serve, visit):
    old_archive(db)
    phone = {"viewport": {"width": 320, "height": 700}, "color_scheme": "dark"}
    page = visit(f"{serve().base_url}?every=1h", **phone)
    expect(page.locator(".mark.gap")).to_be_visible()
    page.get_by_label("Length of a period").focus()
    for key in ("Tab", "End", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator("#tip")).to_contain_text("60 posts")
    for key in ("Shift+ArrowRight", "Enter", "Tab", "Tab", "Enter"):  # the last is on "Zoom in"
        page.keyboard.press(key)
    assert view_of(page) == {"since": "2020-01-02T15:00:00Z", "until": "2020-01-02T17:00:00Z"}
    expect(page.locator(".keyword")).to_contain_text(["120 posts"])
    page.locator("#dates-label").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 18, 24)")


def test_the_empty_page_fills_in_and_updates_leave_the_reader_alone(serve, visit):
    page = visit(serve().base_url, viewport={"width": 1280, "height": 1400})
    expect(page.locator("#welcome")).to_contain_text(re.compile("no database.*monitor demo", re.S))
    assert not Path("monitor.db").exists()
    texts, card = page.locator(TEXTS), page.locator(".keyword")
    with open_database("monitor.db", write=True) as db:

        def publish(number):
            when = datetime.now(UTC) - timedelta(minutes=10 - number)
            feed(db, [post(number, f"acme {number}", created_at=when)])
            beat(db)
            refresh(page)

        publish(1)
        expect(texts).to_have_text(["acme 1"])
        expect(page.locator("#pulse")).to_have_text("Live")
        card.focus()
        publish(2)
        expect(texts).to_have_text(["acme 2", "acme 1"])
        expect(card).to_contain_text("2 posts")
        expect(card).to_be_focused()

        texts.last.select_text()
        publish(3)
        expect(page.locator("#fresh")).to_be_visible()
        expect(texts).to_have_count(2)
        assert page.evaluate("String(getSelection())").strip() == "acme 1"
        page.locator("#fresh").click()
        expect(texts).to_have_count(3)

        beat(db, State.DOWN, "the token was refused")
        refresh(page)
        expect(page.locator("#sources")).to_contain_text("The token was refused")
        expect(page.locator("#pulse")).to_have_text("x: down")


def test_a_lost_server_is_shown_and_found_again(db, visit):
    feed(db, [post(1, created_at=None)])
    with dashboard("monitor.db", WebSettings("127.0.0.1", 0)) as url:
        page = visit(url)
        expect(page.locator("#chart-note")).to_contain_text("These posts have no time")
        expect(page.locator(TEXTS)).to_have_text(["acme is good"])
    refresh(page)
    expect(page.locator("#trouble")).to_contain_text("Cannot reach the server")
    expect(page.locator("#pulse")).to_have_text("Offline")
    expect(page.locator(".keyword")).to_contain_text("1 post")
    with dashboard("monitor.db", WebSettings("127.0.0.1", urlsplit(url).port)):
        refresh(page)
        expect(page.locator("#trouble")).to_be_hidden()
        page.goto(f"{url}?since=whenever")
        expect(page.locator("#trouble")).to_contain_text("'whenever' is not a time")
        page.get_by_role("link", name="Reset the view").click()
        expect(page.locator("#trouble")).to_be_hidden()


def test_markup_stays_text_behind_a_token(db, serve, visit, monkeypatch):
    markup = '<a href="/planted"><img src="/planted">hi</a>'
    links = [
        "javascript:void(0)",
        "data:text/html,x",
        " javascript://http://",
        "https://a.invalid/",
    ]
    posts = [
        post(n, f"{markup} {'w' * 500}", author=markup * 9, url=link, created_at=at(n))
        for n, link in enumerate(links)
    ]
    feed(db, posts, [markup], gaps=[Gap("x", at(0), at(4), markup)])
    save_alerts(db, [Alert(markup, "x", "surge", at(0), at(2), at(4), 4, 1.0, 0.0, 0.0)])
    beat(db, State.STOPPED, markup, keyword=markup)
    monkeypatch.setenv("MONITOR_WEB_TOKEN", "a long secret")
    page = visit(
        serve().base_url,
        http_credentials={"username": "", "password": "a long secret"},
        viewport={"width": 360, "height": 700},
    )
    expect(page.locator("#plot .xtick").first).to_be_visible()
    page.locator("#chart").hover()
    for panel in ("#keywords", "#legend", "#tip", "#alerts", "#sources", "#posts"):
        expect(page.locator(panel)).to_contain_text(markup)
    expect(page.locator("main img, [*|href='/planted']")).to_have_count(0)
    expect(page.locator("#posts a")).to_have_attribute("href", links[-1])
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_dates_and_a_drag_are_on_the_readers_clock_even_if_the_server_lacks_it(db, serve, visit):
    old_archive(db)
    page = visit(serve().base_url, timezone_id="Asia/Tokyo")
    page.add_init_script(
        "Intl.DateTimeFormat.prototype.resolvedOptions = () => ({timeZone: 'Etc/Unknown'})"
    )
    page.reload()
    page.locator("#dates-label").click()
    page.get_by_label("From").fill("2020-01-02T21:00")
    page.get_by_label("To", exact=True).fill("2020-01-02T22:00")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".keyword")).to_contain_text(["60 posts", "11 posts"])
    half = page.locator("#marks").bounding_box()["width"] / 2
    page.locator("#chart").drag_to(
        page.locator("#chart"),
        source_position={"x": 45, "y": 99},
        target_position={"x": 40 + half, "y": 99},
    )
    assert view_of(page) == {
        **dict.fromkeys(("since", "from"), "2020-01-02T12:00:00Z"),
        "until": "2020-01-02T13:00:00Z",
        "to": "2020-01-02T12:30:00Z",
    }
