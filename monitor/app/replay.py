"""Scores a saved feed into the database."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING, Any

import msgspec
from xxhash import xxh3_64_hexdigest

from monitor.config import Settings, load_settings
from monitor.errors import MissingDatabase, UsageError
from monitor.pipeline.overlap import can_fork, in_process
from monitor.pipeline.stages import commit, match, select
from monitor.records import Batch, Judge, Outcome, Receipt, Selection, by_name, models_of
from monitor.sources.file import FileOptions, is_frame, read_files, read_memory, total_bytes
from monitor.times import DateOrder

if TYPE_CHECKING:
    from monitor.store.database import Database
    from monitor.store.state.alerts import Alert

LINGER = 0.1  # seconds; with a rare keyword, a commit for every block read would cost the most
PROBLEMS_KEPT = 100


@dataclass
class Summary:
    """What has become of a replay so far. The notes and the alerts come at its end."""

    settings: Settings
    database: "Database"
    size: int | None  # in bytes, if that is known
    bytes_read: int = 0
    outcomes: Counter[Outcome] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    alerts: list["Alert"] = field(default_factory=list)  # that a live monitor would have raised


Progress = Callable[[Summary], None]


def replay(
    source: str | os.PathLike[str] | Iterable[Any],
    keywords: str | Iterable[str] | None = None,
    *,
    follow: bool = False,
    speed: float | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    time_field: str | None = None,
    author_field: str | None = None,
    lang_field: str | None = None,
    url_field: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    date_order: DateOrder | None = None,
    time_format: str | None = None,
    rescore: bool = False,
    min_confidence: float | None = None,
    lang: str | None = None,
    model: str | Path | None = None,
    referee: bool | None = None,
    referee_model: str | Path | None = None,
    db: str | Path | None = None,
    config: str | Path | None = None,
    stop: Event | None = None,
    progress: Progress = lambda _: None,
) -> dict[str, Any]:
    """`monitor replay` of a path, several paths, an iterable of dicts, or a DataFrame.

    Returns the count of each outcome, the first `problems`, `notes` and `alerts`. Setting `stop`
    ends it once what was read is stored. `progress` is called at the start and after each commit.
    """
    scoring = {"model": model, "referee": referee, "referee_model": referee_model}
    settings = load_settings(
        config, keywords, min_confidence=min_confidence, lang=lang, db=db, **scoring
    )
    fields = text_field, id_field, time_field, author_field, lang_field, url_field
    options = FileOptions(
        *fields, date_order, time_format, encoding=encoding, sheet=sheet, follow=follow, speed=speed
    )
    paths, records = _paths_or_records(source)
    size = total_bytes(paths) if paths and not follow else None
    with ExitStack() as stack:
        if stop is None:  # after an interrupt, no thread may be left following a file
            stop = Event()
            stack.callback(stop.set)

        def read(saved: dict[str, str]) -> Iterable[Batch]:
            if paths:
                return read_files(paths, options, saved, stop)
            return read_memory(records, options, stop)

        # An iterator may be bound to its caller's thread, as a database's cursor is.
        scope, in_this_thread = scope_of(settings, options), isinstance(records, chain)
        summary = replay_batches(
            read, settings, scope, progress, stop, size, in_this_thread, rescore
        )
    from monitor.store.state.alerts import as_row

    details = {"problems": summary.problems, "notes": summary.notes}
    return by_name(summary.outcomes) | details | {"alerts": list(map(as_row, summary.alerts))}


def _paths_or_records(source: Any) -> tuple[list[str], Iterable[Any]]:
    if is_frame(source):
        return [], source
    if isinstance(source, str | os.PathLike):
        source = [source]
    if isinstance(source, Iterable) and not isinstance(source, Mapping):
        items = iter(source)
        head = list(islice(items, 1))
        if all(isinstance(item, Mapping) for item in head):
            return [], source if isinstance(source, Sequence) else chain(head, items)
        with suppress(TypeError):
            return list(map(os.fsdecode, chain(head, items))), ()
    raise UsageError("the source must be a path, several paths, dicts in a list, or a DataFrame")


def scope_of(settings: Settings, options: FileOptions) -> str:
    """Stands for all that decides which rows a file gives: under a change, it is read afresh."""
    unpaced = msgspec.structs.replace(options, follow=False, speed=None)
    deciding = (
        settings.watch,
        settings.lang,
        settings.min_confidence,
        settings.audit_sample,
        unpaced,
    )
    return xxh3_64_hexdigest(msgspec.json.encode(deciding))


def replay_batches(
    read: Callable[[dict[str, str]], Iterable[Batch]],
    settings: Settings,
    scope: str,
    progress: Progress,
    stop: Event,
    size: int | None = None,
    in_this_thread: bool = False,
    rescore: bool = False,
) -> Summary:
    """`read` is given the saved positions. It starts before the model and its threads load."""
    saved, settle, patience = {}, False, settings.lock_timeout.total_seconds()
    # A new database has no positions, so reading can start before the store's libraries load too.
    if "://" in settings.db or os.path.exists(os.path.expanduser(settings.db)):  # noqa: PTH110, PTH111
        from monitor.store.database import open_database
        from monitor.store.read.queries import as_stored
        from monitor.store.read.watches import has_unsettled
        from monitor.store.state.feeds import read_positions

        with suppress(MissingDatabase), open_database(settings.db, False, patience, stop) as held:
            settings = msgspec.structs.replace(settings, watch=as_stored(held, settings.watch))
            saved = {} if rescore else read_positions(held, scope)
            settle = has_unsettled(held, settings.watch)
            progress(Summary(settings, held, size))
    with ExitStack() as stack:
        batches = read(saved)
        selections = select(batches, settings.watch, settings.lang, LINGER, settle=settle)
        if can_fork() and not in_this_thread:
            selections = stack.enter_context(in_process(selections, Selection, stop))
        from monitor.app.scoring import load_judge
        from monitor.store.database import open_database
        from monitor.store.write.writer import Writer

        judge = load_judge(settings)  # first, so that a bad model leaves no database behind
        database = stack.enter_context(open_database(settings.db, True, patience, stop))
        writer = Writer(
            database,
            settings.min_confidence,
            settings.watch,
            scope,
            sample=settings.audit_sample,
            rescore=rescore,
        )
        receipts: Iterable[Receipt]
        if in_this_thread:
            matched = match(batches, settings.watch, settings.lang, settle)
            receipts = (
                writer.commit(each, judge.judge(each.texts, each.languages)) for each in matched
            )
        else:
            receipts = commit(selections, judge, writer)
        return _sum_up(
            Summary(settings, database, size), receipts, None if rescore else judge, progress
        )


def _sum_up(
    summary: Summary, receipts: Iterable[Receipt], judge: Judge | None, progress: Progress
) -> Summary:
    from monitor.insight.alerts.detection import find_alerts
    from monitor.store.read.queries import read_models

    progress(summary)
    other_models = read_models(summary.database) - set(models_of(judge)) if judge else set()
    keywords: set[str] = set()
    extremes: list[datetime] = []
    for receipt in receipts:
        selection = receipt.selection
        summary.outcomes.update(receipt.outcomes)
        summary.problems += selection.problems[: PROBLEMS_KEPT - len(summary.problems)]
        summary.bytes_read += selection.checkpoint.bytes_read
        keywords.update(selection.keywords)
        if other_models:
            other_models.difference_update(receipt.verdicts.models)
        times = sorted([*extremes, *filter(None, map(attrgetter("created_at"), selection.posts))])
        extremes = times[:1] + times[-1:]
        progress(summary)
    note = summary.notes.append
    if not summary.outcomes:
        note("Nothing new to read.")
    elif summary.outcomes[Outcome.OTHER_LANGUAGE] and not keywords:
        note("Posts in other languages were skipped: --lang any, or --lang en,es, scores them.")
    elif summary.outcomes[Outcome.NOT_MATCHED] and not keywords:
        note("Nothing matched. A keyword is one literal phrase: repeat --keyword for several.")
    if other_models:
        names = ", ".join(sorted(other_models))
        note(f"Posts already scored by {names} keep their verdicts, unless you add --rescore.")
    if extremes and summary.settings.alerts.enabled:
        summary.alerts = find_alerts(summary.database, sorted(keywords), extremes[0], extremes[-1])
    return summary
