"""The page, in real browsers, against a real server."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from monitor.app.overview import read_posts
from monitor.conditions import State
from monitor.config import ThemeSettings, WebSettings, load_settings
from monitor.records import Deletion, Gap
from monitor.store.database import open_database
from monitor.store.read.queries import read_last_id
from monitor.store.state.alerts import Alert, save_alerts
from monitor.web.server import dashboard
from tests.support import feed, post
from tests.web.scenes import at, beat, old_archive

TEXTS = "#posts .text"


def view_of(page):
    query = page.evaluate("location.search").removeprefix("?")
    return {name: values[0] for name, values in parse_qs(query).items() if name != "tz"}


def scrolls_sideways(page):
    return page.locator("html").evaluate("root => root.scrollWidth > root.clientWidth")


def refresh(page):
    """Skips the wait for the next update."""
    page.clock.fast_forward(6000)


def test_an_old_archive_shows_its_mood_gap_and_alert(db, serve, visit):
    old_archive(db)
    page = visit(serve().base_url)
    expect(page.locator(".keyword")).to_contain_text(["240 posts · 96% of voice", "11 posts"])
    expect(page.locator("#alerts")).to_contain_text("Theme: refund")
    expect(page.locator("#plot .tick").first).to_have_text("12:00")

    # The gap covers the third hour of five, and no line crosses it.
    area, gap = (page.locator(name).bounding_box() for name in ("#marks", ".mark.gap"))
    assert round((gap["x"] - area["x"]) / area["width"], 2) == 0.4
    assert round(gap["width"] / area["width"], 2) == 0.2
    before, after = page.locator("#plot .line").first.get_attribute("d").split("M")[1:]
    assert float(re.findall(r"L([\d.]+)", before)[-1]) < 40 < 60 < float(after.split(",")[0])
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
    page = visit(serve().base_url, timezone_id="Asia/Kolkata")
    texts = page.locator(TEXTS)
    page.locator(".keyword", has_text="acme").click()
    page.get_by_label("Length of a period").select_option("1h")
    expect(page.locator("#plot .tick")).to_have_text([f"{hour}:00" for hour in range(17, 23)])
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


def test_the_keyboard_picks_periods_on_a_phone_in_the_dark(db, serve, visit, browser):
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
    assert not scrolls_sideways(page)
    if browser.browser_type.name == "chromium":  # Firefox cannot be told to prefer the dark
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
        card.locator("h2 a").focus()
        publish(2)
        expect(texts).to_have_text(["acme 2", "acme 1"])
        expect(card).to_contain_text("2 posts")
        expect(card.locator("h2 a")).to_be_focused()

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
    expect(page.locator("#plot .tick").first).to_be_visible()
    page.locator("#chart").hover()
    for panel in ("#keywords", "#legend", "#tip", "#alerts", "#sources", "#posts"):
        expect(page.locator(panel)).to_contain_text(markup)
    expect(page.locator("main img, [*|href='/planted']")).to_have_count(0)
    expect(page.locator("#posts a")).to_have_attribute("href", links[-1])
    assert not scrolls_sideways(page)


def test_dates_and_a_drag_are_on_the_readers_clock(db, serve, visit):
    old_archive(db)
    page = visit(serve().base_url, timezone_id="Asia/Tokyo")
    page.get_by_label("Length of a period").select_option("15m")
    page.locator("#dates-label").click()
    page.get_by_label("From").fill("2020-01-02T21:00")
    page.get_by_label("To", exact=True).fill("2020-01-02T20:00")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_label("To", exact=True)).to_have_js_property(
        "validationMessage", "“To” must be later than “From”."
    )
    page.get_by_label("To", exact=True).fill("2020-01-02T22:00")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".keyword")).to_contain_text(["60 posts", "11 posts"])
    half = page.locator("#marks").bounding_box()["width"] / 2
    page.locator("#chart").drag_to(
        page.locator("#chart"),
        source_position={"x": 45, "y": 99},
        target_position={"x": 30 + half, "y": 99},
    )
    assert view_of(page) == {
        "since": "2020-01-02T21:00",
        "until": "2020-01-02T22:00",
        "every": "15m",
        "from": "2020-01-02T12:00:00Z",
        "to": "2020-01-02T12:30:00Z",
    }


def test_a_link_names_its_clock_and_shows_the_same_anywhere(db, serve, visit):
    old_archive(db)
    home = serve().base_url
    page = visit(home, timezone_id="America/Los_Angeles")
    expect(page.get_by_label("Time zone")).to_have_value("America/Los_Angeles")
    assert page.evaluate("location.search") == "?tz=America/Los_Angeles"
    expect(page.locator("#posts time").first).to_contain_text(" 8:59")

    # Midnight in Auckland is 11:00 UTC, so there the whole archive is of the third.
    page.goto(f"{home}?since=2020-01-03&until=2020-01-04&tz=Pacific/Auckland")
    expect(page.locator("#dates-label")).to_have_text(re.compile("3 Jan.*0:00.*4 Jan.*0:00"))
    expect(page.locator(".keyword").first).to_contain_text("240 posts")
    expect(page.locator("#posts time").first).to_have_text(re.compile("3 Jan.*5:59"))
    page.get_by_label("Time zone").select_option("UTC")
    expect(page.locator("#chart-note")).to_contain_text("No posts in this view")
    page.goto(f"{home}?since=2020-01-02T16:00")
    expect(page.get_by_label("Time zone")).to_have_value("UTC")
    expect(page.locator(".keyword")).to_contain_text(["60 posts"])


def test_the_list_counts_each_post_once_and_drops_a_deleted_one_under_the_reader(db, serve, visit):
    texts = ["acme is maybe good", "acme is bad", "acme and zeta are good"]
    feed(db, [post(n, text, created_at=at(n)) for n, text in enumerate(texts)], ["acme", "zeta"])
    page = visit(serve().base_url, viewport={"width": 1280, "height": 1400})
    expect(page.locator(TEXTS)).to_have_text(texts[:0:-1])
    expect(page.locator("#posts > li").first).to_contain_text(re.compile("zeta.*acme.*user2"))
    expect(page.locator("#posts-count")).to_contain_text(
        "2 stored posts. Not listed: the range's 1 unsure"
    )
    page.wait_for_load_state("networkidle")  # or a panel above may push the list from the pointer
    page.locator(TEXTS).first.hover()
    feed(db, [Deletion("x", "1"), post(3, created_at=at(3))])
    refresh(page)
    expect(page.locator("#fresh")).to_be_visible()
    expect(page.locator(TEXTS)).to_have_text(texts[2:])


def test_a_first_run_shows_its_hour_and_every_source_that_is_down(db, serve, visit):
    now = datetime.now(UTC)
    feed(db, [post(1, created_at=now - timedelta(minutes=1))])
    beat(db)
    page = visit(serve().base_url)
    page.get_by_role("link", name="Hour").click()
    expect(page.locator("#every")).to_contain_text("Automatic (5 minutes)")
    expect(page.locator(".keyword")).to_contain_text("too few to tell")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    expect(page.locator("#trouble")).to_be_hidden()
    for source in ("bluesky", "x"):
        beat(db, State.DOWN, source=source)
    refresh(page)
    expect(page.locator("#pulse")).to_have_text("bluesky: down, x: down")


def test_a_starting_monitor_shows_its_progress_and_that_alerts_are_not_armed(db, serve, visit):
    beat(db, State.CONNECTING)
    beat(db, State.NOT_FOLLOWED, keyword="zeta", source="bluesky", age=timedelta(days=1))
    page = visit(serve().base_url)
    expect(page.locator("#welcome-cause")).to_have_text(re.compile(r"about acme on x \(\w+\)\.$"))
    expect(page.locator("#welcome-steps")).to_be_hidden()
    feed(db, [post(1, created_at=datetime.now(UTC))])
    beat(db, State.CATCHING_UP, "reading history: 42%")
    refresh(page)
    expect(page.locator("#pulse")).to_have_text("x: reading history: 42%")
    expect(page.locator("#sources")).to_contain_text(re.compile("Not followed.*Followed zeta"))
    expect(page.locator("#arming")).to_contain_text(re.compile("acme: not armed before.*hours"))


def test_a_stalled_request_is_shown_and_asked_again(db, serve, visit):
    old_archive(db)
    beat(db)
    page = visit(serve().base_url)
    expect(page.locator("#pulse")).to_have_text("Live")
    expect(page.locator(".keyword")).to_have_count(2)
    page.route("**/api/totals*", lambda _route: None)
    with page.expect_request("**/api/totals*"):
        page.locator(".keyword").first.click()
    page.clock.fast_forward(60_000)
    expect(page.locator("#pulse")).to_have_text("Not updating")
    expect(page.locator("#trouble")).to_contain_text("slow to answer")
    page.unroute("**/api/totals*")
    page.clock.fast_forward(120_000)
    expect(page.locator("#pulse")).to_have_text("Live")

    page.route("**/plot.js", lambda route: route.abort())
    page.reload()
    expect(page.get_by_text("scripts have not loaded")).to_be_visible()


def test_a_new_search_stops_the_last(db, serve, visit, monkeypatch):
    begun, stopped = Event(), Event()

    def read_slowly(database, wanted, *page):
        try:
            while wanted.search == "slow" and not stopped.wait(0.05):
                begun.set()
                read_last_id(database)
            return read_posts(database, wanted, *page)
        finally:
            if wanted.search == "slow":
                stopped.set()

    monkeypatch.setattr("monitor.web.api.read_posts", read_slowly)
    old_archive(db)
    page = visit(serve().base_url)
    page.get_by_label("Search posts").fill("slow")
    assert begun.wait(30) and not stopped.is_set()
    page.get_by_label("Search posts").fill("refund")
    expect(page.locator("#posts-count")).to_contain_text("60 stored posts")
    assert stopped.wait(30)


def test_links_work_with_the_token_in_the_address(db, serve, visit, monkeypatch):
    old_archive(db)
    monkeypatch.setenv("MONITOR_WEB_TOKEN", "secret")
    page = visit(serve().base_url.copy_with(username="me", password="secret"))
    page.locator("#feed").get_by_role("link", name="Negative").click()
    expect(page.locator(TEXTS).first).to_have_text("acme is bad: refund")


def test_many_keywords_on_a_phone(db, serve, visit):
    names = [f"brand{letter}" for letter in "abcdefghi"]
    feed(db, [post(n, f"{names[n % 9]} is good", created_at=at(n)) for n in range(90)], names)
    home = f"{serve().base_url}?since=2019-12-31T23:59&until=2020-01-02T14:00"
    page = visit(home, viewport={"width": 320, "height": 700})
    expect(page.locator("#legend")).to_contain_text("4 of 9 keywords")
    page.locator("#chart").click(position={"x": 150, "y": 99})
    plot, tip = (page.locator(name).bounding_box() for name in ("#plot", "#tip"))
    assert tip["y"] > plot["y"] + plot["height"]
    page.get_by_role("link", name="See posts").press("Enter")
    expect(page.locator("#feed")).to_be_focused()
    page.locator("#dates-label").click()
    assert not scrolls_sideways(page)

    page.goto(home + "".join(f"&keyword={name}" for name in names))
    expect(page.locator("#legend")).to_contain_text("8 of 9 keywords")
    colours = "dots => dots.map(dot => getComputedStyle(dot).backgroundColor)"
    assert len(set(page.locator("#legend .dot").evaluate_all(colours))) == 8


def test_exported_periods_are_the_charts(db, serve, visit):
    old_archive(db)
    week = [post(3000 + n, "zeta", created_at=at(1440 * n)) for n in range(7)]
    feed(db, week, ["zeta"])
    others = ["b", "c", "d"]  # which push zeta off the chart
    feed(db, [post(4000 + n, "b c d", created_at=at(n)) for n in range(99)], others)
    client = serve()
    page = visit(client.base_url)
    expect(page.locator("#every")).to_contain_text("Automatic (15 minutes)")
    digest = client.get(page.get_by_text("Digest").get_attribute("href"))
    assert "acme" in digest.text and "attachment" in digest.headers["content-disposition"]
    rows = client.get(page.get_by_text("Periods as CSV").get_attribute("href")).text.splitlines()
    assert rows[1].startswith("2020-01-02T12:00:00+00:00,2020-01-02T12:15:00+00:00,")


def test_a_theme_lists_exactly_its_posts_and_reach_says_who_is_heard(db, visit):
    texts = ["acme is bad: cc me", "acme is bad, my account", "acme and zeta are good: CC"]
    posts = [post(n, texts[n % 3], created_at=at(n)) for n in range(90)]
    posts += [
        post(90, "acme is loud", created_at=at(0), likes=40, reposts=2, author="star"),
        post(91, "acme is echoed", created_at=at(99), repost=True),
    ]
    feed(db, posts, ["acme", "zeta"])
    own = [ThemeSettings("copies", ("cc",))]
    with dashboard("monitor.db", load_settings(web__port=0).web, own) as url:
        page = visit(url)
        theme = page.locator(".theme", has_text="copies")
        expect(theme).to_contain_text("60 posts")
        expect(theme).not_to_contain_text("pts")  # nothing came before
        theme.get_by_role("button").click()
        expect(theme.locator("blockquote").first).to_contain_text(re.compile("cc", re.I))
        theme.get_by_role("link").press("Enter")
        expect(page.locator("#feed")).to_be_focused()
        expect(page.locator("#posts-count")).to_contain_text("60 stored posts")
        expect(page.locator("#posts")).not_to_contain_text("account")

        page.get_by_role("link", name="Clear copies").click()
        expect(page.locator(TEXTS).first).to_have_text("acme is echoed")
        page.get_by_label("Reposts").uncheck()
        expect(page.locator(TEXTS).first).to_have_text(texts[2])
        page.get_by_label("Order of the posts").select_option("Most reach")
        expect(page.locator("#posts > li").first).to_contain_text(re.compile("loud.*40 likes"))
        expect(page.locator("#authors > li").first).to_contain_text(re.compile("star.*reach 42"))
