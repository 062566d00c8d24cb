"""Databases that 0.1.0 wrote: they open whole, migrate safely, and can be read where read-only."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import uuid
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import MetaData, create_engine, make_url, select

from monitor.records import Deletion, Outcome
from monitor.store.database import open_database
from monitor.store.schema import metadata, migrations
from tests.conftest import MONITOR
from tests.released import next_release
from tests.servers.harness import until
from tests.store.recounting import recount
from tests.support import dump, feed, post

RELEASE = Path(__file__).with_name("0.1.0")
NEXT = [sys.executable, next_release.__file__]
# Permissions do not bind root until it gives up overriding them.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def is_sqlite(location):
    return "://" not in location


@pytest.fixture
def released(location):
    if is_sqlite(location):
        shutil.copyfile(RELEASE / "database.sqlite", location)
    else:
        with psycopg.connect(location) as connection:
            connection.execute((RELEASE / "database.sql").read_text("utf-8"))
    return location


def answers(location):
    name = f"answers.{'sqlite' if is_sqlite(location) else 'postgresql'}.json"
    given = json.loads((RELEASE / name).read_text("utf-8"))
    return {ask: [as_released(json.loads(line)) for line in lines] for ask, lines in given.items()}


def migrated(rows):
    return [row | {"model": next_release.MARK + row["model"]} for row in rows]


def start(program, question, location, **options):
    command = [*program, *question.split(), "--db", location]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes | options)


def rows_of(process):
    output, said = process.communicate()
    assert process.returncode == 0, said
    rows = list(map(json.loads, output.splitlines()))
    return list(map(as_released, rows))


def as_released(row):
    """Newer columns follow the old. A report has themes for terms, and another `margin`."""
    names = [name for name in row if not name.endswith(("_terms", "tive_posts", "named"))]
    if "sampling_margin" in row:
        row, names = row | {"margin": row["sampling_margin"]}, names[: names.index("audited")]
    return {name: row[name] for name in (names[:13] if "post_id" in row else names)}


def ask(program, question, location):
    return rows_of(start(program, f"{question} --format=jsonl", location))


def everything(location):
    """Every table as it lies there, whatever the schema."""
    url = f"sqlite:///{location}" if is_sqlite(location) else location
    engine, found = create_engine(url.replace("postgresql:", "postgresql+psycopg:")), MetaData()
    with engine.connect() as connection:
        found.reflect(connection)
        tables = {
            name: (table.c.keys(), sorted(map(tuple, connection.execute(table.select())), key=repr))
            for name, table in found.tables.items()
        }
    engine.dispose()
    return tables


def test_it_gives_the_answers_that_its_release_gave(released):
    for question, rows in answers(released).items():
        assert rows
        assert ask(MONITOR, question, released) == rows, question


def test_it_has_every_kind_of_row_and_keeps_them_all(released):
    before = everything(released)
    assert all(rows for _, rows in before.values())
    for table, column in [("results", "text"), ("results", "created_at"), ("unsure", "created_at")]:
        names, rows = before[table]
        assert {row[names.index(column)] is None for row in rows} == {True, False}
    with open_database(released) as db:
        assert dump(db, "totals")["totals"] == recount(db)
        for name in before.keys() - {"sentiment_monitor", "totals"}:
            columns, rows = before[name]
            kept = db.read(select(*metadata.tables[name].c[tuple(columns)]))
            assert sorted(map(tuple, kept), key=repr) == rows


def test_what_was_deleted_stays_away_and_what_is_held_can_be_deleted(released):
    rows = answers(released)["query"]
    held = next(row for row in rows if row["source"] == "x")
    with open_database(released, write=True) as db:
        erased = [post(0, source=s, post_id=i) for i, s, _ in dump(db)["erased"]]
        outcomes = feed(db, [*erased, Deletion("x", held["post_id"]), post(1)])
    assert outcomes == {Outcome.DUPLICATE: 2, Outcome.DELETION: 1, Outcome.STORED: 1}
    now = {row["id"]: row for row in ask(MONITOR, "query", released)}
    assert now.pop(max(now))["post_id"] == "1"
    assert list(now.values()) == [row for row in rows if row is not held]


def test_a_mastodon_password_leaves_it_and_positions_and_aliases_go_on(released):
    server, times = "ann:s3c ret@x@m.example:8443", "'2026-01-01T00:00:00.000Z'"
    statements = f"""
        insert into positions values ('live', 'mastodon[{server}/#acme] @acme', '7'),
            ('live', 'mastodon[{server}/public] b', '8'), ('live', 'mastodon @acme', 'now'),
            ('live', 'mastodon[m.example:8443/public] b', '9');
        insert into aliases values ('{server} 1', 'mastodon', 'one'),
            ('{server} 2', 'mastodon', 'two'), ('m.example:8443 2', 'mastodon', 'two');
        insert into gaps values ('@acme', 'mastodon', {times}, {times},
                '{server} hides its timeline'),
            ('b', 'mastodon', {times}, {times}, 'no earlier position on {server}');
        update heartbeats set source = 'mastodon', run = run || source,
            detail = '{server} refused the token, HTTP 401';
    """
    with closing((sqlite3 if is_sqlite(released) else psycopg).connect(released)) as connection:
        for statement in statements.split(";")[:-1]:
            connection.execute(statement)
        connection.commit()
    with open_database(released) as db:
        found = dump(db, "positions", "aliases", "gaps", "heartbeats")
    assert "ann:" not in repr(found)
    assert {
        ("live", "mastodon[m.example:8443/#acme] @acme", "7"),
        ("live", "mastodon[m.example:8443/public] b", "9"),
        ("live", "mastodon @acme", "now"),
    } <= set(found["positions"])
    assert ("m.example:8443 1", "mastodon", "one") in found["aliases"]
    assert "no earlier position on m.example:8443" in repr(found["gaps"])
    assert not any(b"s3c ret" in path.read_bytes() for path in Path().glob("*.db*"))


def test_commands_that_start_together_migrate_it_once(released):
    commands = [start(NEXT, "query --format=jsonl", released) for _ in range(3)]
    assert list(map(rows_of, commands)) == [migrated(answers(released)["query"])] * 3
    assert "newer release" in start(MONITOR, "query", released).communicate()[1]


@contextmanager
def paused_migration(location):
    paused = os.environ | {"PAUSE_IN_STEP": "paused"}
    with start(NEXT, "query --format=jsonl", location, env=paused) as process:
        try:
            until(Path("paused").exists)
            yield process
        finally:
            process.kill()


def test_a_killed_migration_changes_nothing_and_the_next_command_does_it(released):
    before = everything(released)
    with paused_migration(released):
        assert not is_sqlite(released) or Path(f"{released}-wal").stat().st_size > 1_000_000
    assert everything(released) == before
    assert ask(NEXT, "query", released) == migrated(answers(released)["query"])


def test_nothing_is_migrated_under_an_older_monitor(released):
    # A followed file has no heartbeat, and may bring a post at any moment.
    Path("quiet.jsonl").touch()
    with start(MONITOR, "replay quiet.jsonl --follow -k acme", released) as older:
        try:
            next(line for line in older.stderr if "threshold" in line)
            until(lambda: everything(released)["watches"][1])  # the last that it writes
            before = everything(released)
            refused = start(NEXT, "report", released)
            assert "an older monitor is still writing" in refused.communicate()[1]
            assert refused.returncode == 1
            assert everything(released) == before
        finally:
            older.kill()
    assert ask(NEXT, "query", released) == migrated(answers(released)["query"])


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_migration_gives_way_to_an_older_monitor_that_starts_meanwhile(released):
    before = everything(released)
    with paused_migration(released) as process, psycopg.connect(released):  # unnamed, as 0.1.0's
        Path("paused").unlink()
        assert "an older monitor is still writing" in process.communicate()[1]
    assert everything(released) == before


@pytest.mark.parametrize("program", [MONITOR, NEXT], ids=["current", "old"])
@pytest.mark.parametrize("beside", [[], ["-wal"], ["-wal", "-shm"]], ids="".join)
@pytest.mark.parametrize("location", ["sqlite"], indirect=True)
def test_a_read_only_copy_is_read_whole_and_left_alone(released, program, beside, monkeypatch):
    folder, scratch, rows = Path("copy"), Path("scratch"), answers(released)["query"]
    folder.mkdir()
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch.resolve()))
    with closing(sqlite3.connect(released, isolation_level=None)) as writer:
        if beside:  # a change that only the log holds
            writer.execute("update results set lang = 'la'")
            rows = [row | {"lang": "la"} for row in rows]
        for ending in ["", *beside]:
            Path(shutil.copy(released + ending, folder)).chmod(0o444)
    folder.chmod(0o555)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    for path in ("copy/new", "copy/monitor.db"):
        assert subprocess.run([*UNPRIVILEGED, "tee", "-a", path], input=b"").returncode
    found = ask([*UNPRIVILEGED, *program], "query", "copy/monitor.db")
    assert found == (migrated(rows) if program is NEXT else rows)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    assert not list(scratch.iterdir())


@pytest.fixture
def reader(released):
    """The URL for a role that may only select."""
    role = f"reader_{uuid.uuid4().hex}"
    with psycopg.connect(released, autocommit=True, application_name="tests") as admin:
        admin.execute(f"create role {role} login password 'secret'")
        admin.execute(f"grant select on all tables in schema public to {role}")
        admin.execute(f"revoke temporary on database {admin.info.dbname} from public")
        yield make_url(released).set(username=role, password="secret").render_as_string(False)
        admin.execute(f"drop owned by {role}; drop role {role}")


@pytest.mark.parametrize("program", [MONITOR, NEXT], ids=["current", "old"])
@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_read_only_role_reads_it_whole(released, reader, program):
    before, given = everything(released), answers(released)
    for question in ("report --explain", "alerts"):
        assert ask(program, question, reader) == given[question]
    rows = given["query"]
    assert ask(program, "query", reader) == (migrated(rows) if program is NEXT else rows)
    assert start(program, "prune --older-than 1s", reader).wait() == 1
    assert everything(released) == before


@pytest.mark.parametrize("location", ["postgresql"], indirect=True)
def test_a_migrated_copy_follows_its_original(released, reader, monkeypatch):
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, next_release.step])
    before = everything(released)["results"][1]
    assert len(dump(reader)["results"]) == len(before)
    with psycopg.connect(released) as writer:
        writer.execute("delete from results where id = 1")
    assert len(dump(reader)["results"]) == len(before) - 1
