"""Workers in this process, with a judge that can be held up, and commands as processes."""

import subprocess
import threading
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from monitor.config import load_settings
from monitor.pipeline.runner import Pipeline
from monitor.sources.kafka.worker import Worker
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, find_results
from monitor.store.state.feeds import read_gaps
from monitor.store.state.health import LIVE_SCOPE
from tests.conftest import MONITOR
from tests.servers.harness import until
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

    def judge(self, texts):
        self.asked.set()
        self.gate.wait()
        return super().judge(texts)


class Member:
    def __init__(self, database, settings, judge):
        self.database, self.judge = database, judge
        self.worker = Worker(settings, database)
        self.group = self.worker.group
        self.outcomes, self.problems, self.error = Counter(), [], None
        self.stop = threading.Event()
        pipeline = Pipeline(settings, database, LIVE_SCOPE, judge)
        self.thread = threading.Thread(target=self._run, args=[pipeline], daemon=True)

    def _run(self, pipeline):
        try:
            with self.worker:
                for receipt in pipeline.run(self.worker.batches(self.stop)):
                    self.worker.acknowledge(receipt)
                    self.problems += receipt.selection.problems
                    self.outcomes.update(receipt.outcomes)
        except Exception as error:
            self.error = error

    def wait(self, condition):
        value = until(lambda: self.error or condition())
        if self.error:
            raise self.error
        return value

    def wait_for(self, records):
        self.wait(lambda: self.outcomes.total() >= records)

    def wait_until_in(self, state):
        self.wait(lambda: self.worker.conditions()["kafka"].state is state)
        return self.worker.conditions()["kafka"]

    def failure(self):
        error, self.error = until(lambda: self.error), None
        return str(error)

    def rows(self):
        return list(find_results(self.database, Filter()))

    def gaps(self, *keywords):
        return read_gaps(self.database, Filter(keywords=keywords))


@contextmanager
def working(keywords=("acme",), db="monitor.db", judge=None, **options):
    settings = load_settings(keywords=keywords, **options)
    with open_database(db, write=True, patience=120) as database:
        member = Member(database, settings, judge or GatedJudge())
        member.thread.start()
        try:
            yield member
        finally:
            member.stop.set()
            member.judge.gate.set()
            member.thread.join()
        if member.error:
            raise member.error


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
