"""Times a replay in order and shuffled, rescoring it, and migrating a database of schema 1.

python -m tests.bench.upkeep --texts POSTS.jsonl [--posts 1000000] [--rows 10000000]
"""

import argparse
import random
import resource
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.bench.peers import KEYWORD
from tests.bench.replay import MONITOR, read_rows, seconds_of, write_feed

RELEASED = Path(__file__).parents[1] / "released/0.1.0/database.sqlite"
# Three posts a second. Every fifth is dropped; `plain` gives them a file's ids and fingerprints.
NUMBERED = """
with recursive numbers(n) as (select 1 union all select n + 1 from numbers where n < :rows)
select {more} 'bench', iif(:plain, 'file', 'x'), printf('0123456789ab-%010d', n),
    strftime('%Y-%m-%dT%H:%M:%S.000Z', 1780000000 + n / 3, 'unixepoch'),
    iif(n % 3, 'neutral', 'negative'), 1, 0.1, 'old', 0.5, 0, :plain * (abs(random()) | 1), n
from numbers where n % 5 {kept}
"""
COLUMNS = """keyword, source, post_id, created_at, sentiment, confidence, score, model, neutrality,
version, fingerprint, author_hash"""
HOURS = """
insert into totals select 3600, keyword, source, strftime('%s', created_at) / 3600 * 3600,
    0, count(*) * 5 / 4, 0, count(*) from results where keyword = 'bench' group by 2, 3, 4
"""


def write_schema_1(path, rows, plain):
    """Of its totals, only those that the migration reads."""
    shutil.copyfile(RELEASED, path)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("pragma journal_mode = off")
        values = {"rows": rows, "plain": plain}
        stored = NUMBERED.format(more="printf('%.100c', 'x'), 'en', n,", kept="> 0")
        db.execute(f"insert into results (text, lang, author, {COLUMNS}) {stored}", values)
        db.execute(f"insert into unsure ({COLUMNS}) {NUMBERED.format(more='', kept='= 0')}", values)
        db.execute(HOURS)


def show(name, posts, *arguments):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    seconds = seconds_of([*MONITOR, *arguments])
    cpu = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(
        f"{name:28}{seconds:8.2f} s{posts / seconds:>10,.0f} posts/s{cpu:8.2f} s of CPU", flush=True
    )


def replay(folder, texts, posts):
    feed = write_feed(folder / "feed.jsonl", [row["text"] for row in read_rows(texts)], posts)
    arguments = ["replay", feed, "-k", KEYWORD, "--min-confidence=0", "--db"]
    show("replay", posts, *arguments, folder / "ordered.db")
    with closing(sqlite3.connect(folder / "ordered.db")) as db, db:
        for table in ("results", "totals"):
            db.execute(f"update {table} set model = 'another'")
        db.execute("update results set score = -score, confidence = 0, neutrality = 0")
    show("rescore", posts, "rescore", "--db", folder / "ordered.db")
    lines = feed.read_bytes().splitlines(keepends=True)
    random.Random(0).shuffle(lines)
    feed.write_bytes(b"".join(lines))
    show("replay, shuffled", posts, *arguments, folder / "shuffled.db")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=Path, required=True)
    parser.add_argument("--posts", type=int, default=1_000_000)
    parser.add_argument("--rows", type=int, default=10_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        seconds_of(
            [
                *MONITOR,
                "replay",
                write_feed(folder / "warm.jsonl", ["up"], 1),
                "--db",
                folder / "warm.db",
            ]
        )
        if options.posts:
            replay(folder, options.texts, options.posts)
        for plain, name in enumerate(("a platform's", "a table's") if options.rows else ()):
            write_schema_1(folder / "old.db", options.rows, plain)
            show(
                f"migrate {name} posts",
                options.rows,
                "query",
                "--limit=1",
                "--db",
                folder / "old.db",
            )


if __name__ == "__main__":
    main()
