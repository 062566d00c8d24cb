"""The words and rows of `monitor status`."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime

from msgspec.structs import asdict, replace

from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_lines, write_rows
from monitor.cli.summary import describe
from monitor.config import Settings
from monitor.escaping import for_terminal
from monitor.insight.health import SourceHealth, read_health
from monitor.records import Gap, Outcome
from monitor.store.database import Database, open_database
from monitor.store.read.queries import Filter
from monitor.store.state.feeds import read_gaps, read_outcomes
from monitor.store.state.health import State, forget_heartbeats, read_heartbeats
from monitor.store.state.spend import SpendLedger
from monitor.times import to_text

GAPS_SHOWN = 3
COLUMNS = (
    *SourceHealth.__struct_fields__,
    *("gaps", "billed_today"),
    *(outcome.name.lower() for outcome in Outcome),
)


def show_status(database: Database, settings: Settings, wanted: Filter, form: OutputFormat) -> bool:
    """Returns whether all is well."""
    now = datetime.now(UTC)
    sources = read_health(database, wanted, now)
    outcomes = read_outcomes(database)
    billed = SpendLedger(database).read(now.date()).posts
    lines, rows = list[str](), list[dict[str, object]]()
    for health in sources:
        gaps = _outages(database, health)
        counts, spend = outcomes.get(health.source, {}), billed if health.source == "x" else None
        lines += [*_describe(health, gaps, now), f"  records    {describe(counts)}"]
        lines += _describe_spend(settings, spend, counts)
        rows.append(asdict(health) | {"gaps": len(gaps), "billed_today": spend} | _cells(counts))
    narrowed = bool(wanted.keywords or wanted.sources)
    for feed in () if narrowed else sorted(outcomes.keys() - {each.source for each in sources}):
        lines += [feed, f"  records    {describe(outcomes[feed])}"]
        rows.append({"source": feed} | _cells(outcomes[feed]))
    if form is OutputFormat.TABLE:
        write_lines(lines)
    else:
        write_rows(COLUMNS, ([_plain(row.get(c), form) for c in COLUMNS] for row in rows), form)
    if not sources:
        say("No monitor follows that." if narrowed else "No live monitor has run on this database.")
    if any(health.state in (State.DEAD, State.FAILED) for health in sources):
        say("Start that monitor again, or drop it from this list with `monitor status --forget`.")
    return all(health.healthy for health in sources) if sources else not narrowed


def forget_ended(settings: Settings, wanted: Filter) -> None:
    """Their positions stay, so a later run still catches up or records the gap."""
    now = datetime.now(UTC)
    with open_database(settings.db) as database:
        ended = [
            beat
            for beat in read_heartbeats(database)
            if not beat.is_running(now)
            and any(wanted.admits(k, beat.source) for k in beat.keywords)
        ]
    with open_database(settings.db, True, settings.lock_timeout.total_seconds()) as database:
        forget_heartbeats(database, ended)


def _outages(database: Database, health: SourceHealth) -> list[Gap]:
    """Each keyword records its own gap, with times that may differ a little."""
    outages: list[Gap] = []
    for gap in read_gaps(database, Filter(keywords=health.keywords, sources=[health.source])):
        if outages and gap.cause == outages[-1].cause and gap.start < outages[-1].end:
            outages[-1] = replace(outages[-1], end=max(gap.end, outages[-1].end))
        else:
            outages.append(gap)
    return outages


def _describe(health: SourceHealth, gaps: list[Gap], now: datetime) -> Iterator[str]:
    detail = f": {health.detail}" if health.detail else ""
    yield for_terminal(f"{health.source}: {health.state} for {_span(health.since, now)}{detail}")
    yield f"  keywords   {for_terminal(', '.join(health.keywords))}"
    yield f"  lag        {_span(health.caught_up_to, now) if health.caught_up_to else '-'}"
    last_post = f"{_span(health.last_post, now)} ago" if health.last_post else "none yet"
    yield f"  last post  {last_post}"
    if health.state is State.LIVE or not health.caught_up_to:
        yield f"  gaps       {len(gaps) or 'none'}"
    else:
        since = f"{health.caught_up_to:%F %R} UTC"
        yield f"  gaps       {len(gaps)} recorded, and one open since {since}"
    for gap in reversed(gaps[-GAPS_SHOWN:]):
        period = f"{gap.start:%F %R} UTC for {_span(gap.start, gap.end)}"
        yield f"{'':13}{period}: {for_terminal(gap.cause)}"


def _describe_spend(
    settings: Settings, billed: int | None, counts: Mapping[Outcome, int]
) -> Iterator[str]:
    if billed is not None:
        cost, wasted = billed * settings.x.price_per_post, counts.get(Outcome.NOT_MATCHED, 0)
        yield f"  spend      {billed:,} post(s) today, about ${cost:.2f}"
        if wasted:
            yield f"{'':13}{wasted:,} post(s) in all were paid for but not matched"


def _span(start: datetime, end: datetime) -> str:
    seconds = max(0.0, (end - start).total_seconds())
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def _cells(counts: Mapping[Outcome, int]) -> dict[str, object]:
    return {outcome.name.lower(): counts.get(outcome, 0) for outcome in Outcome}


def _plain(value: object, form: OutputFormat) -> object:
    if isinstance(value, tuple) and form is OutputFormat.CSV:
        return ", ".join(value)
    return to_text(value) if isinstance(value, datetime) else value
