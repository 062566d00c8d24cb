"""The words and rows of `monitor status`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from msgspec.structs import asdict

from monitor.app.status import Status
from monitor.cli.options import OutputFormat
from monitor.cli.output import say, write_lines, write_rows
from monitor.cli.summary import describe
from monitor.conditions import State
from monitor.escaping import for_terminal
from monitor.insight.alerts.arming import describe_arming
from monitor.insight.health import SourceHealth
from monitor.records import Gap, Outcome, by_name
from monitor.times import to_text

GAPS_SHOWN = 3
COLUMNS = (
    *SourceHealth.__struct_fields__,
    *("gaps", "billed_today"),
    *(outcome.name.lower() for outcome in Outcome),
    *("alerts_armed", "alerts_armed_at"),
)


def show_status(found: Sequence[Status], narrowed: bool, price: float, form: OutputFormat) -> bool:
    """Returns whether all is well."""
    if form is OutputFormat.TABLE:
        write_lines(line for each in found for line in _lines(each, price))
    else:
        write_rows(COLUMNS, [_row(each, form) for each in found], form)
    sources = [each.health for each in found if each.health]
    if not sources:
        say("No monitor follows that." if narrowed else "No live monitor has run on this database.")
    if any(health.state in (State.DEAD, State.FAILED) for health in sources):
        say("Start that monitor again, or drop it from this list with `monitor status --forget`.")
    return all(health.healthy for health in sources) if sources else not narrowed


def _lines(status: Status, price: float) -> Iterator[str]:
    yield from _health_lines(status.health, status.gaps) if status.health else [status.source]
    for number, said in enumerate(describe_arming(status.arming)):
        yield f"  {'' if number else 'alerts':11}{for_terminal(said)}"
    yield f"  records    {describe(status.outcomes)}"
    if (billed := status.billed_today) is not None:
        yield f"  spend      {billed:,} post(s) today, about ${billed * price:.2f}"
        if wasted := status.outcomes.get(Outcome.NOT_MATCHED):
            yield f"{'':13}{wasted:,} post(s) in all were paid for but not matched"


def _health_lines(health: SourceHealth, gaps: Sequence[Gap]) -> Iterator[str]:
    now = datetime.now(UTC)
    detail = f": {health.detail}" if health.detail else ""
    yield for_terminal(f"{health.source}: {health.state} for {_span(health.since, now)}{detail}")
    yield f"  keywords   {for_terminal(', '.join(health.keywords))}"
    if health.state is State.NOT_FOLLOWED:
        return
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


def _span(start: datetime, end: datetime) -> str:
    seconds = max(0.0, (end - start).total_seconds())
    for unit, length in (("d", 86_400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:.0f} {unit}"
    return f"{seconds:.0f} s"


def _row(status: Status, form: OutputFormat) -> list[object]:
    row = by_name(Counter(status.outcomes))
    row |= {"source": status.source, "billed_today": status.billed_today}
    if health := status.health:
        keywords = ", ".join(health.keywords) if form is OutputFormat.CSV else health.keywords
        row |= asdict(health) | {"keywords": keywords, "gaps": len(status.gaps)}
    if status.arming:
        row["alerts_armed"] = all(each.armed for each in status.arming)
        row["alerts_armed_at"] = max(
            filter(None, (a.armed_at for a in status.arming)), default=None
        )
    return [to_text(cell) if isinstance(cell, datetime) else cell for cell in map(row.get, COLUMNS)]
