"""Fills a database of its own with an invented feed."""

from datetime import UTC, datetime
from threading import Event

from msgspec.structs import replace

from monitor.app.demo.feed import SOURCE, invented_day
from monitor.app.replay import Progress, replay_batches
from monitor.config import Watch, load_settings
from monitor.errors import MonitorError
from monitor.records import Batch, Checkpoint
from monitor.store.database import open_database
from monitor.store.read.queries import Filter, read_series
from monitor.store.state.alerts import save_alerts
from monitor.store.write.retention import clear

WATCHES = (Watch("zorbly"), Watch("quillo"))


def clear_demo(db: str) -> str:
    """Empties the database of an earlier demo, and gives its name with no password in it."""
    with open_database(db, write=True) as database:
        sources = {source for _, source in read_series(database, Filter())}
        if sources - {SOURCE}:
            raise MonitorError(f"{database.name} holds real posts: give the demo another --db")
        if sources:
            clear(database)
        return database.name


def replay_demo(db: str, progress: Progress) -> None:
    """Unlike other replays, it stores its alerts, for the dashboard to show."""
    settings = replace(load_settings(db=db), watch=WATCHES)
    day = Batch([*invented_day(datetime.now(UTC))], Checkpoint("replay"))
    summary = replay_batches(lambda _: [day], settings, SOURCE, progress, Event())
    with open_database(db, write=True) as database:
        save_alerts(database, summary.alerts)
