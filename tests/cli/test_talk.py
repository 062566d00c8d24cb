"""`themes`, `authors` and `digest`, and what `query` shows of them."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

import monitor
from monitor.cli import app
from monitor.config import Watch
from monitor.errors import UsageError
from monitor.store.database import open_database
from tests.app.digesting import two_days
from tests.support import feed


@pytest.fixture(autouse=True)
def db():
    with open_database("monitor.db", write=True) as database:
        two_days(database)
        yield database


def run(line):
    return CliRunner().invoke(app, line, catch_exceptions=False)


def rows(line):
    return list(map(json.loads, run(f"{line} --format jsonl").stdout.splitlines()))


def test_each_theme_has_as_many_posts_as_a_query_for_it():
    Path("own.toml").write_text('[[theme]]\nname = "Comfort"\nphrases = ["seat*"]')
    found = rows("themes --config own.toml")
    assert found == monitor.themes(config="own.toml")
    assert {r["theme"]: r["posts"] for r in found} == {
        "Comfort": 100,
        "baggage": 100,
        "refunds": 100,
    }
    for row in found:
        assert len(rows(f"query --theme {row['theme'].upper()} --config own.toml")) == row["posts"]
    shown = run("themes --sentiment negative")
    assert '"acme bad refund"' in shown.stdout and "cover 100%" in shown.stderr
    with pytest.raises(UsageError, match=r"no theme 'wifi'.*baggage"):
        monitor.query(theme="wifi")


def test_tables_show_handles_and_reach():
    assert [row["likes"] for row in rows("query --sort reach --limit 3")] == [999, 900, None]
    assert rows("authors --limit 2") == monitor.authors(limit=2)
    for line in ("query --sort reach --limit 2", "authors --limit 2"):
        last = run(line).stdout.splitlines()[-1]
        assert "loud.example" in last and "900" in last and "did:plc" not in last


def test_a_query_shows_corrections_and_leaves_out_what_a_watch_excludes(db):
    Path("labels.csv").write_text("keyword,source,post_id,label\nacme,x,399,negative\n")
    monitor.label("labels.csv")
    assert "negative (model: neutral)" in run("query --limit 1").stdout
    feed(db, [], [Watch("acme", none=("refund",))])
    assert len(rows("query -k acme")) == 300


def test_the_digest_goes_to_a_file_or_a_pipe():
    assert run("digest").stdout.lstrip().startswith("<!doctype html>")
    assert run("digest -k zeta -o zeta.html").stderr == "Wrote zeta.html.\n"
    assert "<h1>zeta</h1>" in Path("zeta.html").read_text("utf-8")
