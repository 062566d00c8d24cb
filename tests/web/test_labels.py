"""Audits and corrections: who may write, and the page that does."""

import re
from pathlib import Path

from playwright.sync_api import expect

from monitor.store.database import open_database
from tests.support import WordJudge, feed, post
from tests.web.scenes import at, old_archive

DRAW, CORRECT = "/api/labels/draw", "/api/labels/correct"


def labels_in(client):
    posts = client.get("/api/posts?limit=1000").json()["posts"]
    return [row["user_label"] for row in posts if row["user_label"]]


def test_a_write_needs_the_token_and_the_pages_own_origin(db, serve, monkeypatch):
    feed(db, [post(1)])
    monkeypatch.setenv("MONITOR_WEB_TOKEN", "secret")
    client, change = serve(), {"id": 1, "label": "negative"}
    assert client.post(CORRECT, json=change).status_code == 401
    client.auth, home = ("", "secret"), str(client.base_url).rstrip("/")
    for headers in (
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},  # a form
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "document", "Origin": home},
    ):
        assert client.post(CORRECT, json=change, headers=headers).status_code == 403, headers
    assert not labels_in(client)
    behind_a_proxy = {"Sec-Fetch-Site": "same-origin", "Origin": "https://mood.example"}
    for headers in ({}, {"Origin": home}, behind_a_proxy):
        assert client.post(CORRECT, json=change, headers=headers).status_code == 204
    assert labels_in(client) == ["negative"]


def test_a_bad_write_is_named_and_creates_nothing(serve):
    client = serve()
    assert client.post(DRAW, json={"keyword": "acme"}).status_code == 404
    assert not list(Path().iterdir())
    with open_database("monitor.db", write=True) as db:
        feed(db, [post(1)])
    for path, body, cause in [
        (CORRECT, '{"id": 2, "label": "negative"}', "no result 2"),
        (CORRECT, '{"id": 1, "label": "angry"}', "label: "),
        (CORRECT, '{"id": 1e30, "label": null}', "id: "),
        (CORRECT, "{oops", "body: "),
        (CORRECT, "", "body: "),
        (DRAW, '{"keyword": "zeta"}', "zeta"),
        (DRAW, '{"keyword": "\\ud800"}', "keyword: "),
        (DRAW, '{"keyword": "acme", "since": "soon"}', "not a time"),
    ]:
        response = client.post(path, content=body, headers={"Content-Type": "application/json"})
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), body


def test_an_audit_and_a_comparison_on_each_engine(location, serve):
    with open_database(location, write=True) as database:
        old_archive(database)
    client = serve(location)
    drawn = client.post(DRAW, json={"keyword": "ZETA"}).json()["posts"]
    assert "zeta maybe good" in {question["text"] for question in drawn}  # a dropped one
    for question in drawn[:2]:
        client.post("/api/labels/answer", json=question | {"label": "neutral"}).raise_for_status()
    assert client.post("/api/labels/undo", json={"keyword": "zeta"}).json() == drawn[1]
    again = client.post(DRAW, json={"keyword": "zeta"}).json()
    assert (again["labelled"], again["posts"]) == (1, drawn[1:])

    split = {"keyword": "acme", "until": "2020-01-02T17:00", "split": "2020-01-02T16:00"}
    found = client.get("/api/compare", params=split | {"tz": "Europe/Paris"}).json()
    assert (found["difference"], found["real"]) == (-2, True)
    assert client.get("/api/compare?keyword=acme").status_code == 400


def test_a_read_only_dashboard_offers_and_takes_no_labels(db, serve, visit):
    feed(db, [post(1)])
    client = serve(web__read_only=True)
    refused = client.post(CORRECT, json={"id": 1, "label": "negative"})
    assert (refused.status_code, labels_in(client)) == (403, [])
    page = visit(client.base_url)
    expect(page.locator(".keyword")).to_contain_text("Not audited")
    expect(page.locator("#posts")).to_contain_text("Positive")
    expect(page.locator(".audit, #posts select")).to_have_count(0)


def test_twenty_keys_and_a_correction_change_the_card(db, serve, visit):
    markup = "<img src=/planted>"
    feed(db, [post(n, f"acme {n} is good {markup}", created_at=at(n)) for n in range(40)])
    client = serve()
    page = visit(client.base_url, viewport={"width": 360, "height": 640})
    card, standing = page.locator(".keyword"), page.locator("#standing")
    expect(card).to_contain_text(re.compile(r"\+1\.00.*Not audited · 40 labels would give"))
    page.get_by_role("link", name="Audit acme").press("Enter")

    def press(key, labelled):
        page.keyboard.press(key)
        expect(standing).to_have_text(re.compile(f"^{labelled} posts? labelled"))

    expect(page.locator("#post")).to_contain_text(markup)
    first = page.locator("#post").inner_text()
    press("4", 1)
    page.reload()
    expect(standing).to_contain_text("1 post")
    press("u", 0)
    expect(page.locator("#post")).to_have_text(first)
    for labelled in range(1, 21):
        press("1", labelled)
    expect(page.get_by_role("button", name="Undo")).to_be_in_viewport(ratio=1)
    assert labels_in(client) == ["negative"] * 20

    page.get_by_role("link", name="Back to the dashboard").press("Enter")
    expect(card).to_contain_text(re.compile(r"−[01]\.\d\d net.*Audited with 20 labels"))
    audited = card.inner_text()
    page.locator("#posts select[data-given='']").first.select_option("Irrelevant")
    expect(card).to_contain_text(re.compile("39 posts.*Audited with 20 labels"))
    expect(page.locator("#posts")).to_contain_text("the model said positive")
    page.get_by_role("button", name="Undo").click()
    expect(card).to_have_text(audited, use_inner_text=True)


def test_comparisons_languages_and_a_note_on_mixed_models(db, serve, visit):
    old_archive(db)
    spanish = [post(5000 + n, "zeta es bad", lang="es", created_at=at(n)) for n in range(5)]
    feed(db, spanish, ["zeta"], lang="any")
    feed(db, [post(6000, "zeta", created_at=at(0))], ["zeta"], judge=WordJudge("newer"))
    page = visit(serve().base_url)
    expect(page.locator("#caveats")).to_contain_text("mixes models")
    expect(page.locator("#comparison")).to_contain_text(re.compile("acme.*240 posts.*zeta.*17"))
    page.get_by_label("Compare with").select_option("Before and after")
    page.get_by_label("Where after starts").fill("2020-01-02T15:00")
    expect(page.locator("#comparison")).to_contain_text(re.compile("−1.00.*is real"))

    expect(page.locator("#languages")).to_contain_text(re.compile("Spanish.*−1.00.*5 posts"))
    page.get_by_label("Language", exact=True).select_option("Spanish")
    expect(page.locator("#posts .text")).to_have_text(["zeta es bad"] * 5)
    expect(page.locator(".keyword")).to_contain_text(["5 posts"])
    expect(page.locator("#comparison")).to_contain_text("Choose a time inside the range")
    expect(page.locator("#trouble")).to_be_hidden()
