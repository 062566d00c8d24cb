"""Writes feeds, and reads them as the pipeline would."""

import json
from pathlib import Path
from threading import Event

from monitor.records import Post
from monitor.sources.file import FileOptions, read_files


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def said(*texts):
    return jsonl({"text": text} for text in texts)


def batches(*paths, saved=None, stop=None, **options):
    """Keeps `saved` up to date, as the store would."""
    saved = {} if saved is None else saved
    for batch in read_files(list(map(str, paths)), FileOptions(**options), saved, stop or Event()):
        saved |= batch.checkpoint.positions
        yield batch


def read(*paths, **options):
    return [event for batch in batches(*paths, **options) for event in batch.events]


def read_bytes(content, name="feed", **options):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read(name, **options)


def texts(events):
    """Each post's text, and each other event's problem."""
    return [event.text if isinstance(event, Post) else event.problem for event in events]


def append(path, content):
    with Path(path).open("ab") as file:
        file.write(content)
