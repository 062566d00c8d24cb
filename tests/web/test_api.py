import csv
import io
import json
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import load_workbook

from monitor.conditions import State
from monitor.escaping import unguard_cell
from monitor.store.database import open_database
from monitor.store.read.queries import COLUMNS
from tests.support import feed, post
from tests.web.scenes import beat, old_archive


def rows_of(response):
    return list(csv.DictReader(io.StringIO(response.content.decode("utf-8-sig"), newline="")))


def test_each_resource_on_each_engine(location, serve):
    with open_database(location, write=True) as database:
        old_archive(database)
    client = serve(location)

    def get(path, **params):
        return client.get(f"/api/{path}", params=params).raise_for_status().json()

    status = get("status")
    assert (status["keywords"], status["sources"]) == (["acme", "zeta"], ["bluesky", "x"])
    assert (status["start"], status["running"]) == ("2020-01-02T12:00:00Z", False)
    totals = [(row["keyword"], row["posts"], row["unsure"]) for row in get("totals")]
    assert totals == [("acme", 240, 0), ("zeta", 11, 10)]
    assert [row["posts"] for row in get("totals", source="BlueSky")] == [1]

    timeline = get("timeline", keyword="ACME", every="1h", tz="Europe/Paris")
    periods = timeline["periods"]
    assert periods[0]["start"] == "2020-01-02T13:00:00+01:00"
    assert [period["posts"] for period in periods] == [60, 60, 0, 60, 60]
    assert [period["gap"] for period in periods] == [False, False, True, False, False]
    assert periods[2]["net"] is None and periods[3]["net"] < 0 < periods[4]["net"]
    assert [gap["cause"] for gap in timeline["gaps"]] == ["cable cut"]
    assert get("timeline")["every"] == 900
    assert [alert["kind"] for alert in timeline["alerts"]] == ["swing"]
    assert get("alerts") == timeline["alerts"] and get("alerts", keyword="zeta") == []

    bad_hour = {"since": "2020-01-02T15:00", "until": "2020-01-02T16:00"}
    [refunds] = [t for t in get("themes", **bad_hour)["themes"] if "refund" in t["theme"]]
    assert refunds["posts"] == get("posts", phrase=refunds["phrases"])["count"] == 60
    assert [cause["theme"]["theme"] for cause in get("causes")] == [refunds["theme"]]
    assert {author["net"] for author in get("authors", **bad_hour)} == {-1}

    page = get("posts", search="REFUND", sentiment="Negative", limit=2, offset=1)
    assert ([row["post_id"] for row in page["posts"]], page["more"]) == (["238", "237"], True)
    assert get("posts", limit=60, **bad_hour)["more"] is False
    assert len(rows_of(client.get("/api/posts.csv", params=bad_hour))) == 60
    assert client.get("/healthz").status_code == 200
    assert 'monitor_posts{keyword="zeta"} 11.0' in client.get("/metrics").text


def test_it_agrees_with_the_commands(db, serve, monitor):
    old_archive(db)
    client = serve()
    report = monitor("report", "--format", "jsonl").stdout.splitlines()
    assert client.get("/api/totals").json() == list(map(json.loads, report))
    query = monitor("query", "--format", "jsonl", "--limit", 50).stdout.splitlines()
    assert client.get("/api/posts").json()["posts"] == list(map(json.loads, query))


def test_the_timeline_of_a_running_monitor_reaches_the_present(db, serve):
    now = datetime.now(UTC)
    feed(db, [post(1, created_at=now - timedelta(hours=3))])
    client = serve()
    assert datetime.fromisoformat(client.get("/api/timeline").json()["end"]) < now
    beat(db)
    assert datetime.fromisoformat(client.get("/api/timeline").json()["end"]) > now


def test_the_time_since_a_monitor_died_is_a_gap(db, serve):
    feed(db, [post(1, created_at=datetime.now(UTC) - timedelta(hours=3))])
    beat(db, State.LIVE, age=timedelta(hours=2))
    timeline = serve().get("/api/timeline?since=24h&until=now").json()
    assert timeline["periods"][-1]["gap"] and not timeline["periods"][0]["gap"]


def test_exports_hold_every_row_and_no_formula(db, serve):
    texts = ['=HYPERLINK("x") acme', "@acme, \x1b[2J\r\nnext 😍", *["acme"] * 2500]
    feed(db, [post(n, text, author=f"-1+{n}") for n, text in enumerate(texts)], ["acme", "=acme"])
    client = serve()
    response = client.get("/api/posts.csv?keyword=acme")
    assert response.headers["content-disposition"] == 'attachment; filename="posts.csv"'
    assert response.headers["transfer-encoding"] == "chunked"
    rows = rows_of(response)
    assert [unguard_cell(row["text"]) for row in reversed(rows)] == texts
    assert not [cell for row in rows for cell in row.values() if re.search("^[-=+@]|\x1b", cell)]
    book = load_workbook(io.BytesIO(client.get("/api/posts.xlsx?keyword=acme").content))
    header, *cells = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert (len(cells), cells[-1][header.index("text")]) == (len(texts), texts[0])
    periods = rows_of(client.get("/api/timeline.csv?every=1h&keyword=acme"))
    assert [(p["start"], p["posts"]) for p in periods] == [("2027-01-02T12:00:00+00:00", "2502")]
    assert client.get("/api/posts.csv?search=absent").text.strip("\ufeff\r\n") == ",".join(COLUMNS)


