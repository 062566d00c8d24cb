"""How fast each saved format is read into posts, beside X stream lines.

    python -m tests.bench.formats [--megabytes 50] [--runs 5] [NAME...]

It times `read_files` alone, by processor time, on invented posts: the best of interleaved runs.
Then it times one whole `monitor replay` of each file, by the clock and with its start-up.
Compressed files are timed per byte of their content.
"""

import argparse
import csv
import io
import json
import random
import tempfile
import time
from itertools import count
from pathlib import Path
from threading import Event

from xopen import xopen

from monitor.sources.file import FileOptions, read_files
from tests.bench.replay import MONITOR, seconds_of
from tests.formats import samples

WORDS = (
    "the new acme phone is really not as good as people say but I love its camera and battery "
    "waiting for support again today what a great update honestly worst launch ever thanks team"
)
RARE = ["don't", "well,", "yes,", "@bo", "#news", "R&D", '"best"', "🙂", "https://t.example/aB3"]
BASELINE = "x_stream"


def texts():
    rng, words = random.Random(0), WORDS.split()
    while True:
        yield " ".join(
            rng.choice(RARE if rng.random() < 0.06 else words) for _ in range(rng.randint(8, 36))
        )


def records(form):
    return map(form, count(), texts())


def lines(records):
    return (json.dumps(record) + "\n" for record in records)


def array(records, indent=None, opening="["):
    yield opening + json.dumps(next(records), indent=indent)
    yield from (",\n" + json.dumps(record, indent=indent) for record in records)


def as_in_a_spreadsheet(n, text):
    return {
        "date": f"{samples.moment(n + 2_000_000):%d/%m/%Y %H:%M:%S}",
        "user": "al",
        "text": text,
    }


def table(delimiter, form=samples.plain):
    yield delimiter.join(form(0, "")) + "\n"
    for record in records(form):
        row = io.StringIO()
        csv.writer(row, delimiter=delimiter).writerow(record.values())
        yield row.getvalue()


def pages():
    source = texts()
    for first in count(0, 100):
        yield samples.twarc_page(first, [next(source) for _ in range(100)])


def feeds():
    return {form.__name__: lines(records(form)) for form in samples.FORMATS} | {
        "x_archive": array(records(samples.x_archive), 2, "window.YTD.tweets.part0 = ["),
        "twarc_page": lines(pages()),
        "plain_no_id": lines({"text": text} for text in texts()),
        "plain_array": array(records(samples.plain)),
        "csv": table(","),
        "csv_dmy_no_id": table(",", as_in_a_spreadsheet),
        "tsv": table("\t"),
        **{f"x_stream.{kind}": lines(records(samples.x_stream)) for kind in ("gz", "zst")},
    }


def write(path, pieces, size):
    written = 0
    with xopen(path, "wb", threads=0) as file:
        while written < size:
            written += file.write(next(pieces).encode())
        if "array" in path.name or "archive" in path.name:
            file.write(b"]")
    return written


def read(path):
    started = time.process_time()
    batches = read_files([str(path)], FileOptions(), {}, Event())
    posts = sum(len(batch.events) for batch in batches)
    return time.process_time() - started, posts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--megabytes", type=int, default=50)
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        sizes = {
            name: write(Path(folder, name), pieces, args.megabytes << 20)
            for name, pieces in feeds().items()
            if name in (BASELINE, *args.names) or not args.names
        }
        runs = [{name: read(Path(folder, name)) for name in sizes} for _ in range(args.runs)]
        whole = {
            name: seconds_of([*MONITOR, "replay", Path(folder, name), f"--db={folder}/{name}.db"])
            for name in sizes
        }
    best = {name: min(run[name] for run in runs) for name in sizes}
    baseline = best[BASELINE][0] / sizes[BASELINE]
    print(
        f"{'format':16}{'bytes/post':>11}{'posts/s':>12}{'MB/s':>7}{'time/byte vs X':>16}", end=""
    )
    print(f"{'replay posts/s':>16}{'time/byte vs X':>16}")
    for name, (seconds, posts) in best.items():
        size = sizes[name]
        print(
            f"{name:16}{size / posts:11,.0f}{posts / seconds:12,.0f}{size / seconds / 1e6:7,.0f}"
            f"{seconds / size / baseline:15.2f}x{posts / whole[name]:16,.0f}"
            f"{whole[name] / size / (whole[BASELINE] / sizes[BASELINE]):15.2f}x"
        )


if __name__ == "__main__":
    main()
