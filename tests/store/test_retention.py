"""What is erased leaves the disk, and the disk levels off."""

import random
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from monitor.errors import MonitorError
from monitor.records import Deletion
from monitor.store import database
from monitor.store.database import open_database
from monitor.store.schema import about, results, sample
from monitor.store.write.retention import prune, tidy
from tests.servers.harness import until
from tests.store.helping import column, replay, summed
from tests.support import dump, post

NOW = datetime.now(UTC)
DAY = timedelta(days=1)


def aged(number, days, text="acme is good", **fields):
    return post(number, text, created_at=NOW - days * DAY, **fields)


def on_disk():
    held = b"".join(path.read_bytes() for path in Path().glob("monitor.db*"))
    return set(map(int, re.findall(rb"secret(\d+)!", held)))


def test_erased_text_soon_leaves_the_file_and_its_log_while_a_writer_stays(monkeypatch):
    monkeypatch.setattr(database, "SCRUB_EVERY", 0.05)
    chosen = random.Random(1)
    posts = [
        aged(
            n,
            chosen.uniform(0, 20),
            f"acme {'maybe ' * (n % 2)}secret{n}! {'x' * chosen.randrange(200)}",
        )
        for n in range(5000)
    ]
    with open_database("monitor.db", write=True) as db:

        def held():
            texts = column(db, results.c.text) + column(db, sample.c.text)
            return set(map(int, re.findall(r"secret(\d+)!", repr(texts))))

        replay(db, posts, size=250)
        replay(db, [Deletion("x", str(n)) for n in chosen.sample(range(5000), 2500)], size=100)
        prune(db, NOW - 19 * DAY)
        assert 1000 < len(held()) < 2500
        until(lambda: on_disk() == held())


def test_a_deletion_alone_wipes_the_copies_that_moving_its_row_left():
    chosen = random.Random(1)
    posts = [aged(n, 1, f"acme secret{n}! {'x' * chosen.randrange(400)}") for n in range(6000)]
    with open_database("monitor.db", write=True) as db:
        replay(db, posts)
        with db.writing() as connection:  # rows that grow are moved
            connection.execute(results.update().values(handle="someone.bsky.social"))
        gone = set(chosen.sample(range(6000), 2000))
        replay(db, [Deletion("x", str(n)) for n in gone])
        db.scrub()
        assert on_disk() == set(range(6000)) - gone


def test_prune_reaches_text_with_a_stray_date(db):
    times = [
        datetime(2099, 1, 1, tzinfo=UTC),
        datetime(1970, 1, 1, tzinfo=UTC),
        NOW + DAY / 2,
        None,
    ]
    for first, text in ((0, "acme"), (4, "acme maybe")):
        replay(db, [post(n, text, created_at=time) for n, time in enumerate(times, first)])
    assert prune(db, NOW - DAY) == 2
    assert column(db, results.c.post_id, results.c.text)[:3] == [
        ("0", None),
        ("1", None),
        ("2", "acme"),
    ]
    assert column(db, sample.c.post_id) == ["6", "7"]


def test_past_the_second_horizon_rows_go_totals_stay_and_no_copy_counts_again(db):
    old = [aged(1, 40, alias="one"), aged(2, 41, "acme maybe"), aged(3, 42, lang="de")]
    replay(db, [*old, aged(4, 20), aged(5, 1)])
    totals = dump(db, "totals")
    assert tidy(db, 10 * DAY, 30 * DAY) == (1, 3)
    assert not any(dump(db, "unsure", "skipped", "sample", "aliases").values())
    replay(db, old)
    assert tidy(db, 10 * DAY, 60 * DAY) == (0, 0)
    replay(db, old, lang="any", threshold=0)
    assert dump(db, "totals") == totals
    assert column(db, results.c.post_id, results.c.text) == [("4", None), ("5", "acme is good")]
    replay(db, [aged(6, 50)])  # from before all that was held, so it is no copy
    assert summed(db)["stored"] == 4


@pytest.mark.parametrize("horizons", [(DAY, None), (None, DAY)], ids=["prune", "forget"])
def test_freed_space_is_given_back(horizons):
    with open_database("monitor.db", write=True) as db:
        replay(db, [aged(n, n % 10, f"acme {'word ' * 150}") for n in range(2000)])
    before = Path("monitor.db").stat().st_size
    with open_database("monitor.db", write=True) as db, open_database("monitor.db") as dashboard:
        tidy(db, *horizons)
        assert summed(dashboard)["stored"] == 2000
    assert sum(path.stat().st_size for path in Path().glob("monitor.db*")) < before / 2


def test_a_large_file_is_rewritten_only_when_it_is_worth_it_or_asked_for(monkeypatch):
    monkeypatch.setattr(database, "SMALL", 0)
    with open_database("monitor.db", write=True) as db:
        replay(db, [aged(1, 2)])
        tidy(db, DAY, None)
        db.scrub()
        assert column(db, about.c.slack) != [0]
        tidy(db, DAY, None, compact=True)
        assert column(db, about.c.slack) == [0]


def test_postgresql_is_vacuumed_and_written_to_afterwards(postgresql):
    with open_database(postgresql, write=True) as db:
        assert db.compact()
        with pytest.raises(ZeroDivisionError), db.writing() as connection:
            connection.exec_driver_sql("update sentiment_monitor set slack = 1")
            raise ZeroDivisionError
        assert column(db, about.c.slack) == [0]


@pytest.mark.parametrize("replaced", [False, True])
def test_a_writer_fails_once_its_file_is_deleted(replaced):
    with open_database("monitor.db", write=True) as db:
        replay(db, [post(1)])
        Path("monitor.db").unlink()
        if replaced:
            Path("monitor.db").touch()
        with pytest.raises(MonitorError, match=r"monitor\.db was deleted"):
            replay(db, [post(2)])
    assert Path("monitor.db").exists() == replaced
