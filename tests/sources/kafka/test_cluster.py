"""Real worker processes on one topic and one PostgreSQL."""

import random
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

from monitor.store.database import open_database
from monitor.store.state.health import read_heartbeats
from tests.servers.harness import until
from tests.servers.jetstream import Jetstream
from tests.sources.kafka.working import command
from tests.support import NOON, dump

OPINIONS = ["I love {}", "{} is awful", "{} opens at nine", "not sure that {} is good", "{} again"]
BRANDS = ["acme", "globex", "acme and globex", "the weather"]


def invented_feed(count):
    """Pairs of an account and its Jetstream event. Deletions follow their posts closely."""
    rng, accounts, posts, keys = random.Random(7), [f"did:plc:a{n}" for n in range(60)], [], []
    with Jetstream(lambda: NOON + timedelta(seconds=len(keys))) as feed:
        for number in range(count):
            text, luck = rng.choice(OPINIONS).format(rng.choice(BRANDS)), rng.random()
            uri = rng.choice(posts[-50:]) if posts else None
            account = uri.split("/")[2] if uri else None
            if uri and luck < 0.15:
                feed.delete(uri)
                posts.remove(uri)
            elif uri and luck < 0.25:
                feed.edit(uri, text)
                posts.remove(uri)
            elif uri and luck < 0.253 and account in accounts:
                feed.delete_account(account)
                accounts[accounts.index(account)] = f"did:plc:b{number}"
                posts = [other for other in posts if f"/{account}/" not in other]
            else:
                account = rng.choice(accounts)
                posts.append(feed.publish(text, account))
            keys.append(account)
    return list(zip(keys, feed.archive, strict=True))


def contents(location):
    """Rows arrive in another order, so their ids are left out."""
    tables = dump(location)
    results, unsure = (row[1:] for row in tables["results"]), (row[:-1] for row in tables["unsure"])
    return tables | {"results": sorted(results, key=repr), "unsure": sorted(unsure, key=repr)}


def test_three_workers_with_a_kill_and_a_newcomer_equal_one_replay(kafka, postgresql, monitor):
    feed = invented_feed(6000)
    Path("feed.jsonl").write_bytes(b"\n".join(line for _, line in feed))
    Path("monitor.toml").write_text(f'db = "{postgresql}"\n[kafka]\ngroup = "three"')
    monitor("replay", "feed.jsonl", "-k", "acme", "-k", "globex", "--db", "replayed.db")
    unsent = [feed[start : start + 100] for start in range(0, len(feed), 100)]

    def flowing_until(condition, spare):
        """Keeps messages in flight, but leaves some for the next stage."""
        while not condition() and len(unsent) > spare:
            kafka.send(unsent.pop(0))
        until(condition)

    def holds_partitions(worker):
        return worker.said().rpartition("holds partitions ")[2][:1].isdigit()

    with ExitStack() as stack, open_database(postgresql, write=True) as database:

        def start(name):
            arguments = "run", "acme", "globex", "--source=kafka", "--config=monitor.toml"
            return stack.enter_context(command(f"{name}.log", *arguments))

        first, doomed, third = map(start, ("first", "doomed", "third"))
        until(lambda: all(map(holds_partitions, (first, doomed, third))))
        newcomer = start("newcomer")
        flowing_until(lambda: len(unsent) < 45 and kafka.committed("three"), spare=30)
        kafka.send(unsent.pop(0))
        doomed.kill()
        flowing_until(lambda: holds_partitions(newcomer), spare=10)
        flowing_until(lambda: not unsent, spare=0)
        until(lambda: kafka.committed("three") == len(feed), pause=0.2)
        for worker in (first, third, newcomer):
            worker.terminate()
        assert [worker.wait() for worker in (first, third, newcomer)] == [0, 0, 0]
        assert "records read" in newcomer.said()
        assert {beat.source for beat in read_heartbeats(database)} == {"kafka"}

    expected, found = contents("replayed.db"), contents(postgresql)
    assert len(expected["results"]) > 1000
    # Only a replay remembers the deletion of a post that it never held.
    erased = set(found.pop("erased"))
    assert len(erased) > 100 and erased <= set(expected.pop("erased"))
    assert found == expected
