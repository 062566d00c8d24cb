"""How each source is doing, and where its records went."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace

from monitor.config import Settings
from monitor.insight.alerts.arming import Arming, read_arming
from monitor.insight.gaps import is_running
from monitor.insight.health import SourceHealth, read_health
from monitor.records import Gap, Outcome
from monitor.sources import KAFKA
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter
from monitor.store.state.feeds import read_gaps, read_outcomes
from monitor.store.state.health import forget_heartbeats, read_heartbeats
from monitor.store.state.spend import SpendLedger

BILLED = "x"  # the one source that writes to the ledger


class Status(NamedTuple):
    source: str
    outcomes: dict[Outcome, int]
    health: SourceHealth | None = None  # None where no monitor follows it, as for a replay
    gaps: tuple[Gap, ...] = ()
    billed_today: int | None = None
    arming: tuple[Arming, ...] = ()


def status(settings: Settings, wanted: Filter, forget: bool = False) -> list[Status]:
    """`forget` first drops ended monitors. Their positions stay, so a later run catches up."""
    now, found = datetime.now(UTC), []
    with open_database(settings.db) as database:
        if forget:
            ended = [
                beat
                for beat in read_heartbeats(database)
                if not beat.is_running(now)
                and any(wanted.admits(keyword, beat.source) for keyword in beat.keywords)
            ]
            with open_database(settings.db, True, settings.lock_timeout.total_seconds()) as writing:
                forget_heartbeats(writing, ended)
        outcomes = read_outcomes(database)
        for health in read_health(database, wanted, now):
            name, gaps = health.source, _outages(database, health)
            billed = SpendLedger(database).read(now.date()).posts if name == BILLED else None
            arming = tuple(_arming(database, wanted, health)) if is_running(health) else ()
            found.append(Status(name, outcomes.get(name, {}), health, gaps, billed, arming))
    if wanted.keywords or wanted.sources:
        return found
    others = sorted(outcomes.keys() - {each.source for each in found})
    return found + [Status(name, outcomes[name]) for name in others]


def _arming(database: Database, wanted: Filter, health: SourceHealth) -> Iterator[Arming]:
    own = set(health.keywords)
    sources = wanted.sources if health.source == KAFKA else [health.source]
    return (a for a in read_arming(database, replace(wanted, sources=sources)) if a.keyword in own)


def _outages(database: Database, health: SourceHealth) -> tuple[Gap, ...]:
    """Each keyword records its own gap, with times that may differ a little."""
    outages: list[Gap] = []
    for gap in read_gaps(database, Filter(keywords=health.keywords, sources=[health.source])):
        if outages and gap.cause == outages[-1].cause and gap.start < outages[-1].end:
            outages[-1] = replace(outages[-1], end=max(gap.end, outages[-1].end))
        else:
            outages.append(gap)
    return tuple(outages)
