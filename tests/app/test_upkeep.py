"""`rescore`, `backup` and `prune`."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from threading import Event

import pytest
from sqlalchemy import select

import monitor
from monitor.config import Watch
from monitor.store.database import open_database
from monitor.store.schema import metadata, results, unsure
from monitor.store.write import pages
from monitor.store.write.retention import prune
from tests.conftest import MONITOR
from tests.servers.harness import until
from tests.store.helping import checked, column, label, replay
from tests.support import NOON, dump, post

VERDICTS = tuple(results.c["post_id", "sentiment", "confidence", "score", "neutrality", "model"])
ANGRY = Watch("angry birds")


def test_rescoring_gives_a_fresh_replays_verdicts_and_resumes(location, monkeypatch):
    monkeypatch.setattr(pages, "IDS_PER_PAGE", 2)
    texts = ["I love Angry Birds", "Angry Birds is awful", "angry birds", "Angry Birds, good"]
    posts = [post(n, text, source="file") for n, text in enumerate(texts)]
    others = [
        post(-9, "angry birds"),
        post(8, "angry birds maybe"),
        post(9, "angry birds", lang="de"),
    ]
    records = [{"id": p.post_id, "text": p.text} for p in posts]
    monitor.replay(records, ANGRY.name, db="fresh.db", min_confidence=0)
    with open_database(location, write=True) as db, open_database("fresh.db") as fresh:
        replay(db, posts + others, ANGRY, lang="any")
        prune(db, NOON - timedelta(seconds=1))
        stop, shown = Event(), []
        stop.set()
        assert monitor.rescore(db=location, stop=stop)["rescored"] == 2
        done = monitor.rescore("Angry Birds", db=location, progress=lambda *now: shown.append(now))
        assert (done["rescored"], done["left"], done["other_language"]) == (2, 2, 1)
        assert shown == [(2, 4 / 6)]
        assert column(db, *VERDICTS)[1:5] == column(fresh, *VERDICTS)
        assert column(db, unsure.c.model) == ["words"]
        assert checked(db)["stored"] == 6
    with pytest.raises(monitor.MonitorError, match="no posts for the keyword 'acme'"):
        monitor.rescore("acme", db=location)


def test_a_killed_rescore_ends_as_an_unbroken_one(location):
    posts = [post(n, f"I {'love' if n % 3 else 'hate'} acme", author=None) for n in range(17_000)]
    with open_database(location, True) as db, open_database("unbroken.db", True) as unbroken:
        for each in (db, unbroken):
            replay(each, posts)
            label(each, 1, "neutral")
        with subprocess.Popen([*MONITOR, "rescore", "--db", location]) as process:
            until(lambda: db.read(select(results.c.model).filter_by(id=1)) != [("words",)], 60)
            process.kill()
        monitor.rescore(db=location)
        monitor.rescore(db="unbroken.db")
        assert dump(db, "totals") == dump(unbroken, "totals")
        assert db.read(select(results.c.sentiment).filter_by(post_id="1")) == [("neutral",)]


def test_a_backup_is_whole_and_usable_while_a_monitor_writes(location):
    with open_database(location, write=True) as db:
        replay(db, [post(1), post(2, "acme maybe")])
        before = dump(db, *metadata.tables)
        with db.writing() as connection:
            connection.execute(results.delete())
            assert monitor.backup("copy.db", db=location)["bytes"] == Path("copy.db").stat().st_size
    assert [path.name for path in Path().glob("*copy*")] == ["copy.db"]
    with open_database("copy.db", write=True) as copy:
        assert dump(copy, *metadata.tables) == before
        replay(copy, [post(1), post(3)])
        assert checked(copy)["stored"] == 2


def test_a_backup_overwrites_nothing_and_migrates_nothing(monitor):
    released = Path(__file__).parents[1] / "released/0.1.0/database.sqlite"
    shutil.copyfile(released, "monitor.db")
    assert "Wrote copy.db" in monitor("backup", "copy.db").stderr
    for name in ("monitor.db", "copy.db"):
        with closing(sqlite3.connect(name)) as connection:
            assert connection.execute("select * from sentiment_monitor").fetchone()[0] == 1
    assert "is there already" in monitor("backup", "monitor.db", status=2).stderr


@pytest.mark.parametrize(("file", "db"), [("no/copy.db", "monitor.db"), ("copy.db", "none.db")])
def test_a_backup_that_fails_leaves_nothing(file, db):
    with pytest.raises(monitor.MonitorError):
        monitor.backup(file, db=db)
    assert not list(Path().iterdir())


def test_prune_takes_its_horizons_from_options_or_settings(monkeypatch):
    with open_database("monitor.db", write=True) as db:
        replay(db, [post(1, created_at=NOON.replace(year=2020))])
    assert monitor.prune(older_than=timedelta(days=30)) == {"pruned": 1, "forgotten": 0}
    monkeypatch.setenv("MONITOR_FORGET_AFTER", "365d")
    assert monitor.prune() == {"pruned": 0, "forgotten": 1}
