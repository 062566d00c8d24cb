"""Wires a replay: one process reads and matches, while this one scores and writes."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import msgspec
from xxhash import xxh3_64_hexdigest

from monitor.cli.summary import announce
from monitor.config import Settings
from monitor.pipeline.overlap import in_process
from monitor.pipeline.stages import select
from monitor.records import Selection
from monitor.sources.file import FileOptions, read_files, total_bytes

if TYPE_CHECKING:
    from monitor.pipeline.runner import Pipeline

LINGER = 0.1  # seconds; with a rare keyword, a commit for every block read would cost the most


def replay_files(
    files: Sequence[str], options: FileOptions, settings: Settings, stop: Event
) -> None:
    size = None if options.follow else total_bytes(files)
    scope = _scope(settings, options)
    with ExitStack() as stack:
        pipeline, saved = None, {}
        # A new database has no positions, so reading can start while the libraries still load.
        if "://" in settings.db or Path(settings.db).expanduser().exists():
            from monitor.store.state.feeds import read_positions

            pipeline = _open_pipeline(stack, settings, scope, stop)
            settings, saved = pipeline.settings, read_positions(pipeline.database, scope)
        batches = read_files(files, options, saved, stop)
        selected = select(batches, settings.watch, settings.lang, LINGER)
        selections = stack.enter_context(in_process(selected, Selection, stop))
        pipeline = pipeline or _open_pipeline(stack, settings, scope, stop)

        from monitor.cli.replay_view import show_replay

        show_replay(pipeline, pipeline.commit(selections), size)


def _scope(settings: Settings, options: FileOptions) -> str:
    """Stands for all that decides which rows a file gives: under a change, it is read afresh."""
    unpaced = msgspec.structs.replace(options, follow=False, speed=None)
    deciding = (settings.watch, settings.lang, settings.min_confidence, unpaced)
    return xxh3_64_hexdigest(msgspec.json.encode(deciding))


def _open_pipeline(stack: ExitStack, settings: Settings, scope: str, stop: Event) -> "Pipeline":
    from monitor.pipeline.runner import Pipeline
    from monitor.pipeline.scoring import load_judge
    from monitor.store.database import open_database

    judge = load_judge(settings)  # first, so that a bad model leaves no database behind
    patience = settings.lock_timeout.total_seconds()
    database = stack.enter_context(open_database(settings.db, True, patience, stop))
    pipeline = Pipeline(settings, database, scope, judge)
    announce(pipeline.settings, database)
    return pipeline
