"""Promises 6 and 7, and the failures of a database."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Event

import pytest

from monitor.errors import MonitorError, UsageError
from monitor.records import Deletion, Outcome
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, find_results
from monitor.store.schema import about, migrations
from tests.support import dump, feed, post


def refused(location, why, error=MonitorError, **options):
    with pytest.raises(error, match=why) as caught, open_database(str(location), **options):
        pass
    return str(caught.value)


def test_reading_never_creates_a_database():
    refused("missing.db", "there is no database at missing.db")
    assert list(Path().iterdir()) == []


def test_any_file_name_will_do():
    name = "what? 100% #1 é.db"
    with open_database(name, write=True) as db:
        feed(db, [post(1)])
    assert [path.name for path in Path().iterdir()] == [name]


@pytest.mark.parametrize("write", [False, True])
def test_another_programs_file_is_refused_untouched(write):
    with closing(sqlite3.connect("other.db")) as other:
        other.execute("create table results (anything)")
    Path("notes.txt").write_text("not a database at all " * 100)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refused("other.db", "another program's database", write=write)
    refused("notes.txt", "not a database: pass another path", write=write)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_newer_database_is_refused(db, location):
    with db.writing() as connection:
        connection.execute(about.update().values(schema_version=99))
    before = dump(db, about.name)
    refused(location, "newer release", write=True)
    assert dump(db, about.name) == before


def test_a_migration_keeps_the_rows_and_a_failed_one_changes_nothing(db, location, monkeypatch):
    feed(db, [post(1), post(2, "acme maybe")])
    before = dump(db)

    def add_column(connection):
        connection.exec_driver_sql("alter table results add column extra integer default 7")

    def broken(connection):
        connection.exec_driver_sql("select * from no_such_table")

    db.close()  # or it would count as an older monitor
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, add_column, broken])
    refused(location, "no_such_table")
    migrations.STEPS.pop()
    for _ in range(2):  # adding the column twice would fail
        assert dump(location) == before
    with db.reading() as connection:
        assert connection.exec_driver_sql("select extra from results").scalar() == 7


def test_a_reader_keeps_its_snapshot_and_does_not_block_the_writer(db, location):
    feed(db, [post(number) for number in range(1000)])
    with open_database(location) as reader:
        rows = find_results(reader, Filter())
        next(rows)
        feed(db, [post(-1)])
        assert len(list(rows)) == 999


def test_writers_share_a_new_database_while_readers_read(location):
    events = [post(number) for number in range(300)]

    def work(_):
        with open_database(location, write=True) as db:
            stored = 0
            for start in range(0, 300, 20):
                stored += feed(db, events[start : start + 20])[Outcome.STORED]
                assert len(list(find_results(db, Filter()))) >= start + 20
            return stored

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(work, range(4))) == 300
    assert sorted(row[0] for row in dump(location)["results"]) == list(range(1, 301))


@pytest.mark.parametrize("stopping", [False, True])
def test_a_lock_that_outlasts_patience_or_a_stop_is_a_clear_error(db, location, stopping):
    stop = Event()
    if stopping:
        stop.set()
    with open_database(location, True, 1e9 if stopping else 0.1, stop) as waiting:
        with db.writing(), pytest.raises(MonitorError, match="is locked: close the program"):
            feed(waiting, [post(1)])
        assert feed(waiting, [post(1)]) == {Outcome.STORED: 1}


def test_a_full_disk_is_a_clear_error_and_keeps_what_was_committed():
    with open_database("monitor.db", write=True) as db:
        feed(db, [post(0)])
        before = dump(db)
        with db.writing() as connection:
            connection.exec_driver_sql("pragma max_page_count = 40")
        with pytest.raises(MonitorError, match="disk is full: free some space"):
            feed(db, [post(number) for number in range(5000)])
        assert dump(db) == before


def test_a_commit_on_postgresql_scans_no_table_and_leaves_no_scratch_rows(postgresql):
    with open_database(postgresql, write=True) as db:
        feed(db, map(post, range(3000)))
        scans = "select seq_tup_read from pg_stat_user_tables where relname = 'results'"
        feed(db, [*map(post, range(2900, 3100)), Deletion("x", "5")], size=50)
        with db.writing() as connection:
            connection.exec_driver_sql("select pg_stat_force_next_flush()")
        with db.writing() as connection:
            assert connection.exec_driver_sql("select pg_relation_size('wanted')").scalar() == 0
            assert connection.exec_driver_sql(scans).scalar() == 0


def test_a_bad_location_is_named_without_its_password():
    refused("mysql://host/name", "cannot use a mysql://", UsageError)
    refused("no/such/folder.db", "there is no folder", write=True)
    message = refused("postgresql://me:hunter2@127.0.0.1:1/name?password=hunter2", "127.0.0.1:1")
    assert "hunter2" not in message
