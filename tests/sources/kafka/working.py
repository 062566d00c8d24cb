"""Workers in this process, with a judge that can be held up, and commands as processes."""

import subprocess
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path
from unittest.mock import patch

from monitor.sources.kafka import worker
from monitor.sources.live import Source
from tests.conftest import MONITOR
from tests.servers.harness import following
from tests.servers.kafka import Cluster
from tests.support import WordJudge


def tweet(number, text="acme is good"):
    return {"data": {"id": str(number), "text": text, "created_at": "2027-01-02T12:00:00Z"}}


def untweet(number):
    return {"delete": {"status": {"id_str": str(number)}}}


class GatedJudge(WordJudge):
    def __init__(self, held=False):
        super().__init__()
        self.gate, self.asked = threading.Event(), threading.Event()
        if not held:
            self.gate.set()

    def judge(self, texts, languages=()):
        if any("good" in text for text in texts):  # and not the sentence that warms a model up
            self.asked.set()
            self.gate.wait()
        return super().judge(texts)


class Scripted(Source):
    """Gives one batch, and stops the relay."""

    script = None

    def follow(self):
        self.link.send(self.script())
        self.link.stop.set()
        self.link.closed.wait()


@contextmanager
def working(keywords=("acme",), judge=None, **options):
    """`member.group` is the group that it asks the broker for."""
    judge = judge or GatedJudge()
    with ExitStack() as stack:
        with patch.object(worker, "Consumer", wraps=worker.Consumer) as consumer:
            started = following(Cluster, keywords=keywords, judge=judge, **options)
            member = stack.enter_context(started)
        member.group = consumer.call_args.args[0]["group.id"]
        try:
            yield member
        finally:
            member.stop.set()
            judge.gate.set()


@contextmanager
def command(log, *arguments):
    """`process.said()` gives what it has written to standard error."""
    with Path(log).open("wb") as output:
        process = subprocess.Popen([*MONITOR, *arguments], stderr=output)
    process.said = Path(log).read_text
    try:
        yield process
    finally:
        process.kill()
        process.wait()
    assert "Traceback" not in process.said(), process.said()
