"""Has a release write a small database of invented posts on each engine, and keeps its answers.

Run it in a checkout of the release, whose commands and stand-in feeds it uses:

    PYTHONPATH=. TEST_POSTGRESQL_URL=... python .../make_database.py .../tests/released/0.1.0

What it writes for a release is never made again: it stands for what users have.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from monitor.records import Gap
from monitor.store.database import open_database
from tests.insight.alerts.webhook import webhook
from tests.servers import harness
from tests.servers.jetstream import Jetstream
from tests.servers.mastodon import Mastodon
from tests.servers.postgresql import new_postgresql
from tests.servers.x import X
from tests.support import dump, feed

# Heartbeats name the machine.
harness.MONITOR = [
    sys.executable,
    "-c",
    "import socket; socket.gethostname = lambda: 'example'; from monitor.cli import main; main()",
]
QUESTIONS = [
    "query",
    "query -k zorbly --sentiment negative --search refund",
    "report --explain",
    "report --every 1h --tz Europe/Paris --since 2020-03-01 --until 2020-03-02",
    "report --every 364d",
    "alerts",
]
TEXTS = [
    "I love {}, it is wonderful",
    "{} is a horrible scam and I want a refund",
    "{} opens at nine",
    "{} was fine I guess, but slow",
    "Not sure about {} yet, could be worse",
    "Great café next to {} 😍 thanks!",
    "well {} did it again",
]


def monitor(location, *arguments, posts=()):
    lines = "".join(json.dumps(post) + "\n" for post in posts)
    command = [*harness.MONITOR, *arguments, "--db", location]
    return subprocess.check_output(command, input=lines, encoding="utf-8")


def replay_and_prune(location):
    """A day in 2020 that is pruned up to noon and has a gap, and posts with no time."""
    day = datetime(2020, 3, 1, tzinfo=UTC)
    posts = [
        {"id": n, "text": TEXTS[n % 7].format(["Acme", "Zorbly"][n % 2]), "author": f"user{n % 9}"}
        | ({"created_at": (day + timedelta(minutes=45 * n)).isoformat()} if n < 28 else {})
        for n in range(42)
    ]
    monitor(location, "replay", "-", "-k", "acme", "-k", "zorbly", posts=posts)
    age = datetime.now(UTC) - day.replace(hour=11, minute=40)
    monitor(location, "prune", "--older-than", f"{age.total_seconds():.0f}s")
    with open_database(location, write=True) as database:
        feed(database, [], gaps=[Gap("x", day.replace(hour=21), day.replace(hour=23), "outage")])


def follow(location):
    """Posts, edits and deletions from three feeds, and a surge on X whose alert is sent."""

    def rows(table):
        return dump(location, table)[table]

    with Jetstream() as bluesky, Mastodon() as mastodon, X() as x, webhook() as hook:
        feeds, urls = [bluesky, mastodon, x], {"MONITOR_ALERTS__URLS": hook.url}
        with harness.running(feeds, "acme", "--db", location, environment=urls) as process:
            harness.until(lambda: all(each.streams for each in feeds))
            for each in (bluesky, mastodon):
                uris = [each.publish(text.format("Acme")) for text in TEXTS]
                each.delete(uris[1])
                each.edit(uris[2], "Acme is awful now, I hate it")
            now = datetime.now(UTC)
            calm = [(TEXTS[n % 7], 300 - 9 * n) for n in range(30)]
            for n, (text, age) in enumerate(calm + [(TEXTS[1], 20 - n / 5) for n in range(35)]):
                time = (now - timedelta(minutes=age)).isoformat()
                x.publish(text.format("Acme"), author_id=str(n + 1), created_at=time)
            harness.until(lambda: hook.taken and len(rows("erased")) == 2, pause=0.5)
            process.terminate()
            assert process.wait() == 0


def fill(location, answers):
    replay_and_prune(location)
    follow(location)
    given = {q: monitor(location, *q.split(), "--format=jsonl").splitlines() for q in QUESTIONS}
    answers.write_text(json.dumps(given, indent=1, ensure_ascii=False) + "\n", "utf-8")


def main(folder):
    os.environ["PYTHONPATH"] = str(Path.cwd())
    with TemporaryDirectory() as scratch, chdir(scratch):
        fill("monitor.db", folder / "answers.sqlite.json")
        shutil.copy("monitor.db", folder / "database.sqlite")
        with new_postgresql(os.environ["TEST_POSTGRESQL_URL"]) as url:
            fill(url, folder / "answers.postgresql.json")
            command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", url]
            script = subprocess.check_output(command, encoding="utf-8")
    # Without psql's own commands, any driver can run it.
    (folder / "database.sql").write_text(re.sub(r"(?m)^(\\|--).*\n|^\n", "", script), "utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