def test_a_bad_parameter_is_named(db, serve):
    old_archive(db)
    client = serve()
    for request, cause in {
        "totals?since=yesterday": "since: 'yesterday' is not a time",
        "totals?keywrd=acme": "unknown parameter 'keywrd'",
        "totals?since=2021-01-01&until=2020-01-01": "must come before",
        "timeline?every=soon": "not a duration",
        "timeline?every=90s": "whole number of minutes",
        "timeline?tz=Mars/Olympus": "not a time zone",
        "timeline.csv?every=1m&since=1900-01-01": "limit",
        "posts?limit=1001": "limit: input should be less than or equal to 1000",
        "posts?sentiment=angry": "sentiment: ",
        "posts?min_confidence=nan": "min_confidence: ",
        "posts.csv?search=%00": "not text",
        "posts?sort=loudest": "sort: ",
        "themes?lang=not-one!": "lang",
    }.items():
        response = client.get(f"/api/{request}")
        assert (response.status_code, cause in response.json()["detail"]) == (400, True), request
    assert client.post("/api/posts").status_code == 405


MOMENTS = st.sampled_from(
    [
        *("", "now", "1s", "36500d", "2020-01-02T15:00:00.0005", "2020-01-02T15:00:00.0007"),
        *("0001-01-01", "0001-01-01T00:00+05:00", "0001-01-02", "1969-12-31", "2020-01-02"),
        *("9999-12-31T23:59:59.999999", "9999-12-30"),
    ]
)
WORDS = st.text(max_size=5) | st.sampled_from(["acme", "x", "%", "\\", "\0", "'"])
ZONES = WORDS | st.sampled_from(["Pacific/Kiritimati", "America", "-12:00", "+00:00:01", "a" * 300])
EXTRAS = {
    "timeline": {"every": st.sampled_from(["", "1w", "36500d", "0m", "0.001s"])},
    "posts": {"search": WORDS, "offset": st.integers(), "min_confidence": st.floats()},
    "posts.csv": {"search": WORDS, "sentiment": WORDS},
    "themes": {"search": WORDS, "phrase": WORDS},
    "authors": {"phrase": WORDS, "reposts": st.booleans()},
    **{path: {} for path in ("totals", "alerts", "causes", "timeline.csv")},
}


def test_no_parameter_gives_a_server_error(location, serve):
    with open_database(location, write=True) as database:
        old_archive(database)
    client = serve(location)
    common = {"since": MOMENTS, "until": MOMENTS, "keyword": WORDS, "tz": ZONES, "lang": WORDS}

    @settings(max_examples=50)
    @given(st.sampled_from(list(EXTRAS)), st.data())
    def check(path, data):
        params = data.draw(st.fixed_dictionaries({}, optional=common | EXTRAS[path]))
        assert client.get(f"/api/{path}", params=params).status_code in (200, 400)

    check()


def test_a_database_is_awaited_and_never_created(serve):
    client = serve()
    for path in ("status", "totals", "posts.csv"):
        response = client.get(f"/api/{path}")
        assert response.status_code == 404 and "no database" in response.json()["detail"]
    assert not list(Path().iterdir())
    with open_database("monitor.db", write=True) as database:
        assert client.get("/api/timeline").json()["periods"] == []
        feed(database, [post(1)])
    assert client.get("/api/status").json()["keywords"] == ["acme"]


def test_a_broken_database_gives_its_cause(serve):
    Path("monitor.db").write_text("some other file, long enough to have a header" * 9)
    response = serve().get("/api/totals")
    assert response.status_code == 503 and "not a database" in response.json()["detail"]


@pytest.mark.parametrize("path", ["/docs", "/redoc"])
def test_no_page_needs_a_cdn(serve, path):
    assert serve().get(path).status_code == 404


def test_the_schema_and_the_manual_describe_every_route(db, serve):
    old_archive(db)
    client = serve()
    response = client.get("/openapi.json")
    schema = response.json()
    named = set(re.findall(r'#/components/schemas/(\w+)"', response.text))
    assert {"Timeline", "Problem"} <= named <= set(schema["components"]["schemas"])
    manual = (Path(__file__).parents[2] / "docs/dashboard.md").read_text("utf-8")
    for path, methods in schema["paths"].items():
        [(method, route)] = methods.items()
        assert f"`{path}`" in manual and (method == "post") == path.startswith("/api/labels/")
        assert all(f"`{p['name']}`" in manual for p in route.get("parameters", ()))
        if method == "get":
            [kind] = route["responses"]["200"]["content"]
            found = client.get(path + "?keyword=acme&keyword=zeta" * (path == "/api/compare"))
            assert found.raise_for_status().headers["content-type"].startswith(kind)
